import asyncio
import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from newspop.sources import hacker_news
from newspop.sources.hacker_news import HackerNews
from newspop_models.data.spellings import read_time
from newspop_stream.errors import NewspopError
from newspop_stream.times import HOUR, MINUTE, format_time, to_millis, wall_time
from tests.services.hacker_news import LocalHackerNews
from tests.services.local import DROP
from tests.services.sinks import ListSink, collect_until


@pytest.fixture
def site():
    with LocalHackerNews() as server:
        yield server


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        ahead = 0

    monkeypatch.setattr(hacker_news.ServerClock, "now", lambda _: wall_time() + Clock.ahead)
    return Clock


def source(site, pause_seconds=0):
    return HackerNews(site.url, ["tech"], 48 * HOUR, 6 * HOUR, every=5, pause_seconds=pause_seconds)


def once(site, sink=None, **settings):
    asyncio.run(source(site, **settings).run(sink := sink or ListSink(), once=True))
    return sink


def news(sink):
    return {message["id"]: message for message in sink.messages if message["type"] == "news"}


def readings(sink, number):
    return [message for message in sink.messages if message["id"] == f"hn:{number}" and "count" in message]


def play(site, sink, *steps):
    """Take each step between rounds, with a whole round after it."""
    steps, after = list(steps), None

    def done():
        nonlocal after
        rounds = sum(url.path.endswith("topstories.json") for _, url in site.requests)
        if after is None or rounds >= after:
            if after and not steps:
                return True
            if after:
                steps.pop(0)()
            after = rounds + 3
        return False

    collect_until([source(site)], sink, done)


def test_stories_become_news_and_points_become_totals(site):
    site.submit(1, 600, score=42, title="The <dialog> element &amp; you")
    site.submit(2, title="Ask HN: Why?", url=None, text="It&#x27;s <i>odd</i>.<p>See <a href='x'>this</a>")
    site.submit(3, url="")
    site.submit(4, url="javascript:alert(1)", type="poll")
    site.top = [2, 1]
    sink = once(site)
    assert news(sink)["hn:1"] == {
        "type": "news",
        "id": "hn:1",
        "title": "The <dialog> element & you",
        "url": "https://example.org/1",
        "topic": ["tech"],
        "published_at": format_time(site.items[1]["time"] * 1000),
    }
    assert news(sink)["hn:2"]["headline"] == "It's odd. See this"
    assert [news(sink)[f"hn:{n}"]["url"] for n in (2, 3, 4)] == [
        f"https://news.ycombinator.com/item?id={n}" for n in (2, 3, 4)
    ]
    [reading] = readings(sink, 1)
    assert (reading["count"], reading["position"], reading["platform"]) == (42, 2, "hacker-news")
    assert "position" not in readings(sink, 3)[0]


def test_what_is_no_live_story_is_passed_over(site):
    odd = [{"type": "job"}, {"dead": True}, {"deleted": True}, {"title": None}, {"time": None}, {"score": "many"}]
    for number, fields in enumerate(odd, 2):
        site.submit(number, **fields)
    site.submit(1)
    site.submit(20, age_seconds=55 * 3600)
    site.top = [99]
    assert {message["id"] for message in once(site).messages} == {"hn:1"}


def test_edits_deaths_and_late_items_are_followed(site):
    for number in (1, 2, 3):
        site.submit(number)
    site.submit(4, dead=True)
    site.top = [1, 2, 3, 4, 5]

    def change():
        site.items[1]["title"] = "A better title"
        site.items[2]["dead"] = True
        site.items[3] = {"id": 3, "deleted": True}
        del site.items[4]["dead"]
        site.submit(5)

    play(site, sink := ListSink(), change)
    sent = [(m["id"], m.get("title", "deleted")) for m in sink.messages if m["type"] == "news"]
    assert sent[:3] == [(f"hn:{n}", f"Story {n}") for n in (1, 2, 3)]
    assert [title for _, title in sorted(sent[3:])] == ["A better title", "deleted", "deleted", "Story 4", "Story 5"]
    assert sink.checkpoints["hacker-news"]["open"] == [1, 4, 5]


