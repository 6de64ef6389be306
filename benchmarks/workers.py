"""How a backlog divides over several workers."""

import json
import os
from collections import defaultdict
from statistics import median

from benchmarks import traffic
from benchmarks.stage import check
from benchmarks.tables import spread, table
from benchmarks.throughput import drain_by_workers
from newspop_stream.kafka.client.topics import PARTITIONS

NUMBERS = (1, 2, 4)
KINDS = ("News", "Unkeyed increments")


def assignment(stage):
    """Each worker's partitions, by its heartbeat, or None until every partition has exactly one reader."""
    beats = stage.redis.hgetall(f"{stage.prefix}:workers")
    by_pid = {int(name.rpartition(":")[2]): set(json.loads(beat)["lag"]) for name, beat in beats.items()}
    shares = [by_pid.get(process.pid, set()) for process in stage.processes]
    return shares if all(shares) and sum(map(len, shares)) == len(set().union(*shares)) == 2 * PARTITIONS else None


def divided(stage, topic, messages, keyed=True):
    """The run, and each worker's events and CPU seconds, the busiest first."""
    shares, before = stage.wait_for(lambda: assignment(stage)), stage.sent.copy()
    run = drain_by_workers(stage, topic, messages, keyed)
    check("the workers' partitions", assignment(stage), shares)
    sent = stage.sent - before
    events = [sum(sent[topic, part] for part in range(PARTITIONS) if f"{topic}:{part}" in share) for share in shares]
    check("the workers' events", sum(events), run.events)
    return run, sorted(zip(events, run.cpu_seconds, strict=True), key=lambda share: -share[1])


def one_round(stage, number, live, size):
    for _ in range(number):
        stage.add_worker()
    stage.wait_for(lambda: assignment(stage), seconds=300)
    stage.warm_up_workers()
    news = list(stage.news(size))
    yield divided(stage, stage.topics.news, news)
    readings = traffic.increments(news[:live], size)
    feedback = divided(stage, stage.topics.feedback, readings, keyed=False)
    stage.check_counts(traffic.counts_after(news, readings))
    yield feedback


def row(kind, number, results):
    runs, shares = zip(*results, strict=True)
    by_rank = list(zip(*shares, strict=True))
    return (
        kind,
        number,
        spread(run.rate for run in runs),
        " + ".join(f"{median(events for events, _ in own):,.0f}" for own in by_rank),
        " + ".join(f"{median(seconds for _, seconds in own):.2f}" for own in by_rank),
        spread((run.cpu_micros for run in runs), 1),
        spread((run.redis_micros for run in runs), 1),
    )


def measure(rig):
    live, size, results = rig.size(10_000), rig.size(40_000, least=2000), defaultdict(list)
    for _ in range(rig.long_rounds):
        for number in NUMBERS:
            with rig.stage() as stage:
                for kind, result in zip(KINDS, one_round(stage, number, live, size), strict=True):
                    results[kind, number].append(result)
    return table(
        f"A backlog of {size:,} on {PARTITIONS} partitions is released once the group is stable. The increments are "
        f"for {live:,} items, so workers meet on them. All share {os.cpu_count()} cores with Kafka and Redis.",
        rig.long_rounds,
        [
            *("Backlog", "Workers", "Events/s", "Events of each", "CPU seconds of each"),
            *("Workers' CPU, µs/event", "Redis CPU, µs/event"),
        ],
        [row(kind, number, results[kind, number]) for kind in KINDS for number in NUMBERS],
    )
