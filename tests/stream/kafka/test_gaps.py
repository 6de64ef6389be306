"""Input that Kafka no longer has, or has damaged, is reported once, and the rest is counted once."""

import signal
import struct
import time

import pytest

from tests import servers
from tests.deployment import Deployment


@pytest.fixture
def live(broker, prefix, tmp_path):
    with servers.redis_server(tmp_path) as url, Deployment(broker.address, url, prefix, tmp_path) as deployment:
        deployment.kafka.send(deployment.topics.news, [{"id": "a", "title": "Story", "topic": "tech"}])
        yield deployment


def send(live, size, delta=1, partition=0, **fields):
    live.kafka.send(live.topics.feedback, [{"id": "a", "delta": delta, **fields}] * size, partition=partition)


def assert_counts(live, count, offsets_lost=0, partitions_recreated=0):
    live.wait_for(lambda: (live.item("a").get("count") or 0) >= count and live.kafka.group_lag() == 0)
    found = live.item("a")["count"], live.stat("offsets_lost"), live.stat("partitions_recreated")
    assert found == (count, offsets_lost, partitions_recreated)
    gap_at = live.redis.hget(f"{live.prefix}:stats", "input_gap_at")
    assert gap_at.endswith("Z") if offsets_lost or partitions_recreated else gap_at is None
    lost_hours = [member for member in live.redis.zrange(f"{live.prefix}:heard", 0, -1) if member.endswith(" 0 ")]
    assert bool(lost_hours) == bool(gap_at)


def stop(worker):
    worker.terminate()
    assert worker.wait(30) == 0


def segment(broker, live):
    """The file of the feedback's first partition, and where each of its batches begins."""
    [path] = (broker.folder / "log" / f"{live.topics.feedback}-0").glob("*.log")
    data, starts = path.read_bytes(), [0]
    while starts[-1] < len(data):
        starts.append(starts[-1] + 12 + struct.unpack_from(">i", data, starts[-1] + 8)[0])
    return path, {struct.unpack_from(">q", data, start)[0]: start for start in starts[:-1]}


def test_offsets_lost_to_retention_under_a_running_worker_and_between_runs(live):
    send(live, 10)
    worker = live.start_worker()
    assert_counts(live, 10)

    # While Redis refuses writes the worker fetches only so much, and the rest of the backlog is deleted.
    live.redis.config_set("min-replicas-to-write", 1)
    send(live, 30, padding="x" * 600_000)
    live.kafka.delete_before(live.topics.feedback, 0, 35)
    live.redis.config_set("min-replicas-to-write", 0)
    live.wait_for(lambda: live.stat("offsets_lost") + live.stat("feedback") == 40)
    lost = live.stat("offsets_lost")
    assert lost > 0
    assert_counts(live, 40 - lost, lost)

    stop(worker)
    send(live, 30)
    live.kafka.delete_before(live.topics.feedback, 0, 60)
    live.start_worker()
    assert_counts(live, 50 - lost, lost + 20)
    assert "Kafka deleted offsets 40 to 59" in live.log.read_text()


def test_a_topic_that_is_recreated_longer_or_empty_is_counted_once(live):
    send(live, 20)
    worker = live.start_worker()
    assert_counts(live, 20)

    worker.send_signal(signal.SIGSTOP)
    live.kafka.recreate(live.topics.feedback)
    send(live, 30)
    time.sleep(3)  # Long enough to be noticed, and too short for a rebalance.
    worker.send_signal(signal.SIGCONT)
    assert_counts(live, 50, partitions_recreated=1)

    live.kafka.recreate(live.topics.feedback)
    live.wait_for(lambda: live.stat("partitions_recreated") > 1)
    assert_counts(live, 50, partitions_recreated=2)
    stop(worker)
    send(live, 40)
    live.start_worker()
    assert_counts(live, 90, partitions_recreated=2)


def test_a_corrupt_batch_is_skipped_and_its_neighbours_are_not(live, broker):
    for size, delta in ((7, 1), (100, 1000), (5, 1)):
        send(live, size, delta)
    send(live, 3, partition=1)
    path, starts = segment(broker, live)
    with path.open("r+b") as file:
        for offset in (offset for offset in starts if 7 <= offset < 107):
            file.seek(starts[offset] + 70)
            file.write(b"\xff\xff")
    live.start_worker()
    assert_counts(live, 15, offsets_lost=100)
    assert "offsets 7 to 106 are corrupt" in live.log.read_text()


def test_a_partition_that_loses_its_end_in_a_crash_is_not_counted_again(live, broker):
    send(live, 10)
    send(live, 5)
    worker = live.start_worker()
    assert_counts(live, 15)
    worker.send_signal(signal.SIGSTOP)
    broker.kill()
    path, starts = segment(broker, live)
    path.write_bytes(path.read_bytes()[: starts[10]])
    broker.start()
    send(live, 8, delta=100)
    worker.send_signal(signal.SIGCONT)
    assert_counts(live, 815, partitions_recreated=1)
