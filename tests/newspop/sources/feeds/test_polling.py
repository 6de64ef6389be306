import asyncio
import gzip
import json
import logging
import socket
from contextlib import suppress

import pytest
from aiohttp import web
from aiohttp.abc import AbstractResolver

from newspop.sources.feeds import addresses, collector, fetching
from newspop.sources.feeds.collector import Feeds
from newspop.sources.feeds.parsing import pool
from newspop.sources.feeds.settings import MAX_BYTES, FeedError, Subscription
from newspop_stream.errors import NewspopError, SinkUnavailable
from tests.services.feeds import DATE, LocalFeeds, item, opml, rss
from tests.services.local import DROP
from tests.services.sinks import ListSink, collect_until


class FakeResolver(AbstractResolver):
    def __init__(self, **names):
        self.names = names

    async def resolve(self, host, port=0, family=socket.AF_INET):
        answer = {"hostname": host, "port": port, "family": socket.AF_INET, "proto": 0, "flags": 0}
        return [{**answer, "host": address} for address in self.names[host.partition(".")[0]]]

    async def close(self):
        pass


@pytest.fixture
def site():
    with LocalFeeds() as server:
        yield server


def feeds(*given, **names):
    subscriptions = [each if isinstance(each, Subscription) else Subscription(str(each)) for each in given]
    return Feeds(subscriptions, every=0.01, resolver=FakeResolver(**names))


def once(*given, sink=None, **names):
    asyncio.run(feeds(*given, **names).run(sink := sink or ListSink(), once=True))
    return sink.messages


def titles(messages):
    return [message["title"].removeprefix("Story ") for message in messages]


def redirect(location):
    return {"status": 302, "headers": {"Location": str(location)}}


def in_steps(sink, source, *steps):
    """Each step is a condition to wait for, or an action, which gives None."""
    steps = list(steps)

    def advance():
        while steps and steps[0]() is not False:
            steps.pop(0)
        return not steps

    collect_until([source], sink, advance)


def test_only_what_is_new_or_edited_is_sent_and_requests_are_conditional(site):
    url, sink = site.url("/f", rss(item("a"), item("b"))), ListSink()
    changed = rss(item("c"), item("a", guid="new"), item("b", title="b, edited"))
    in_steps(
        sink,
        feeds(url),
        lambda: site.not_modified >= 2,
        lambda: site.pages.update({"/f": changed}),
        lambda: len(sink.messages) >= 4,
    )
    assert titles(sink.messages) == ["a", "b", "c", "b, edited"]
    assert sink.messages[1]["id"] == sink.messages[3]["id"]


def test_last_modified_is_sent_back(site):
    asked = []

    async def dated(request):
        asked.append(request.headers.get("If-Modified-Since"))
        return web.Response(status=304) if asked[-1] else web.Response(text=rss(), headers={"Last-Modified": DATE})

    collect_until([feeds(site.url("/f", dated))], ListSink(), lambda: len(asked) >= 3)
    assert asked[:3] == [None, DATE, DATE]


def test_faults_are_outlasted_with_backoff_and_retry_after(site, monkeypatch):
    pauses, sink = [], ListSink()
    monkeypatch.setattr(collector, "pause_after", lambda failures, _, wait: pauses.append((failures, wait)) or 0)
    far_ahead = "Fri, 01 Jan 2100 00:00:00 GMT"
    site.faults += [
        {"status": 503, "headers": {"Retry-After": "120"}},
        {"status": 503, "headers": {"Retry-After": far_ahead}},
    ]
    site.faults += [{"status": 500}, {"body": b""}, {"text": "<html>Down</html>"}]
    collect_until([feeds(site.url("/f", rss(item("a"))))], sink, lambda: len(pauses) >= 6)
    assert [failures for failures, _ in pauses[:6]] == [1, 2, 3, 4, 5, 0]
    assert (pauses[0][1], pauses[1][1] > 10**8, pauses[2][1]) == (120, True, 0)
    assert titles(sink.messages) == ["a"]


@pytest.mark.parametrize(("status", "asked"), [(429, 0), (503, 1)])
def test_a_rate_limit_rests_the_whole_server_and_no_other(site, status, asked):
    async def scenario(other):
        async with fetching.open_fetcher() as fetcher:
            for url in (site.url("/a"), site.url("/b", rss()), other.url("/c", rss())):
                with suppress(FeedError):
                    async with fetcher.get(fetching.web_address(url), True, {}):
                        pass

    site.faults.append({"status": status, "headers": {"Retry-After": "600"}})
    with LocalFeeds() as other:
        asyncio.run(scenario(other))
    assert (site.times_asked("/b"), other.times_asked("/c")) == (asked, 1)


