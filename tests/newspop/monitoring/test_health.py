import json

import pytest

from tests.servers import free_port, newspop_command, running, wait_for
from tests.statuses import NOW, beat, busy_status, status
from tests.stream.scenario import DAY, HOUR, MINUTE, iso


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
        ({"beat_ago": -DAY}, "dead", False),
        ({"beat_ago": -MINUTE, "delay": -4 * MINUTE}, "working", True),
        ({"delay": -6 * MINUTE}, "clock ahead", False),
        ({"delay": -DAY, "beat_ago": -DAY}, "clock ahead", False),
    ],
)
def test_idle_is_told_from_stuck_and_from_dead(facts, state, is_healthy):
    assert status(**facts).verdict()[:2] == (state, is_healthy)


def test_a_restarted_worker_is_not_idle_before_it_has_partitions():
    restarted = status(event_ago=HOUR, started_ago=1000)
    for heartbeat in restarted.heartbeats.values():
        heartbeat.lag.clear()
    assert restarted.verdict().state == "starting"


def test_it_says_until_when_it_is_warming_up():
    assert f"until {iso(10 * DAY + 53 * HOUR)}" in status(since=NOW - HOUR).warm_up()
    assert status(**{"model:version": "1"}).warm_up() is None


def test_a_partition_that_two_workers_name_is_counted_once():
    workers = {"heir": beat(lag={"news:0": 5, "news:1": 0}), "crashed": beat(ago=9000, lag={"news:0": 70})}
    assert status(workers=workers).as_json()["lag"] == {"news:0": 5, "news:1": 0}


def test_the_text_has_each_figure():
    text = "\n".join(busy_status().lines())
    for figure in (
        "1,200 news",
        "7 partial",
        "9 offsets lost, 1 partitions recreated",
        "3 unsent batches",
        "version 4",
        "2.0 h old, drift at",
        "newspop 0.75, count-so-far 0.00",
        "p99 40 ms",
        "12 on wire.news:0",
        "rejected  wire.news: title is required",
        "misdated  6 records",
        "25% of the latest 40 readings match no item",
        "7 for example.com/a",
        "refused   topic is required",
        f"wire: working, last success {iso(10 * DAY - 1000)}",
        "desk: failing, last success never: status 500: no such channel",
    ):
        assert figure in text


@pytest.mark.parametrize(("ago", "warnings"), [(HOUR, 1), (2 * DAY, 0)])
def test_lost_input_is_a_warning_for_a_day(ago, warnings):
    report = status(input_gap_at=iso(10 * DAY - ago)).as_json()
    assert (report["healthy"], len(report["warnings"])) == (True, warnings)


def test_a_dead_worker_and_one_that_names_no_settings_disagree_with_nobody():
    workers = {"a": beat(freeze="on"), "b": beat(ago=MINUTE, freeze="off"), "c": beat()}
    assert not list(status(workers=workers).warnings())


def test_a_redis_that_is_away_is_a_state_that_watching_outlasts(newspop, tmp_path):
    place = ["--redis", f"redis://:hush@127.0.0.1:{free_port()}"]
    result = newspop("status", "--json", *place, status=1)
    assert json.loads(result.stdout)["state"] == "unreachable"
    assert "cannot use Redis" in result.stderr
    assert "hush" not in result.stdout + result.stderr
    with running(newspop_command("status", "--watch", *place), log := tmp_path / "log"):
        wait_for(lambda: log.read_text().count("unreachable: ") >= 2)


def test_status_follows_a_real_worker_from_start_to_stop(live, newspop):
    place = live.options[2:]
    assert "no worker is running" in newspop("status", *place, status=1).stderr
    live.kafka.send(live.topics.news, [{"id": 1, "title": "Story", "topic": "tech"}, {"id": 2, "topic": "tech"}])
    worker = live.start_worker()
    live.wait_for(lambda: "title is required" in "".join(live.redis.hvals(f"{live.prefix}:workers")))
    live.wait_for(lambda: live.redis.hexists(f"{live.prefix}:stats", "clock"))

    report = json.loads(newspop("status", "--json", *place).stdout)
    [heartbeat] = report["workers"].values()
    assert (report["state"], report["counts"]["rejected"], report["items"]["predicted"]) == ("working", 1, 1)
    assert list(heartbeat["lag"].values()) == [0] * 8
    assert "no feedback has come" in newspop("status", *place).stdout

    other = live.start_worker("--freeze")
    live.wait_for(lambda: live.redis.hlen(f"{live.prefix}:workers") == 2)
    assert json.loads(newspop("status", "--json", *place).stdout)["warnings"] == [
        "the workers disagree on --freeze: off against on",
    ]

    other.terminate()
    other.wait(30)
    worker.terminate()
    worker.wait(30)
    assert "dead" in newspop("status", *place, status=1).stderr
