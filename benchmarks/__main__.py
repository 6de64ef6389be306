import asyncio
import subprocess
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles

import click

from benchmarks import measures, traffic
from newspop.terminal import FileOptions
from newspop.training import read_examples
from newspop_stream.rules.settings import Rules
from tests.deployment import Deployment
from tests.servers import kafka_server, newspop_command, redis_server

WORKER = "newspop worker"
WORKER_FITTING = "newspop worker, while a model is fitted"


@contextmanager
def stopped_after(worker):
    yield worker
    worker.terminate()
    worker.wait()


def spread(values):
    return f"{median(values):,.0f} ({min(values):,.0f} to {max(values):,.0f})"


@click.command()
@click.argument("history", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--items", default=200_000, show_default=True, help="The size of the backlog.")
@click.option("--rounds", default=3, show_default=True, help="How often each scorer drains it, in turns.")
@click.option("--peers/--no-peers", default=True, help="Whether the other scorers run.")
def main(history, items, rounds, peers):
    """Drain one backlog of HISTORY's texts with each scorer, on a Kafka and a Redis of our own."""
    rows, examples = traffic.read_history(history), read_examples([history], Rules(), FileOptions())
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        model = ("--model", folder / "model")
        subprocess.run(newspop_command("train", history, "--out", model[1]), check=True)
        with (
            kafka_server(folder) as kafka,
            redis_server(folder) as redis,
            Deployment(kafka, redis, "bench", folder) as live,
        ):
            traffic.fill(kafka, live.topics.news, traffic.news(rows, items))
            results = defaultdict(list)
            for _ in range(rounds):
                for name in measures.PEERS if peers else ():
                    live.redis.flushall()
                    results[name].append(measures.peer_news(live, name, history, items))
                for name, queued in ((WORKER_FITTING, examples), (WORKER, [])):
                    live.redis.flushall()
                    asyncio.run(traffic.queue_for_learning(live, queued))
                    with stopped_after(live.start_worker(*model)) as worker:
                        results[name].append(measures.worker_news(live, worker, items))
            report_news(results)
            print(f"Redis memory per item: {live.redis.info('memory')['used_memory'] / items:,.0f} bytes")

            traffic.fill(kafka, live.topics.feedback, traffic.totals(items, items))
            with stopped_after(live.start_worker(*model)) as worker:
                print(f"Feedback: {measures.worker_feedback(live, worker, items)[0]:,.0f} totals/s")
                delays = asyncio.run(measures.latencies(live, traffic.news(rows, 20_000, first=items), 1000))
            print(
                f"Publish to board at 1,000 events/s: median {median(delays):.1f} ms, "
                f"99th percentile {quantiles(delays, n=100)[98]:.1f} ms"
            )


def report_news(results):
    ours = median(rate for rate, _ in results[WORKER])
    print("| Scorer | News/s, median (range) | The worker's lead | Peak memory, MB |\n|---|---|---|---|")
    for name, runs in results.items():
        rates, memories = zip(*runs, strict=True)
        print(f"| {name} | {spread(rates)} | {ours / median(rates):.1f}x | {max(memories):.0f} |")


if __name__ == "__main__":
    main()
