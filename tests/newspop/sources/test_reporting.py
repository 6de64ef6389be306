"""Each feed and source says how it fares, and that reaches the store."""

import asyncio
import json
from pathlib import Path
from urllib.error import HTTPError

import httpx
import msgspec
import pytest

from newspop.monitoring.checks import conditions, tally
from newspop.monitoring.reporting import MAX_FEEDS_LISTED, Monitor
from newspop.sources import own
from newspop_stream.errors import SinkUnavailable
from newspop_stream.kafka import reports as kafka_reports
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.producer import open_producer, send
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.reports import Check, Report
from tests import servers
from tests.deployment import Deployment
from tests.newspop.sources import test_hacker_news as hacker_news
from tests.newspop.sources.feeds.test_polling import feeds
from tests.services.feeds import LocalFeeds, item, opml, rss
from tests.services.hacker_news import LocalHackerNews
from tests.services.sinks import ListSink, Reports, collect_until

NOT_FOUND = "HTTP 404 Not Found"


@pytest.fixture
def site():
    with LocalFeeds() as server:
        yield server


@pytest.fixture
def reports(monkeypatch):
    monkeypatch.setattr("newspop.monitoring.reporting._LEAST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr("newspop.monitoring.reporting.EVERY", 30)
    return Reports()


def follow(source, reports, *steps, sink=None):
    """Each step is an action, or the names that work and the failures, which are waited for."""
    steps = list(steps)

    def advance():
        if callable(steps[0]):
            steps.pop(0)()
        elif steps[0] == (reports.working(), reports.failures()):
            steps.pop(0)
        return not steps

    collect_until([source], sink or ListSink(), advance, reports.publish)


def feed(number):
    return f"feed {number} (127.0.0.1)"


def test_a_feed_says_why_it_fails_until_it_works_and_tells_no_secret(site, reports):
    secret = site.url("/s3cret?key=s3cret", host="ann:s3cret@127.0.0.1")
    unusable = {"feed 2": "it is no file, and a URL starts with https://"}
    follow(
        feeds(secret, "paper.example/s3cret?key=1"),
        reports,
        (set(), {feed(1): NOT_FOUND, **unusable}),
        lambda: site.pages.update({"/s3cret": rss()}),
        ({feed(1)}, unusable),
    )
    assert "s3cret" not in repr(reports.checks)


def test_the_feeds_of_a_list_are_reported_by_their_present_places_and_forgotten_when_they_leave(site, reports):
    good, bad, new = site.url("/good", rss()), site.url("/bad"), site.url("/new", rss())
    follow(
        feeds(site.url("/list", opml(bad, "ftp://127.0.0.1/"))),
        reports,
        (set(), {feed(1.1): NOT_FOUND, "feed 1.2": "it leads to something that is not an http or https address"}),
        lambda: site.pages.update({"/list": opml(good, bad)}),
        ({feed(1.1)}, {feed(1.2): NOT_FOUND}),
        lambda: site.pages.update({"/list": opml(new, good)}),
        ({feed(1.1), feed(1.2)}, {}),
    )
    assert len(reports.checks) == 2


def test_a_feed_whose_news_cannot_be_sent_is_failing(site, reports):
    class Full(ListSink):
        async def send(self, messages, checkpoint=None):
            raise SinkUnavailable("the disk is full")

    follow(feeds(site.url("/f", rss(item("a")))), reports, (set(), {feed(1): "the disk is full"}), sink=Full())
    assert reports.checks[feed(1)].last_success is None


def test_hacker_news_says_why_it_fails(reports):
    with LocalHackerNews() as site:
        follow(
            hacker_news.source(site, pause_seconds=0.001),
            reports,
            ({"Hacker News"}, {}),
            lambda: site.faults.extend([{"status": 404}] * 99),
            (set(), {"Hacker News": "it answered with status 404"}),
        )
    assert reports.checks["Hacker News"].last_success


def test_an_own_source_that_raises_is_reported_and_run_again(reports, monkeypatch):
    class Views:
        is_mended = False

        async def run(self, sink, once):
            if not self.is_mended:
                raise ValueError("no JSON at https://example.org/?key=s3cret")
            await sink.send([])
            await asyncio.Future()

    monkeypatch.setattr(own, "_FIRST_PAUSE_SECONDS", 0.01)
    follow(
        own.OwnSource(Views(), "Views"),
        reports,
        (set(), {"Views": "ValueError"}),
        lambda: setattr(Views, "is_mended", True),
        ({"Views"}, {}),
    )
    assert reports.checks["Views"].kind == "source"


@pytest.mark.parametrize(
    ("error", "published"),
    [
        (RuntimeError("bad key s3cret"), "RuntimeError"),
        (HTTPError("", 403, "s3cret", {}, None), "HTTPError: status 403"),
        (httpx.HTTPStatusError("s3cret", request=None, response=httpx.Response(401)), "HTTPStatusError: status 401"),
    ],
)
def test_the_text_of_an_own_sources_error_goes_only_to_the_log(reports, caplog, error, published):
    class Views:
        async def run(self, sink, once):
            raise error

    follow(own.OwnSource(Views(), "Views"), reports, (set(), {"Views": published}))
    assert "s3cret" in caplog.text


@pytest.mark.parametrize(("kinds", "brings_news"), [([], None), (["feedback"], False), (["news", "feedback"], True)])
def test_an_own_source_brings_news_once_it_has_sent_some(reports, kinds, brings_news):
    class Own:
        async def run(self, sink, once):
            for kind in kinds:
                await sink.send([{"type": kind, "id": "a", "title": "A", "topic": "t", "count": 1}])
            await sink.send([])
            await asyncio.Future()

    follow(own.OwnSource(Own(), "Own"), reports, ({"Own"}, {}))
    assert reports.checks["Own"].brings_news is brings_news


@pytest.mark.parametrize(
    ("page", "failure"),
    [
        ({"status": 204}, "HTTP 204 No Content"),
        ({"status": 304}, "HTTP 304 Not Modified"),
        (
            rss("<item><link>https://paper.example/a</link></item>"),
            "no entry can be used: entries with neither title nor text are left out",
        ),
    ],
)
def test_a_feed_that_yields_nothing_keeps_failing_but_an_empty_one_works(site, reports, page, failure):
    fails = set(), {feed(1): failure}
    collect_until([feeds(site.url("/f", page))], ListSink(), lambda: site.times_asked("/f") > 3, reports.publish)
    assert (reports.working(), reports.failures()) == fails
    follow(feeds(site.url("/f", rss())), reports, ({feed(1)}, {}))


@pytest.mark.parametrize("name", ["top", "new"])
def test_hacker_news_fails_if_a_list_is_null(reports, name):
    with LocalHackerNews() as site:
        setattr(site, name, None)
        failure = {"Hacker News": "Expected `array`, got `null`"}
        follow(hacker_news.source(site, pause_seconds=0.001), reports, (set(), failure))
    assert reports.checks["Hacker News"].last_success is None
    assert reports.checks["Hacker News"].brings_news


@pytest.mark.parametrize(
    ("failing", "summaries"),
    [
        (1, ["other feeds (9500)"]),
        (6000, ["other failing feeds (5500)", "other feeds (4000)"]),
        (10_000, ["other failing feeds (9500)"]),
    ],
)
def test_a_report_of_many_feeds_is_small_and_lists_the_failing_first(failing, summaries):
    monitor = Monitor()
    names = [f"feed 1.{n} ({'x' * 253})" for n in range(10_000)]
    for name in names:
        monitor.succeeded("feed", name)
    for name in names[-failing:]:
        monitor.failed("feed", name, "é" * 1000)
    report = monitor.report()
    assert report.checks[0].name == names[-failing]
    assert [check.name for check in report.checks[MAX_FEEDS_LISTED:]] == summaries
    assert all(check.failure for check in report.checks) == (failing == 10_000)
    assert len(msgspec.json.encode(report)) < 600_000
    states = tally(conditions({"collect": report}, report.at))
    assert (states["failing"], states["working"]) == (failing, 10_000 - failing)


def stored(live):
    return [json.loads(report) for report in live.redis.hvals(f"{live.prefix}:reports")]


def failures(live):
    return [check["failure"] for report in stored(live) for check in report["checks"]]


def test_a_collector_with_no_redis_reports_through_a_worker(live, site):
    where = "--kafka", live.kafka.address, "--prefix", live.prefix
    command = servers.newspop_command("collect", *where, "--feed", site.url("/f"), "--every", "1s")
    with servers.running(command, live.log) as collector:
        live.start_worker()
        live.wait_for(lambda: failures(live) == [NOT_FOUND])
        site.pages["/f"] = rss()
        live.wait_for(lambda: failures(live) == [None])
        collector.terminate()
        assert collector.wait(30) == 0
        live.wait_for(lambda: stored(live)[0]["has_stopped"])


def test_each_single_pass_replaces_the_report_of_the_last(live, site, newspop):
    live.start_worker()
    command = "collect", "--kafka", live.kafka.address, "--prefix", live.prefix, "--feed", site.url("/f"), "--once"
    newspop(*command, status=1)
    live.wait_for(lambda: failures(live) == [NOT_FOUND])
    site.pages["/f"] = rss()
    newspop(*command)
    live.wait_for(lambda: failures(live) == [None])
    assert len(stored(live)) == 1


def test_run_on_servers_reports_to_redis(live, site):
    command = servers.newspop_command("run", *live.options, "--listen", servers.free_port(), "--feed", site.url("/f"))
    with servers.running(command, live.log):
        assert live.wait_for(lambda: failures(live) == [NOT_FOUND])


def test_a_record_that_is_no_report_is_passed_over(kafka, prefix):
    cluster, store, report = Cluster(kafka), MemoryStore(), Report(1, [Check("feed", "feed 1")])

    async def scenario():
        async with kafka_reports.ReportWriter(cluster, prefix) as writer, open_producer(cluster) as producer:
            await writer.publish("collect", report)
            await send(producer, f"{prefix}.reports", [(b"collect", b"{", []), (b"\xff", b"{}", []), (None, None, [])])
        copying = asyncio.create_task(kafka_reports.ReportReader(cluster, prefix).keep_copying(store, lambda: True))
        async with asyncio.timeout(30):
            while not await store.reports():  # noqa: ASYNC110
                await asyncio.sleep(0.05)
        copying.cancel()
        return await store.reports()

    assert asyncio.run(scenario()) == {"collect": report}


def test_a_topic_that_cannot_be_created_is_logged_once_and_stops_nothing(kafka, redis_url, prefix, site, tmp_path):
    """Kafka refuses a name that differs from another only in a dot."""
    asyncio.run(kafka_reports.create_missing(Cluster(kafka), [f"{prefix}_reports"]))
    options = "--kafka", kafka, "--prefix", prefix, "--feed", site.url("/f"), "--every", "1s"
    with (
        Deployment(kafka, redis_url, prefix, tmp_path) as live,
        servers.running(servers.newspop_command("collect", *options), "collect.log"),
    ):
        live.start_worker()
        live.wait_for(lambda: site.times_asked("/f") and f"{prefix}.reports" in live.log.read_text())
        site.pages["/f"] = rss(item("a", pubDate=None))
        live.wait_for(live.items)
        asked = site.times_asked("/f")
        live.wait_for(lambda: site.times_asked("/f") > asked + 1)
    for log in (live.log, Path("collect.log")):
        assert log.read_text().count("status cannot follow") == 1
