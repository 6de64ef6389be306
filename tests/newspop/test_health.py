import json

import pytest

from newspop.health import Status
from newspop_stream.heartbeat import Heartbeat
from tests.stream.scenario import DAY, HOUR, MINUTE, START, iso

NOW = START + 10 * DAY


def status(*, beat_ago=1000, started_ago=DAY, event_ago=1000, delay=500, lag=0, since=START, **stats):
    beat = Heartbeat(NOW - beat_ago, NOW - started_ago, NOW - event_ago, 0, {"news:0": lag}, {}, [])
    meta = {"clock": str(NOW - delay), "since": str(since), "horizon": "48h", "grace": "6h"}
    return Status(NOW, meta, stats, {"worker": beat})


@pytest.mark.parametrize(
    ("facts", "state", "is_healthy"),
    [
        ({}, "working", True),
        ({"event_ago": HOUR}, "idle", True),
        ({"delay": DAY, "lag": 5000}, "catching up", True),
        ({"delay": DAY, "event_ago": DAY, "started_ago": 5000}, "starting", True),
        ({"delay": HOUR, "event_ago": HOUR, "lag": 5000}, "stuck", False),
        ({"delay": HOUR, "event_ago": HOUR}, "stuck", False),
        ({"delay": HOUR}, "stuck", False),
        ({"beat_ago": MINUTE}, "dead", False),
    ],
)
def test_idle_is_told_from_stuck_and_from_dead(facts, state, is_healthy):
    assert status(**facts).verdict()[:2] == (state, is_healthy)


def test_it_says_until_when_it_is_warming_up():
    assert f"until {iso(10 * DAY + 53 * HOUR)}" in status(since=NOW - HOUR).warm_up()
    assert status(**{"model:version": "1"}).warm_up() is None


def test_status_follows_a_real_worker_from_start_to_stop(live, newspop):
    place = live.options[2:]
    assert "no worker is running" in newspop("status", *place, status=1).stderr
    live.kafka.send(live.topics.news, [{"id": 1, "title": "Story", "topic": "tech"}, {"id": 2, "topic": "tech"}])
    worker = live.start_worker()
    live.wait_for(lambda: "title is required" in "".join(live.redis.hvals(f"{live.prefix}:workers")))
    live.wait_for(lambda: live.redis.hexists(f"{live.prefix}:stats", "clock"))

    report = json.loads(newspop("status", "--json", *place).stdout)
    [beat] = report["workers"].values()
    assert (report["state"], report["counts"]["rejected"], report["items"]["predicted"]) == ("working", 1, 1)
    assert list(beat["lag"].values()) == [0] * 8
    assert "warming up until" in newspop("status", *place).stdout

    worker.terminate()
    worker.wait(30)
    assert "dead" in newspop("status", *place, status=1).stderr
