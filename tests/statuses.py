"""Made-up statuses."""

from dataclasses import replace

from newspop.monitoring.status import Status
from newspop_stream.heartbeat import Heartbeat
from tests.stream.scenario import DAY, HOUR, START, iso

NOW = START + 10 * DAY


def beat(*, ago=1000, started_ago=DAY, event_ago=1000, lag=None, **settings):
    latency, reasons = {"p50": 20, "p99": 40}, ["wire.news: title is required"]
    return Heartbeat(NOW - ago, NOW - started_ago, NOW - event_ago, 2.5, lag or {}, latency, reasons, settings)


def status(*, beat_ago=1000, started_ago=DAY, event_ago=1000, delay=500, lag=0, since=START, workers=None, **stats):
    only = beat(ago=beat_ago, started_ago=started_ago, event_ago=event_ago, lag={"wire.news:0": lag})
    meta = {"clock": str(NOW - delay), "since": str(since), "horizon": "48h", "grace": "6h"}
    return Status(NOW, meta, stats, workers or {"worker": only}, 0)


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
        "model:version": "4",
        "model:made_at": iso(10 * DAY - 2 * HOUR),
        "model:drift_at": iso(8 * DAY),
        "accuracy:items": "900",
        "accuracy:1h:newspop:ndcg10": "0.7500",
        "accuracy:1h:count-so-far:ndcg10": "0.0000",
        "accuracy:1h:newspop:precision": "",
    }
    return replace(status(lag=12, **stats), unsent_batches=3)