def test_each_failure_is_named_without_the_url_and_spares_the_other_feeds(site, caplog, tmp_path):
    async def dropped(request):
        return site.fail(request, DROP)

    async def half(request):
        response = web.StreamResponse(headers={"Content-Length": "9999"})
        await response.prepare(request)
        await response.write(rss(item("half")).encode())
        request.transport.close()
        return response

    bomb = {"body": gzip.compress(bytes(MAX_BYTES + 1)), "headers": {"Content-Encoding": "gzip"}}
    causes = [
        ({"status": 404}, "HTTP 404 Not Found"),
        (dropped, "the connection was dropped"),
        (half, "the reply is cut short or damaged"),
        (bomb, "it is over 10 MB"),
        (redirect(""), "more than 5 redirects"),
        (redirect((tmp_path / "f").as_uri()), "it leads to something that is not an http or https address"),
    ]
    bad = [site.url(f"/secret{n}", page, "me:secret@127.0.0.1") + "?key=secret" for n, (page, _) in enumerate(causes)]
    with caplog.at_level(logging.INFO, "newspop"):
        assert titles(once(*bad, site.url("/good", rss(item("a"))), site.url("/none", rss()))) == ["a"]
    expected = [f"feed {n} (127.0.0.1): {cause}" for n, (_, cause) in enumerate(causes, 1)]
    assert sorted(caplog.messages) == [*expected, "read 2 feeds of 8"]


async def stuck(request):
    await asyncio.Event().wait()


def test_stuck_feeds_do_not_hold_up_one_on_the_same_host(site, monkeypatch):
    monkeypatch.setattr(fetching, "TIMEOUT_SECONDS", 3600)
    monkeypatch.setattr(fetching, "_SLOT_SECONDS", 0.05)
    urls, sink = [site.url(f"/{n}", stuck) for n in range(9)], ListSink()
    collect_until([feeds(*urls, site.url("/good", rss(item("a"))))], sink, lambda: sink.messages)
    assert titles(sink.messages) == ["a"]


def test_a_stuck_feed_times_out(site, monkeypatch, caplog):
    monkeypatch.setattr(fetching, "TIMEOUT_SECONDS", 0.05)
    with pytest.raises(NewspopError, match="no feed could be read"):
        once(site.url("/f", stuck))
    assert "no whole reply" in caplog.text


def test_a_host_gets_few_requests_at_once(site, monkeypatch):
    monkeypatch.setattr(fetching, "_SLOT_SECONDS", 3600)
    running, peaks = set(), []

    async def slow(request):
        running.add(request.path)
        await asyncio.sleep(0.02)
        peaks.append(len(running))
        running.remove(request.path)
        return web.Response(text=rss())

    once(*(site.url(f"/{n}", slow) for n in range(20)))
    assert (len(peaks), max(peaks) <= 4) == (20, True)


@pytest.mark.parametrize("entries", [1500, 6000])
def test_a_slow_or_large_feed_is_still_read_whole(site, monkeypatch, entries):
    monkeypatch.setattr(pool, "_QUICK_CPU_SECONDS", 0.01)
    assert titles(once(site.url("/f", rss(*map(item, range(entries)))))) == list(map(str, range(entries)))


def test_parsing_has_a_time_limit(site, monkeypatch, caplog):
    monkeypatch.setattr(pool, "_SLOW_CPU_SECONDS", 0.01)
    assert titles(once(site.url("/f", rss(*map(item, range(9000)))), site.url("/g", rss(item("a"))))) == ["a"]
    assert "too much time" in caplog.text


def test_pages_are_followed_until_a_known_entry(site):
    def paged(names, following):
        return rss(*map(item, names), channel=f'<atom:link rel="next" href="{following}"/>')

    site.pages |= {"/2": paged("cd", "/3"), "/3": json.dumps({"items": [{"title": "e"}], "next_url": "/2"})}
    url, sink = site.url("/1", paged("ab", "/2")), ListSink()
    in_steps(
        sink,
        feeds(url),
        lambda: len(sink.messages) >= 5,
        lambda: site.pages.update({"/1": paged("za", "/2")}),
        lambda: len(sink.messages) >= 6,
    )
    assert (titles(sink.messages), site.times_asked("/2")) == (list("abcdez"), 1)


def test_a_later_page_that_fails_is_tried_again(site, caplog):
    async def flaky(request):
        return web.Response(status=500) if site.times_asked("/2") == 1 else web.Response(text=rss(item("b")))

    first, sink = rss(item("a"), channel=f'<atom:link rel="next" href="{site.url("/2", flaky)}"/>'), ListSink()
    collect_until([feeds(site.url("/1", first))], sink, lambda: len(sink.messages) >= 2)
    assert titles(sink.messages) == ["a", "b"]
    assert "page 2: HTTP 500" in caplog.text


