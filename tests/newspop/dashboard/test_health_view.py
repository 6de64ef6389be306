"""The health view of `serve`, over real workers, Kafka and Redis."""

import json
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest
from playwright.sync_api import expect

from newspop_stream.stores.reports import Check, Report
from newspop_stream.times import HOUR, wall_time
from tests.browser import chromium, scrolls_sideways, watched_page
from tests.servers import newspop_command
from tests.web_server import listening

HOSTILE = "<img src=x onerror=alert(1)> \x1b[2J 9999-99-99T99:99Z " + "x" * 150
LINK = "example.com/" + "long-" * 30


@pytest.fixture
def page(live):
    """Opened after the servers, whose set-up needs this thread's event loop."""
    with chromium() as browser, watched_page(browser) as watched:
        yield watched


def send(live, topic, messages):
    with ThreadPoolExecutor(1) as thread:
        thread.submit(live.kafka.send, topic, messages).result()


def section(page, title):
    return page.locator("section", has=page.get_by_role("heading", name=title, exact=True))


def collector_reports(live, *checks):
    now = wall_time()
    webhook = Check("webhook", "desk.example.com", now - HOUR, f"status 500: {HOSTILE}", now)
    report = Report(now, [*checks, webhook], [f"topic is required in {HOSTILE}"])
    live.redis.hset(f"{live.prefix}:reports", "collect host:1", msgspec.json.encode(report))


def test_it_shows_workers_lag_rejections_and_failures_and_keeps_text_as_text(live, page, tmp_path):
    place = live.options[2:]
    send(live, live.topics.news, [{"id": 1, "title": "Story", "topic": "tech"}, {"id": 2, "topic": "tech"}])
    live.start_worker()
    live.start_worker()
    live.wait_for(lambda: live.stat("rejected") == 1)
    misses = [{"url": f"https://{LINK}", "delta": 1}] * 2 + [{"id": "<b>bold</b>", "delta": 1}]
    send(live, live.topics.feedback, [{"id": 1, "count": 5}, *misses])

    with listening("serve", *place, log=tmp_path / "serve.log") as (_, http):
        page.goto(f"{http.base_url}/#/health")
        expect(section(page, "Workers").locator("tbody tr")).to_have_count(2)
        expect(page.get_by_role("row", name="Rejected").locator("td")).to_have_text("1")
        expect(section(page, "Latest rejections")).to_contain_text("title is required")
        unmatched = section(page, "Feedback that matches no story")
        expect(unmatched).to_contain_text("75%: 3 of the latest 4 readings")
        expect(unmatched.locator("tbody th")).to_have_text([LINK, "<b>bold</b>"])

        feeds = [Check("feed", f"feed {n} (example.com)", None, "status 404", wall_time()) for n in range(2000)]
        collector_reports(live, *feeds, Check("source", "Bluesky", wall_time()))
        expect(page.locator(".verdict .bad")).to_have_text("Sources failing")
        expect(section(page, "Feeds")).to_contain_text("2,000 of 2,000 failing")
        expect(section(page, "Feeds").locator("li")).to_have_count(20)
        expect(section(page, "Sources")).to_contain_text("Last success")
        expect(section(page, "Webhooks")).to_contain_text(HOSTILE)
        expect(section(page, "Latest rejections")).to_contain_text(HOSTILE)
        page.set_viewport_size({"width": 360, "height": 740})
        assert not scrolls_sideways(page)
        text = subprocess.run(newspop_command("status", *place), capture_output=True, text=True, check=False).stdout
        assert "status 500: <img src=x" in text
        assert "\x1b" not in text

        collector_reports(live, Check("feed", "feed 1 (example.com)", wall_time()))
        expect(page.locator(".verdict .good")).to_be_visible()

        # Workers apply nothing while the stored clock is ahead, so what is sent now stays as lag.
        live.redis.hset(f"{live.prefix}:meta", "clock", wall_time() + 100 * HOUR)
        live.wait_for(lambda: all(json.loads(beat)["pause"] for beat in live.redis.hvals(f"{live.prefix}:workers")))
        send(live, live.topics.feedback, [{"id": 1, "delta": 1}] * 50)
        expect(page.locator(".verdict")).to_contain_text("newspop rebuild")
        expect(page.locator(".key-figures")).to_contain_text(re.compile(r"[1-9]\d* records to read"))
        page.goto("about:blank")
    assert all("503" in problem for problem in page.problems)
    page.problems.clear()
