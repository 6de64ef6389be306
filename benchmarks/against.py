"""The worker beside that of another commit, in turns.

python -m benchmarks.against COMMIT HISTORY.csv.gz
"""

import argparse
from collections import defaultdict
from contextlib import chdir
from pathlib import Path

from benchmarks import traffic
from benchmarks.rig import open_rig
from benchmarks.tables import median_rate, spread, table
from benchmarks.throughput import drain_by_workers
from tests.released import environment_of


def one_round(stage, env):
    with chdir(stage.log.parent):
        stage.processes.append(stage.start_worker("--model", stage.rig.model, env=env))
    stage.warm_up_workers()
    news = list(stage.news(stage.rig.size(100_000)))
    yield "News", drain_by_workers(stage, stage.topics.news, news)
    live, size = news[: stage.rig.size(10_000)], stage.rig.size(40_000)
    yield "Increments by URL", drain_by_workers(stage, stage.topics.feedback, traffic.increments(live, size, "url"))
    yield "Totals by id", drain_by_workers(stage, stage.topics.feedback, traffic.totals(live, size))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit")
    parser.add_argument("history", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    given = parser.parse_args()
    ours, theirs = defaultdict(list), defaultdict(list)
    with open_rig(given.history.resolve(), [], 1, given.rounds) as rig:
        other = environment_of(given.commit, rig.folder / "other")
        for _ in range(given.rounds):
            for results, env in ((theirs, other), (ours, None)):
                with rig.stage() as stage:
                    for name, run in one_round(stage, env):
                        results[name].append(run)
    rows = [
        (
            name,
            *(spread(run.rate for run in runs[name]) for runs in (theirs, ours)),
            f"{median_rate(ours[name]) / median_rate(theirs[name]):.2f}x",
            *(spread((run.cpu_micros for run in runs[name]), 1) for runs in (theirs, ours)),
        )
        for name in ours
    ]
    headers = ["Backlog", f"{given.commit}, events/s", "Ours, events/s", "Ratio", "Its CPU, µs", "Our CPU, µs"]
    print(table("Each worker drains the same backlogs.", given.rounds, headers, rows))


if __name__ == "__main__":
    main()
