"""A wall clock that is days wrong for a while changes nothing that lasts."""

import asyncio
import json
from contextlib import closing
from pathlib import Path

import pytest

from newspop.sinks.recording import Recording
from newspop.sources.feeds.items.memory import Memory
from newspop_stream import steady_clock
from newspop_stream.times import DAY, MINUTE, format_time, wall_time
from tests.newspop.sources import test_hacker_news as hacker_news
from tests.newspop.sources.bluesky import test_source as bluesky
from tests.newspop.sources.feeds.test_polling import once
from tests.services.feeds import item, rss
from tests.services.hacker_news import LocalHackerNews
from tests.services.jetstream import LocalJetstream, card, now_us, post
from tests.services.sinks import ListSink, collect_until


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        ahead = 0

        def leap(self, days):
            steady_clock.steady_time()
            self.ahead = days * DAY

        def restart_at(self, days):
            monkeypatch.setattr(steady_clock, "_our_clock", steady_clock.SteadyClock())
            self.ahead = days * DAY

    clock = Clock()
    clock.restart_at(0)
    monkeypatch.setattr(steady_clock, "wall_time", lambda: wall_time() + clock.ahead)
    return clock


@pytest.fixture(params=["leap", "restart_at"])
def put_ahead(request, clock):
    return getattr(clock, request.param)


def soon():
    return format_time(wall_time() + MINUTE)


def test_hacker_news_keeps_its_stories_open_and_gives_none_a_second_chance(put_ahead):
    with LocalHackerNews() as site:
        site.submit(1, 600)
        sink = hacker_news.once(site)
        put_ahead(4)
        site.submit(2, 60)
        site.top = [2]
        hacker_news.once(site, sink)
    assert sink.checkpoints["hacker-news"]["open"] == [1, 2]
    assert list(hacker_news.news(sink)) == ["hn:1", "hn:2"]
    assert len(hacker_news.readings(sink, 1)) == 2
    assert max(message.get("observed_at") or message["published_at"] for message in sink.messages) < soon()


@pytest.mark.parametrize("is_corrected", [False, True])
def test_hacker_news_dates_its_readings_rightly_by_a_clock_that_starts_behind(clock, is_corrected):
    start = format_time(wall_time() - MINUTE)
    clock.restart_at(-4)
    if is_corrected:
        clock.leap(0)
    with LocalHackerNews() as site:
        site.submit(1, 600)
        sink = hacker_news.once(site)
    assert start < sink.messages[-1]["observed_at"] < soon()


def test_followed_links_do_not_lapse_and_their_shares_count_meanwhile(put_ahead, monkeypatch):
    monkeypatch.setattr("newspop.sources.bluesky.source._HEAD_START_SECONDS", 0)
    sink, link = bluesky.resumed_at(now_us()), "https://paper.example/1"
    bluesky.learn(sink, bluesky.news(link, id="hn:1"))
    put_ahead(4)
    followed = bluesky.learn(sink, bluesky.news("https://new.example/1"))
    with LocalJetstream() as jetstream:
        jetstream.share(link)
        assert bluesky.drain(jetstream, sink, bluesky.source(jetstream, followed)) == {link: 1}


def test_a_first_start_of_bluesky_begins_at_the_true_present(put_ahead):
    put_ahead(4)
    sink = ListSink()
    with LocalJetstream() as jetstream:
        collect_until([bluesky.source(jetstream)], sink, lambda: jetstream.share(bluesky.A) or bluesky.shares(sink))
    assert sink.checkpoints["bluesky"]["time_us"] <= now_us()


def test_a_leap_lets_no_frame_from_the_future_move_the_cursor(clock):
    sink = bluesky.resumed_at(now_us())
    clock.leap(4)
    with LocalJetstream() as jetstream:
        jetstream.add(post(now_us() + 3 * DAY * 1000, embed=card(bluesky.B)), post(embed=card(bluesky.A)))
        assert bluesky.drain(jetstream, sink, bluesky.source(jetstream)) == {bluesky.A: 1}
    assert sink.checkpoints["bluesky"]["time_us"] <= now_us()


def test_feeds_keep_their_memory(clock):
    Path("feed.xml").write_text(rss(item("a")))
    once("feed.xml", sink=(sink := ListSink()))
    clock.leap(40)
    assert list(Memory(sink.checkpoints["feeds"]).items) == ["paper.example/a"]


def test_a_recording_has_the_true_time_of_arrival(clock):
    clock.leap(4)
    with closing(Recording(Path("out.jsonl"))) as recording:
        asyncio.run(recording.send([bluesky.news(bluesky.A)]))
    assert json.loads(Path("out.jsonl").read_text())["received_at"] < soon()
