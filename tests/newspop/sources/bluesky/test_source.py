import asyncio
import json
from collections import Counter
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from zlib import crc32

import pytest

import newspop
from newspop.sinks.protocol import Checkpoint
from newspop.sinks.recording import Recording
from newspop.sources import protocol
from newspop.sources.bluesky.jetstream import Jetstream
from newspop.sources.bluesky.sites import Followed
from newspop.sources.bluesky.source import MAX_LINKS_PER_POST, Bluesky
from newspop_stream.errors import NewspopError, SinkUnavailable
from newspop_stream.rules.links import LinkRules
from newspop_stream.times import DAY, HOUR, format_time, wall_time
from tests.services.jetstream import LocalJetstream, card, deletion, facet, inactive, now_us, post, quote, repost
from tests.services.local import DROP
from tests.services.sinks import ListSink, collect_until

A, B, END = "https://example.org/a", "https://example.org/b", "https://example.org/end"


@pytest.fixture
def jetstream():
    with LocalJetstream() as server:
        yield server


def source(jetstream, followed=None):
    return Bluesky(Jetstream(jetstream.url, batch_seconds=0.01), followed or Followed([], 2 * DAY))


def resumed_at(time_us):
    sink = ListSink()
    sink.checkpoints["bluesky"] = {"time_us": time_us}
    return sink


def shares(sink):
    counts = Counter()
    for message in sink.messages:
        if message.get("delta") and not message["url"].startswith(END):
            counts[message["url"]] += message["delta"]
    return counts


def drain(jetstream, sink, reader):
    """Read all that the server holds."""
    end = f"{END}{len(jetstream.events)}"
    jetstream.share(end, time_us=max([now_us(), *(at for at, _ in jetstream.events[-1:])]))
    collect_until([reader], sink, lambda: any(message.get("url") == end for message in sink.messages))
    return shares(sink)