def test_an_old_story_is_polled_seldom_and_last_at_the_horizon_across_a_restart(site, clock):
    site.submit(1, age_seconds=47 * 3600)
    sink = once(site)
    site.new = []

    def reach(minutes):
        def step():
            site.items[1]["score"] = minutes
            clock.ahead = minutes * MINUTE

        return step

    play(site, sink, reach(50), reach(60), reach(300))
    assert [reading["count"] for reading in readings(sink, 1)] == [1, 1, 60]
    assert to_millis(read_time(readings(sink, 1)[-1]["observed_at"])) >= site.items[1]["time"] * 1000 + 48 * HOUR
    assert (site.polls_of(1), sink.checkpoints["hacker-news"]["open"]) == (3, [])


@pytest.mark.parametrize(("hours", "polls"), [(50, 2), (55, 1)])
def test_a_horizon_that_passed_while_we_were_stopped_is_polled_within_the_grace(site, clock, hours, polls):
    site.submit(1)
    sink = once(site)
    site.new, clock.ahead = [], hours * HOUR
    assert len(readings(once(site, sink), 1)) == polls


def with_a_front_page(site, stories=30):
    for number in range(101, 101 + stories):
        site.submit(number)
    site.top = list(range(101, 101 + stories))


def history(sink, number):
    """Each news event's id, and whether it is a deletion."""
    sent = [message for message in sink.messages if message["type"] == "news"]
    return [(m["id"], "deleted" in m) for m in sent if m["id"].split(":")[1] == str(number)]


def has_second_chance(sink, number):
    return f"hn:{number}:2" in news(sink)


@pytest.mark.parametrize("hours", [7, 40, 50, 100, 5000])
def test_a_story_that_reaches_the_front_page_late_is_published_then_in_place_of_its_first_item(site, hours):
    with_a_front_page(site, 2)
    site.submit(1, hours * 3600, score=3)
    start = wall_time()
    play(site, sink := ListSink(), lambda: site.top.insert(1, 1), lambda: site.items[1].update(score=90))
    was_sent = hours < 54
    assert history(sink, 1) == [("hn:1", False)] + [("hn:1", True), ("hn:1:2", False)] * was_sent
    name = "1:2" if was_sent else "1"
    assert start <= to_millis(read_time(news(sink)[f"hn:{name}"]["published_at"])) <= wall_time()
    assert readings(sink, name)[-1]["count"] == 90


@pytest.mark.parametrize(("checkpoint", "name"), [(None, "hn:1"), ([], "hn:1:2")])
def test_a_story_past_its_horizon_is_a_second_chance_even_at_the_first_start(site, checkpoint, name):
    with_a_front_page(site, 2)
    site.submit(1, 100 * 3600)
    site.top.append(1)
    sink, start = ListSink(), wall_time()
    sink.checkpoints["hacker-news"] = checkpoint
    assert to_millis(read_time(news(once(site, sink))[name]["published_at"])) >= start


def test_a_second_chance_keeps_its_time_across_restarts_and_is_polled_at_its_own_horizon(site, clock):
    with_a_front_page(site, 2)
    sink = once(site)
    site.submit(1, 40 * 3600)
    site.top.append(1)
    first = news(once(site, sink))["hn:1:2"]
    site.top, site.new, clock.ahead = [101], [], 49 * HOUR
    site.items[1]["score"] = 70
    assert news(once(site, sink))["hn:1:2"] == first
    assert readings(sink, "1:2")[-1]["count"] == 70
    assert history(sink, 1).count(("hn:1", True)) == 1
    assert sink.checkpoints["hacker-news"]["open"] == []


def test_a_second_chance_that_dies_is_deleted(site):
    with_a_front_page(site, 2)
    site.submit(1, 40 * 3600)
    play(site, sink := ListSink(), lambda: site.top.append(1), lambda: site.items[1].update(dead=True))
    assert history(sink, 1)[-1] == ("hn:1:2", True)


