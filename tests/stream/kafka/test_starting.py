"""A worker that starts before its servers, among others that differ, or with a wrong clock."""

import json
import signal
import time
from contextlib import ExitStack
from unittest.mock import AsyncMock, Mock

import pytest

from newspop_stream.kafka.client.topics import _default_replication
from newspop_stream.times import DAY, HOUR, MINUTE, wall_time
from tests import servers
from tests.deployment import Deployment
from tests.shifted_clock import ShiftedClock


def news(item_id, **fields):
    return {"id": item_id, "title": f"Story {item_id}", "topic": "tech", **fields}


def meta(live, name):
    return live.redis.hget(f"{live.prefix}:meta", name)


def beats(live):
    return [json.loads(beat) for beat in live.redis.hvals(f"{live.prefix}:workers")]


def send_and_wait(live, *messages, **record):
    goal = live.stat("news") + len(messages)
    live.kafka.send(live.topics.news, messages, **record)
    live.wait_for(lambda: live.stat("news") == goal)


def test_a_worker_that_starts_before_its_servers_says_so_and_waits(prefix, tmp_path):
    kafka_port, redis_port, log = servers.free_port(), servers.free_port(), tmp_path / "early.log"
    where = "--kafka", f"127.0.0.1:{kafka_port}", "--redis", f"redis://127.0.0.1:{redis_port}", "--prefix", prefix
    with servers.running(servers.newspop_command("worker", *where), log), ExitStack() as stack:
        servers.wait_for(lambda: "cannot use Redis" in log.read_text())
        url = stack.enter_context(servers.redis_server(tmp_path, port=redis_port))
        servers.wait_for(lambda: "cannot use Kafka" in log.read_text())
        kafka = stack.enter_context(servers.kafka_server(tmp_path, port=kafka_port))
        send_and_wait(stack.enter_context(Deployment(kafka, url, prefix, tmp_path)), news("a"))
    assert "Traceback" not in log.read_text()


def test_a_worker_that_would_count_differently_joins_only_once_the_others_are_gone(live, newspop, released):
    old = live.start_worker(env=released)
    live.wait_for(lambda: beats(live))
    assert "is of an earlier release" in newspop("worker", *live.options, status=1).stderr
    assert meta(live, "format") == "1"
    old.kill()

    first = live.start_worker("--weight", "likes=2")
    live.wait_for(lambda: any("same-site" in beat["settings"] for beat in beats(live)))
    for differing, cause in (([], "--weight likes=2, not none"), (["--weight=likes=2", "--keep-param=x"], "not x")):
        assert cause in newspop("worker", *live.options, *differing, status=1).stderr

    first.send_signal(signal.SIGSTOP)
    live.start_worker("--weight", "likes=3")
    live.wait_for(lambda: "likes=3" in meta(live, "settings"))
    first.send_signal(signal.SIGCONT)
    assert first.wait(60) == 1
    send_and_wait(live, news("a"))
    live.kafka.send(live.topics.feedback, [{"id": "a", "delta": 1, "platform": "likes"}] * 8)
    live.wait_for(lambda: live.item("a")["count"] == 24)


@pytest.mark.parametrize("at_start", [False, True])
def test_a_wall_clock_that_is_wrong_for_a_while_changes_nothing(live, tmp_path, at_start):
    clock, published = ShiftedClock(tmp_path / "clock"), {}
    clock.set(wall_time() + 4 * DAY * at_start)
    live.start_worker_at(clock)
    for name, error in (("first", 4 * DAY * at_start), ("ahead", 4 * DAY), ("behind", -4 * DAY), ("after", 0)):
        clock.set(wall_time() + error)
        published[name] = wall_time() - MINUTE
        send_and_wait(live, news(name, published_at=published[name]))
        live.wait_for(lambda error=error: [bool(beat["warnings"]) for beat in beats(live)] == [bool(error)])
        time.sleep(1)
    assert {name: item["published"] for name, item in live.items().items()} == published
    live.wait_for(lambda: 0 <= wall_time() - int(meta(live, "clock") or 0) < 5000)


def test_rebuild_is_the_way_back_from_a_stored_clock_that_is_ahead(live, newspop, released, tmp_path):
    (tmp_path / "history.csv").write_text("id,title,topic,published_at,count\n1,Story,tech,2021-01-01,100\n")
    newspop("train", "history.csv", "--out", "model")
    clock = ShiftedClock(tmp_path / "clock")
    with servers.running(clock.command("worker", *live.options, "--model", "model"), live.log, released):
        send_and_wait(live, news("before"))
        clock.set(wall_time() + 4 * DAY)
        live.wait_for(lambda: not live.item("before"))

    live.kafka.send(live.topics.news, [news("meanwhile")])
    worker = live.start_worker()
    live.wait_for(lambda: any("ahead of the present" in (beat.get("pause") or "") for beat in beats(live)))
    rebuild = "rebuild", "--redis", live.redis_url, "--prefix", live.prefix, "--yes"
    assert "stop the workers" in newspop(*rebuild, status=1).stderr
    worker.terminate()
    assert worker.wait(60) == 0
    newspop(*rebuild)
    live.start_worker()
    live.wait_for(lambda: live.items().keys() == {"before", "meanwhile"})
    assert live.item("meanwhile")["predicted"] == pytest.approx(100)
    assert meta(live, "lost_at") is None


def test_record_times_that_are_wrong_are_counted_and_do_not_move_the_start_of_listening(live):
    began = wall_time()
    live.kafka.send(live.topics.news, [news("slow", published_at=began)], timestamp_ms=began - 5 * HOUR)
    live.kafka.send(live.topics.news, [news("seconds")], timestamp_ms=began // 1000)
    live.start_worker()
    live.wait_for(lambda: live.stat("news") == 2 and int(meta(live, "clock") or 0) > began)
    # The worker looks up the partitions' times only now and then.
    looked_up_by = wall_time() + 2000
    live.wait_for(lambda: int(meta(live, "clock")) > looked_up_by)
    send_and_wait(live, news("undated"), timestamp_ms=began - 5 * HOUR)
    send_and_wait(live, news("sound", published_at=began), news("embargoed", published_at=began + DAY))
    assert live.stat("misdated") == 3
    assert live.redis.hget(f"{live.prefix}:stats", "misdated_topic") == live.topics.news
    assert live.item("seconds")["published"] == began // 1000 * 1000
    assert int(meta(live, "since")) >= began - 1000


def test_a_redis_that_was_emptied_between_runs_is_noticed(live):
    worker = live.start_worker()
    send_and_wait(live, news("a"))
    live.wait_for(lambda: live.kafka.group_lag() == 0)
    assert meta(live, "lost_at") is None
    worker.terminate()
    worker.wait(60)
    live.redis.flushall()
    live.start_worker()
    live.wait_for(lambda: live.item("a"))
    assert meta(live, "lost_at")


@pytest.mark.parametrize(
    ("code", "entries", "replicas"),
    [
        (0, [("default.replication.factor", "2")], 2),
        (0, [], 3),
        (0, [("default.replication.factor", None)], 3),
        (31, [], 3),
    ],
    ids=["shown", "left out", "hidden", "forbidden"],
)
def test_a_broker_that_hides_its_default_replication_gets_three_replicas(run, code, entries, replicas):
    admin = Mock(describe_cluster=AsyncMock(return_value={"brokers": [{"node_id": n} for n in range(6)]}))
    admin.describe_configs = AsyncMock(return_value=[Mock(resources=[(code, None, 4, "0", entries)])])
    assert run(_default_replication(admin)) == replicas