def test_a_list_is_followed_as_it_changes(site):
    a, b, sink = site.url("/a", rss(item("a"))), site.url("/b", rss(item("b"))), ListSink()
    asked = {}
    in_steps(
        sink,
        feeds(site.url("/list", opml(a))),
        lambda: len(sink.messages) == 1,
        lambda: site.pages.update({"/list": opml(b)}),
        lambda: len(sink.messages) == 2,
        lambda: asked.update(a=site.times_asked("/a"), b=site.times_asked("/b")),
        lambda: site.times_asked("/b") > asked["b"] + 5,
    )
    assert (titles(sink.messages), site.times_asked("/a")) == (["a", "b"], asked["a"])


def test_a_failing_sink_loses_nothing(site, monkeypatch):
    class Flaky(ListSink):
        async def send(self, messages, checkpoint=None):
            if site.pages.pop("/f", None):
                raise SinkUnavailable("down")
            await super().send(messages, checkpoint)

    monkeypatch.setattr("newspop.sources.protocol._PAUSE_SECONDS", 0)
    collect_until([feeds(site.url("/f", rss(item("a"))))], sink := Flaky(), lambda: sink.messages)
    assert titles(sink.messages) == ["a"]


def test_a_changed_link_keeps_its_id_after_a_restart(site):
    url, sink = site.url("/f", rss(item("a", guid="g"))), ListSink()
    in_steps(
        sink,
        feeds(url),
        lambda: len(sink.messages) == 1,
        lambda: site.pages.update({"/f": rss(item("moved", guid="g"))}),
        lambda: len(sink.messages) == 2,
    )
    assert [message["id"] for message in once(url, sink=sink)] == ["paper.example/a"] * 3


def test_an_entry_in_two_feeds_keeps_the_topics_of_both(site):
    edited = item("a").replace("</item>", "<atom:updated>2022-12-01T00:00:00Z</atom:updated></item>")
    first, second = site.url("/a", rss(item("a"))), site.url("/b", rss(edited))
    last = once(Subscription(first, ("x",)), Subscription(second, ("y",)))[-1]
    assert (sorted(last["topic"]), last["updated_at"]) == (["x", "y"], "2022-12-01T00:00:00Z")


def test_nothing_remote_leads_to_a_file_or_another_private_server(site, tmp_path, caplog):
    (file := tmp_path / "feed.xml").write_text(rss(item("file")))
    with LocalFeeds() as inner:
        inner.pages["/f"] = rss(item("inner"))
        hosts = ["127.0.0.1", "inner.test", "127.1", "2130706433", "[::ffff:127.0.0.1]"]
        private = [inner.url("/f", host=host) for host in hosts]
        given = [site.url(f"/{n}", redirect(url)) for n, url in enumerate(private)]
        given.append(site.url("/list", opml(*private, file, file.as_uri(), site.url("/own", rss(item("own"))))))
        given.append(site.url("/paged", rss(item("paged"), channel=f'<atom:link rel="next" href="{private[0]}"/>')))
        assert sorted(titles(once(*given, inner=["127.0.0.1"]))) == ["own", "paged"]
        assert (inner.requests, caplog.text.count("leads to a private address")) == ([], 11)
        assert titles(once(private[1], inner=["127.0.0.1"])) == ["inner"]


def test_a_public_name_that_turns_private_is_not_followed(site, monkeypatch, caplog):
    """Our server passes for public until it has answered."""
    monkeypatch.setattr(addresses, "is_public", lambda _: not site.requests)
    monkeypatch.setattr("aiohttp.connector._DNSCacheTable.__contains__", lambda *_: False)
    site.pages["/admin"] = rss(item("admin"))
    with pytest.raises(NewspopError):
        once(site.url("/f", redirect("/admin"), "news.test"), news=["127.0.0.1"])
    assert (site.times_asked("/f"), site.times_asked("/admin")) == (1, 0)
    assert "leads to a private address" in caplog.text


def test_private_answers_are_dropped_before_any_connection():
    private = ["10.0.0.1", "169.254.1.1", "100.64.0.1", "0.0.0.0", "224.0.0.1", "192.0.0.192", "::1", "fe80::1"]
    private += ["fd00::1", "fec0::1", "::ffff:192.168.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"]
    resolver = addresses.FilteringResolver(FakeResolver(mixed=[*private, "93.184.216.34"], inner=private), public=True)
    assert [answer["host"] for answer in asyncio.run(resolver.resolve("mixed.test"))] == ["93.184.216.34"]
    with pytest.raises(addresses.Refused):
        asyncio.run(resolver.resolve("inner.test"))


def test_a_feed_in_two_lists_keeps_the_topics_of_both(site):
    feed = site.url("/f", rss(item("a")))
    lists = [Subscription(site.url(f"/{topic}", opml(feed)), (topic,)) for topic in "xy"]
    assert sorted(once(*lists)[-1]["topic"]) == ["x", "y"]