@pytest.mark.parametrize("fields", [{"age_seconds": 5 * 3600}, {"age_seconds": 100 * 3600, "type": "job"}])
def test_a_young_story_or_a_job_gets_no_second_chance(site, fields):
    with_a_front_page(site, 2)
    site.submit(1, **fields)
    play(site, sink := ListSink(), lambda: site.top.append(1))
    assert set(history(sink, 1)) <= {("hn:1", False)}


@pytest.mark.parametrize("checkpoint", [None, [1, 2]])
def test_what_is_on_the_first_two_pages_at_the_first_start_gets_no_second_chance(site, checkpoint):
    with_a_front_page(site)
    site.submit(1, 20 * 3600)
    site.submit(2, 20 * 3600)
    site.top = [1, *site.top, 2]
    sink = ListSink()
    sink.checkpoints["hacker-news"] = checkpoint
    once(site, sink)
    site.top = [2, 1]
    once(site, sink)
    assert {*history(sink, 1), *history(sink, 2)} == {("hn:1", False), ("hn:2", False)}


def test_a_story_that_stays_among_the_top_stories_for_days_gets_no_second_chance(site, clock):
    with_a_front_page(site, 70)
    site.submit(1)
    others, sink = site.top, ListSink()
    for hours, top in [(0, [1, *others]), (10, [*others, 1]), (30, [*others, 1]), (31, []), (40, [1, *others])]:
        site.top, clock.ahead = top, hours * HOUR
        once(site, sink)
    assert set(history(sink, 1)) == {("hn:1", False)}


def test_a_story_that_was_on_the_front_page_and_left_the_list_may_get_a_second_chance(site, clock):
    with_a_front_page(site, 2)
    site.submit(1)

    def step(hours, top):
        def take():
            site.top, clock.ahead = top, hours * HOUR

        return take

    play(site, sink := ListSink(), step(0, [1]), step(1, [101]), step(30, [101]), step(30, [101, 1]))
    assert has_second_chance(sink, 1)


def test_after_a_stop_only_a_story_that_was_already_old_is_known_to_be_late(site, clock):
    with_a_front_page(site, 2)
    sink = once(site)
    site.submit(1, 20 * 3600)
    site.submit(2, -3600)
    site.top, clock.ahead = [1, 2], 12 * HOUR
    once(site, sink)
    assert (has_second_chance(sink, 1), has_second_chance(sink, 2)) == (True, False)


def test_it_outlasts_errors_empty_replies_and_items_that_always_fail(site):
    for number in range(1, 7):
        site.submit(number)
    site.faults += [{"status": 500}, DROP, DROP, {"text": ""}, {"text": "<html>"}, {"text": "null"}, {"text": "{}"}]
    site.broken = {6: {"status": 500}, 5: DROP, 4: {"text": "[]"}, 3: {"status": 302, "headers": {"Location": "/x"}}}
    sink = ListSink()
    collect_until([source(site)], sink, lambda: news(sink).keys() == {"hn:1", "hn:2"})
    assert all(url.path.startswith("/v0/") for _, url in site.requests)


@pytest.mark.parametrize("as_date", [False, True])
def test_it_waits_as_long_as_it_is_asked_to(site, as_date):
    site.submit(1)
    until, sink = int(time.time()) + 2, ListSink()
    site.faults.append({"status": 429, "headers": {"Retry-After": formatdate(until, usegmt=True) if as_date else "1"}})
    collect_until([source(site)], sink, lambda: sink.messages)
    assert time.time() >= until - 0.01 if as_date else site.requests[1][0] - site.requests[0][0] >= 1


def test_requests_are_spaced_out(site):
    site.submit(1)
    once(site, pause_seconds=0.05)
    assert min(after - before for (before, _), (after, _) in pairwise(site.requests)) >= 0.049


def test_once_says_why_it_failed(site):
    site.faults.append({"status": 503})
    with pytest.raises(NewspopError, match="cannot read Hacker News: it answered with status 503"):
        once(site)