def test_a_created_post_counts_once_for_each_link_that_it_shares(jetstream):
    reader, sink, at = source(jetstream), ListSink(), now_us()
    jetstream.add(
        post(at, facets=[facet(A)]),
        post(embed=card(A)),
        post(embed={"$type": "app.bsky.embed.recordWithMedia", "record": {}, "media": card(A)}),
        post(facets=[facet("http://www.example.org/a/?utm_source=bsky"), facet(B)], embed=card(A)),
        post(text=A),
        post(operation="update", embed=card(A)),
        post(operation="delete"),
        post(collection="app.bsky.feed.like", embed=card(A)),
        {"did": "did:plc:a", "time_us": now_us(), "kind": "account", "account": {"active": True}},
    )
    assert drain(jetstream, sink, reader) == {A: 4, B: 1}
    observed = format_time(at // 1000)
    assert sink.messages[0] == {
        "type": "feedback",
        "url": A,
        "delta": 1,
        "platform": "bluesky",
        "observed_at": observed,
    }
    assert jetstream.requests[0][1].query.getall("wantedCollections") == ["app.bsky.feed.post", "app.bsky.feed.repost"]


def test_an_account_counts_once_for_a_link_however_it_is_spelled(jetstream):
    reader = source(jetstream, Followed([], 2 * DAY, LinkRules.of(same_sites=[("example.org", "example.net")])))
    for url in (A, A, f"{A}?ref=rss", "https://m.example.org/a/amp", "https://example.net/a", B):
        jetstream.add(post(by="bot", embed=card(url)))
    jetstream.share(A, times=2)
    assert drain(jetstream, ListSink(), reader) == {A: 3, B: 1}


def test_reposts_and_quotes_count_for_the_links_that_they_show(jetstream):
    reader, first = source(jetstream), post(by="author", embed=card(A))
    quoting, with_own_link = post(by="critic", embed=quote(first)), post(embed=quote(first, media=card(B)))
    reposting = repost(first, by="fan")
    jetstream.add(first, quoting, with_own_link, reposting, repost(quoting), repost(with_own_link))
    jetstream.add(repost(first, by="author"), repost(first, by="critic"), post(by="fan", embed=card(A)))
    jetstream.add(post(embed=quote(quoting)), repost(reposting), repost(post(embed=card(A))))
    assert drain(jetstream, ListSink(), reader) == {A: 6, B: 2}


def test_deleting_the_last_record_takes_the_share_back_also_after_restarts(jetstream):
    sink = resumed_at(now_us())
    first, second = post(by="ann", embed=card(A)), post(by="ann", embed=card(f"{A}?ref=rss"))
    reposting = repost(second)
    steps = [(first, 1), (second, 1), (deletion(first), 1), (reposting, 2), (deletion(second), 1)]
    steps += [(deletion(second), 1), (repost(second), 1), (deletion(reposting), 0), (first, 1)]
    for number, (event, count) in enumerate(steps, 1):
        jetstream.add(event | {"time_us": now_us() + number * 10_000_000})
        assert drain(jetstream, sink, source(jetstream)) == Counter({A: count})


def test_a_record_that_changes_no_count_is_saved_all_the_same(jetstream):
    sink = resumed_at(now_us())
    first, second = post(by="ann", embed=card(A)), post(by="ann", embed=card(A))
    for event in (first, second, deletion(first)):
        sent = len(sink.messages)
        jetstream.events.clear()
        jetstream.add(event)
        collect_until([source(jetstream)], sink, lambda sent=sent: len(sink.messages) > sent)
    assert shares(sink) == {A: 1}


def test_events_that_come_again_change_no_count(jetstream):
    sink = resumed_at(now_us())
    edited, regretted = post(embed=card(A)), post(embed=card(B))
    reposting = repost(edited)
    events = [edited, reposting, deletion(reposting), reposting, deletion(edited), edited]
    jetstream.add(*events, regretted, deletion(regretted))
    for _ in range(3):
        assert drain(jetstream, sink, source(jetstream)) == Counter({A: 2})


@pytest.mark.parametrize(("status", "left"), [("takendown", 1), ("deleted", 1), ("deactivated", 2), ("suspended", 2)])
def test_an_account_that_is_gone_for_good_takes_its_shares_along(jetstream, status, left):
    reader, spam = source(jetstream), [post(by="bot", embed=card(url)) for url in (A, A, B)]
    jetstream.add(*spam, post(embed=card(A)), post(embed=card(B)), inactive(spam[0]["did"], status))
    assert drain(jetstream, ListSink(), reader) == {A: left, B: left}


def test_past_the_limit_the_oldest_shares_are_forgotten_but_stay_counted(jetstream, monkeypatch, caplog):
    monkeypatch.setattr("newspop.sources.bluesky.shares.MAX_SHARES", 4)
    sink, posts = resumed_at(now_us()), [post(embed=card(A)) for _ in range(10)]
    jetstream.add(*posts)
    drain(jetstream, sink, source(jetstream))
    assert len(sink.tables["bluesky"]) == 4
    assert "forgotten early" in caplog.text
    jetstream.add(*map(deletion, posts))
    assert drain(jetstream, sink, source(jetstream)) == {A: 7}


def test_a_share_is_remembered_for_two_days_more_than_the_horizon(jetstream):
    old, recent = (post(now_us() - hours * HOUR * 1000, embed=card(url)) for hours, url in ((97, A), (95, B)))
    jetstream.add(old, recent)
    sink = resumed_at(old["time_us"])
    drain(jetstream, sink, source(jetstream))
    jetstream.add(repost(old), repost(recent))
    assert drain(jetstream, sink, source(jetstream)) == {A: 1, B: 2}


def test_hostile_records_cost_only_themselves(jetstream):
    reader, odd = source(jetstream), [None, 7, "text", [], [None, [1]], {}, {"features": 3}, [{"features": [4, {}]}]]
    nested = json.dumps(post(text="X")).replace('"X"', "[" * 100_000 + "]" * 100_000).encode()
    jetstream.add(b"", b"{", b"[]", b"null", b'{"did": "\xff"}', b'{"did": "a", "time_us": "soon"}', nested)
    jetstream.add(*(post(facets=value, embed=card(A)) for value in odd))
    jetstream.add(*(post(facets=[facet(B)], embed=value) for value in odd))
    for value in odd:
        jetstream.add(post(embed={"$type": "app.bsky.embed.record", "record": {"uri": value}}))
        jetstream.add(post(embed={"$type": "app.bsky.embed.recordWithMedia", "record": value}))
        jetstream.add(post(collection="app.bsky.feed.repost", subject=value))
        jetstream.add({"did": "did:plc:a", "time_us": now_us(), "kind": "account", "account": value})
    links = [*odd, "javascript:alert(1)", "at://did:plc:a", "https://", "https://a.org/\ud800", A + "x" * 3000]
    jetstream.add(*(post(facets=[facet(link)], embed=card(link)) for link in links))
    jetstream.add(post(10**30, embed=card(A)), post(-1, embed=card(A)), post(text="x" * 5_000_000))
    jetstream.add(post(facets=[facet(f"https://spam.example/{n}") for n in range(1000)]))
    counts = drain(jetstream, ListSink(), reader)
    assert (counts.pop(A), counts.pop(B), len(counts)) == (len(odd), len(odd), MAX_LINKS_PER_POST)
    assert len(jetstream.requests) == 1


@pytest.mark.parametrize("kept", [False, True])
def test_cut_connections_and_a_failing_sink_neither_repeat_nor_skip(jetstream, monkeypatch, kept):
    class Failing(ListSink):
        sends = 0

        async def send(self, messages, checkpoint=None):
            self.sends += 1
            if self.sends % 2 == 0 or kept:
                await super().send(messages, checkpoint)
            if self.sends % 2:
                raise SinkUnavailable("it is away")

    monkeypatch.setattr(protocol, "_PAUSE_SECONDS", 0)
    reader, start, urls = source(jetstream), now_us(), [f"{A}{n}" for n in range(300)]
    for number, url in enumerate(urls):
        jetstream.share(url, time_us=start + number // 7 * 1_000_000)
    jetstream.drop_after = 40
    assert drain(jetstream, Failing(), reader) == Counter(urls)
    assert len(jetstream.requests) > 10


def test_another_instance_may_time_the_same_posts_a_little_differently():
    start = now_us() - 60_000_000
    sink, posts = resumed_at(start), [post(start + n * 500_000, embed=card(f"{A}{n}")) for n in range(40)]
    for shift, known in ((0, 15), (1_500_000, 30), (0, 40)):
        with LocalJetstream() as jetstream:
            jetstream.add(*(event | {"time_us": event["time_us"] + shift} for event in posts[:known]))
            collect_until([source(jetstream)], sink, lambda known=known: f"{A}{known - 1}" in shares(sink))
    assert shares(sink) == {f"{A}{n}": 1 for n in range(40)}
    assert len(sink.checkpoints["bluesky"]["used"]) < 15


def test_it_outlasts_errors_and_waits_as_long_as_it_is_asked_to(jetstream):
    jetstream.faults += [{"status": 429, "headers": {"Retry-After": "1"}}, {"status": 503}, {"status": 200}, DROP]
    reader = source(jetstream)
    jetstream.share(A)
    assert drain(jetstream, ListSink(), reader) == {A: 1}
    assert jetstream.requests[1][0] - jetstream.requests[0][0] >= 1


def test_a_silent_connection_is_replaced(jetstream, monkeypatch):
    monkeypatch.setattr("newspop.sources.bluesky.jetstream._SILENCE_SECONDS", 0.1)
    collect_until([source(jetstream)], ListSink(), lambda: len(jetstream.requests) > 1)
    cursors = [int(url.query["cursor"]) for _, url in jetstream.requests]
    assert max(cursors) - min(cursors) < 50_000  # The start is worked out from two clocks, so it jitters a little.


def test_once_catches_up_and_ends(jetstream, monkeypatch, caplog):
    sink = resumed_at(now_us() - HOUR * 1000)
    jetstream.share(A, times=3, time_us=now_us() - 1_000_000)
    jetstream.add(post(now_us() + 100_000_000))
    asyncio.run(source(jetstream).run(sink, once=True))
    assert shares(sink) == {A: 3}
    assert "Jetstream has no posts from" in caplog.text
    monkeypatch.setattr("newspop.sources.bluesky.jetstream._SILENCE_AT_THE_END_SECONDS", 0.05)
    jetstream.events.clear()
    asyncio.run(source(jetstream).run(sink, once=True))
    jetstream.faults += [{"status": 500}] * 3
    with pytest.raises(NewspopError, match="status 500"):
        asyncio.run(source(jetstream).run(sink, once=True))


class Sending:
    def __init__(self, *messages, checkpoint=None):
        self.messages, self.checkpoint = messages, checkpoint

    async def run(self, sink, once):
        await sink.send(self.messages, self.checkpoint)


def news(url, **fields):
    return {"type": "news", "url": url, "title": "A title", "topic": "tech", **fields}


def learn(sink, *messages, checkpoint=None):
    followed = Followed(["example.org"], 2 * DAY)
    asyncio.run(followed.learning_from(Sending(*messages, checkpoint=checkpoint)).run(sink, True))
    return followed


def test_only_followed_links_count_also_after_a_restart(jetstream):
    sink, video, story = ListSink(), "https://www.youtube.com/watch?v=1", "https://paper.example/1"
    collected = [news("https://www.blog.example/1"), news(video), news(story, id="hn:1")]
    learn(sink, *collected)
    assert sink.messages == collected
    followed = Followed(["example.org"], 2 * DAY)
    followed.learning_from(Sending())
    reader = source(jetstream, followed)
    wanted = [A, "https://news.example.org/1", "https://blog.example/not-yet-collected", video, story]
    others = ["https://youtube.com/watch?v=2", "https://paper.example/2", "https://notexample.org/"]
    for url in [*wanted, *others, "https://example.org@else.example/", "https://example.org.else.example/"]:
        jetstream.share(url)
    assert drain(jetstream, sink, reader) == Counter(wanted)


def test_links_are_followed_as_the_engine_matches_them(jetstream):
    rules = LinkRules.of(same_sites=[("paper.example", "paper.test")])
    followed, sink = Followed(["m.guardian.co.uk", "google.com"], 2 * DAY, rules), ListSink()
    opaque = "https://news.google.com/rss/articles/CBMi"
    collected = [news(url) for url in ("https://www.bbc.co.uk/1", "https://münchen.example/1", "https://paper.test/1")]
    collected += [news("https://youtube.com/watch?v=abcdefghijk"), news("https://hn.example/1?ref=hn", id="hn:1")]
    collected += [news(opaque, aliases=["https://alias.example/?p=1", 7]), news(None, id="1", aliases=[END])]
    asyncio.run(followed.learning_from(Sending(*collected)).run(sink, True))
    wanted = ["bbc.com/2", "m.bbc.co.uk/3", "www-bbc-com.cdn.ampproject.org/c/s/www.bbc.com/4", "paper.example/2"]
    wanted += ["xn--mnchen-3ya.example/2", "youtu.be/abcdefghijk?si=1", "hn.example/1", "alias.example/2"]
    wanted += ["theguardian.com/1", "amp.theguardian.com/2", "guardian.co.uk/3"]
    reader = source(jetstream, followed)
    for link in [*wanted, "youtu.be/zzzzzzzzzzz", "hn.example/2", opaque.removeprefix("https://")]:
        jetstream.share(f"https://{link}")
    assert drain(jetstream, sink, reader) == {f"https://{link}": 1 for link in wanted}


def test_what_the_first_release_learned_is_followed_until_it_lapses(monkeypatch):
    sink, links = ListSink(), ["bbc.co.uk/1", "youtu.be/abcdefghijk", "youtu.be/zzzzzzzzzzz"]
    sink.checkpoints["bluesky-sites"] = [[wall_time() // DAY + 1, [crc32(b"bbc.co.uk"), crc32(links[1].encode())]]]
    learn(sink, news("https://new.example/1"))
    assert [link in learn(sink) for link in links] == [True, True, False]
    monkeypatch.setattr("newspop.sources.bluesky.sites.steady_time", lambda: wall_time() + 3 * DAY)
    assert not any(link in learn(sink) for link in links)


def front_page_zeros(sink):
    return Counter(m["url"] for m in sink.messages if m.get("delta") == 0 and "url" in m)


def test_each_followed_site_gets_a_zero_a_day_also_through_restarts(jetstream, monkeypatch):
    monkeypatch.setattr("newspop.sources.bluesky.source._HEAD_START_SECONDS", 0)
    start = now_us() - 60 * HOUR * 1000
    sink = resumed_at(start)
    learn(sink, news("https://bbc.co.uk/1"), news("https://paper.example/1", id="hn:1"))
    learn(sink, news("https://news.google.com/rss/articles/CBMi"))
    jetstream.add(*(post(start + hour * HOUR * 1000) for hour in range(60)))
    for _ in range(2):
        drain(jetstream, sink, source(jetstream, learn(sink)))
        assert front_page_zeros(sink) == {f"https://{site}/": 3 for site in ("example.org", "bbc.com", "paper.example")}


def test_a_new_site_gets_its_zero_with_the_next_post_and_not_before(jetstream):
    class Later(Sending):
        async def run(self, sink, once):
            jetstream.add(post())
            while not front_page_zeros(kept):  # noqa: ASYNC110
                await asyncio.sleep(0.01)
            await super().run(sink, once)
            jetstream.add(inactive("did:plc:a", "deleted"))
            await asyncio.sleep(0.2)
            assert len(front_page_zeros(kept)) == 1
            jetstream.add(post())

    kept, followed = ListSink(), Followed(["example.org"], 2 * DAY)
    sources = [followed.learning_from(Later(news("https://blog.example/1"))), source(jetstream, followed)]
    collect_until(sources, kept, lambda: len(front_page_zeros(kept)) == 2)
    assert front_page_zeros(kept) == {"https://example.org/": 1, "https://blog.example/": 1}


def test_with_a_source_of_news_nothing_counts_until_it_has_sent_some():
    followed = Followed([], 2 * DAY)
    assert "example.org/a" in followed
    followed.learning_from(Sending())
    assert "example.org/a" not in followed


def test_a_source_of_news_keeps_its_own_checkpoint():
    learn(sink := ListSink(), news(A), checkpoint=Checkpoint("theirs", 7))
    assert sink.checkpoints["theirs"] == 7


def test_what_was_learned_is_bounded_and_lapses(monkeypatch):
    monkeypatch.setattr("newspop.sources.bluesky.sites.MAX_FOLLOWED", 3)
    learn(sink := ListSink(), *(news(f"https://{n}.example/") for n in range(5)))
    assert [f"{n}.example/a" in learn(sink) for n in range(5)] == [False, False, True, True, True]
    monkeypatch.setattr("newspop.sources.bluesky.sites.steady_time", lambda: wall_time() + 32 * DAY)
    assert "4.example/a" not in learn(sink)


def test_after_a_long_stop_the_news_comes_first(jetstream, monkeypatch):
    monkeypatch.setattr("newspop.sources.bluesky.source._HEAD_START_SECONDS", 0.2)

    class Slow(Sending):
        async def run(self, sink, once):
            await asyncio.sleep(0.1)
            await super().run(sink, once)

    sink, followed = resumed_at(now_us() - HOUR * 1000), Followed([], 2 * DAY)
    jetstream.share(A)
    collect_until([followed.learning_from(Slow(news(A))), source(jetstream, followed)], sink, lambda: shares(sink))
    assert shares(sink) == {A: 1}


@pytest.mark.parametrize(("lost_hours", "partial"), [((), False), (range(10, 20), True)])
def test_hours_with_no_share_are_not_taken_for_an_outage_but_a_real_one_is(jetstream, lost_hours, partial):
    start = (wall_time() // HOUR - 60) * HOUR
    for hour in sorted({*range(56)} - {*lost_hours}):
        at = (start + hour * HOUR) * 1000
        jetstream.share(A if hour < 5 else "https://else.example/", time_us=at)
    sink = resumed_at(start * 1000 - 1)
    drain(jetstream, sink, source(jetstream, Followed(["example.org"], 2 * DAY)))
    assert all(a["observed_at"][:13] <= b["observed_at"][:13] for a, b in pairwise(sink.messages))
    with closing(Recording(Path("all.jsonl"), dated=False)) as recording:
        asyncio.run(recording.send([news(A, published_at=format_time(start)), *sink.messages]))
    [item] = newspop.replay("all.jsonl")["tech"]
    assert (item["state"], item["count"], bool(item.get("partial"))) == ("observed", 5, partial)
