"""Made-up statuses."""

from dataclasses import replace

from newspop.monitoring.status import Status
from newspop_stream.stores.heartbeat import Heartbeat, Matching
from newspop_stream.stores.reports import Check, Report
from tests.stream.scenario import DAY, HOUR, START, iso

NOW = START + 10 * DAY


def beat(*, ago=1000, started_ago=DAY, event_ago=1000, lag=None, **settings):
    latency, reasons = {"p50": 20, "p99": 40}, ["wire.news: title is required"]
    return Heartbeat(NOW - ago, NOW - started_ago, NOW - event_ago, 2.5, lag or {}, latency, reasons, settings)


def working(name, kind="feed", ago=1000, **fields):
    return Check(kind, name, last_success=NOW - ago, **fields)


def failing(name, kind="feed", why="status 404", ago=1000, **fields):
    return Check(kind, name, failure=why, failing_since=NOW - ago, **fields)


def report(*checks, ago=1000, **fields):
    return Report(NOW - ago, list(checks), **fields)


def reported(*reports):
    return replace(status(), reports={f"collect host:{number}": each for number, each in enumerate(reports)})


def status(*, beat_ago=1000, started_ago=DAY, event_ago=1000, delay=500, lag=0, since=START, workers=None, **stats):
    only = beat(ago=beat_ago, started_ago=started_ago, event_ago=event_ago, lag={"wire.news:0": lag})
    meta = {"clock": str(NOW - delay), "since": str(since), "horizon": "48h", "grace": "6h"}
    return Status(NOW, meta, {"feedback": "50"} | stats, workers or {"worker": only}, 0)


def busy_status():
    """One with something to say under every heading."""
    stats = {
        "news": "1200",
        "partial": "7",
        "waiting": "5",
        "items:forecast": "80",
        "offsets_lost": "9",
        "partitions_recreated": "1",
        "input_gap_at": iso(9 * DAY),
        "misdated": "6",
        "misdated_at": iso(7 * DAY),
        "model:version": "4",
        "model:made_at": iso(10 * DAY - 2 * HOUR),
        "model:drift_at": iso(8 * DAY),
        "accuracy:items": "900",
        "accuracy:1h:newspop:ndcg10": "0.7500",
        "accuracy:1h:count-so-far:ndcg10": "0.0000",
        "accuracy:1h:newspop:precision": "",
    }
    checks = working("wire"), failing("gazette"), failing("desk", "webhook", "status 500: no such channel")
    reports = {"serve host:1": report(*checks, refusals=["topic is required"], unauthorized=2)}
    busy = replace(status(lag=12, **stats), unsent_batches=3, reports=reports)
    busy.heartbeats["worker"].matching = Matching(40, 10, {"example.com/a": 7})
    return busy
