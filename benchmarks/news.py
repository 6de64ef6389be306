"""News from Kafka to Redis: the peers, the worker and the limits."""

from collections import defaultdict
from functools import partial

from benchmarks import redis_alone, traffic
from benchmarks.fitting import Fitting
from benchmarks.stage import FAUST_ARGUMENTS, WARM_UP, check
from benchmarks.tables import median_rate, spread, table
from benchmarks.throughput import drain_by_peer, drain_by_workers
from newspop_stream.stores.keys import BOARDS

WORKER = "newspop worker"


def _drain(stage, size, command, progress):
    stage.add_peer(stage.topics.news, *command)
    stage.send(stage.topics.news, stage.news(WARM_UP))
    stage.wait_until(progress, WARM_UP)
    return drain_by_peer(stage, stage.topics.news, stage.news(size), progress)


def peer(stage, size, command):
    run = _drain(stage, size, command, stage.ranked)
    [(_, least)], [(_, most)] = (stage.redis.zrange(stage.board, end, end, withscores=True) for end in (0, -1))
    if least == most:
        raise RuntimeError(f"{command[0]} gave every item the same score")
    return run


def quix_with_our_model(stage, size):
    run = peer(stage, size, ["quix_tuned", "newspop"])
    for board in BOARDS:
        check(f"items on {board}", stage.redis.zcard(f"{stage.prefix}:{board}:{traffic.TOPIC}"), stage.sent.total())
    check("documents", stage.redis.dbsize() - len(BOARDS), stage.sent.total())
    return run


def bare_consumer(stage, size):
    return _drain(stage, size, ["bare_consumer"], lambda: int(stage.redis.get(f"{stage.prefix}:read") or 0))


def worker(stage, size):
    stage.add_worker()
    stage.warm_up_workers()
    return drain_by_workers(stage, stage.topics.news, stage.news(size))


def worker_while_fitting(stage, size):
    stage.add_worker()
    stage.warm_up_workers()
    fitting = Fitting(stage)
    run = drain_by_workers(stage, stage.topics.news, stage.news(size), before_release=fitting.begin_and_pass_imports)
    if fitting.is_done():
        raise RuntimeError("the model was fitted before the backlog was drained: lower --scale")
    fitting.wait_until_done()
    return run


def _scorers(rig):
    """By name: the work per event, the size of the backlog, and how to run it."""
    whole, stretch = rig.size(100_000, least=3000), rig.size(10_000, least=3000)
    per_event = "pydantic, a river linear model on words, one `ZADD`"
    return {
        "Faust, idiomatic": (per_event, stretch, partial(peer, command=["faust_scorer", *FAUST_ARGUMENTS])),
        "Quix Streams, per event": (per_event, stretch, partial(peer, command=["quix_scorer"])),
        "Quix Streams, tuned, linear model": (
            "in batches: msgspec, `HashingVectorizer` and a linear model, a pipelined `ZADD`",
            whole,
            partial(peer, command=["quix_tuned", "linear"]),
        ),
        "Quix Streams, tuned, our model": (
            "in batches: msgspec, the trained model with its interval and next hour's gain, and pipelined writes of "
            "the item's JSON and three boards; no read, no rules, no output topic, at least once",
            whole,
            quix_with_our_model,
        ),
        WORKER: (
            "validation, the trained model with its interval and next hour's gain, a read, all the rules, the item's "
            "JSON, three boards, the URL and due indexes, exactly-once offsets, a message on the scores topic",
            whole,
            worker,
        ),
        f"{WORKER}, while a model is fitted": (
            f"the same, while the learner fits {Fitting.size(rig):,} settled items",
            whole,
            worker_while_fitting,
        ),
        "Limit: a bare aiokafka consumer": ("fetches and counts", whole, bare_consumer),
        "Limit: Redis alone": ("the worker's commit script, on plans prepared beforehand", whole, redis_alone.run),
    }


def measure(rig):
    scorers, results = _scorers(rig), defaultdict(list)
    for _ in range(rig.rounds):
        for name, (_, size, run) in scorers.items():
            with rig.stage() as stage:
                results[name].append(run(stage, size))
    rows = [
        (
            name,
            scorers[name][0],
            f"{scorers[name][1]:,}",
            spread(run.rate for run in runs),
            f"{median_rate(results[WORKER]) / median_rate(runs):.2f}x",
            spread((run.cpu_micros for run in runs), 1) if runs[0].cpu_seconds else "",
            spread((run.redis_micros for run in runs), 1),
            spread(run.peak_mb for run in runs) if runs[0].cpu_seconds else "",
        )
        for name, runs in results.items()
    ]
    return table(
        "Each scorer is started and warmed up, in turns, and timed from the release of a backlog to its last result. "
        "The learner's process is in neither the worker's CPU time nor its memory.",
        rig.rounds,
        [
            *("Scorer", "Work per event", "Backlog", "Events/s", "The worker's rate to this"),
            *("Its CPU, µs/event", "Redis CPU, µs/event", "Peak memory, MB"),
        ],
        rows,
    )
