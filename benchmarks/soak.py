"""Months of synthetic traffic through a real worker, whose wall time is moved on six hours at a time."""

import asyncio
import json
import random
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import click
import psutil

from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.producer import open_producer
from newspop_stream.rules.settings import Rules
from newspop_stream.rules.targets import TOMBSTONE_LIFE
from newspop_stream.times import DAY, HOUR, wall_time
from tests.deployment import Deployment
from tests.servers import kafka_server, redis_server
from tests.shifted_clock import ShiftedClock

STEP = 6 * HOUR
STEPS_PER_DAY = DAY // STEP
BOOKKEEPING = {"meta", "offsets", "times", "last-records", "stats", "examples", "models", "outbox", "workers"}


class Traffic:
    """No source, topic or platform lasts longer than a few days, so whatever is kept for one would pile up."""

    def __init__(self, items_per_step):
        self._items_per_step = items_per_step
        self._rng = random.Random(0)
        self._planned = defaultdict(list)

    def messages(self, step):
        """Kinds and messages."""
        for number in range(self._items_per_step):
            self._plan_item(step, f"{step}-{number}")
        return self._planned.pop(step, [])

    def _plan_item(self, step, item_id):
        rng, day = self._rng, step // STEPS_PER_DAY

        def plan(steps_later, kind, **message):
            self._planned[step + steps_later].append((kind, message))

        def story():
            title = " ".join(f"word{day * 20 + rng.randrange(500)}" for _ in range(8))
            return {"id": item_id, "title": title, "topic": f"topic-{day + rng.randrange(5)}"}

        url = f"https://source-{day * 10 + rng.randrange(50)}.example/{item_id}"
        plan(0, "news", **story(), url=url)
        target = {"id": item_id} if rng.random() < 0.7 else {"url": url}
        appeal = rng.lognormvariate(3, 1)
        for age in (1, 3, 5, 8):
            plan(age, "feedback", **target, count=round(appeal * age), platform=f"shares-{day // 3}")
        plan(2, "feedback", **target, delta=round(appeal), platform="clicks")
        if rng.random() < 0.1:
            plan(rng.randrange(1, 16), "news", **story(), url=f"{url}-edited")
        if rng.random() < 0.05:
            plan(rng.randrange(1, 8), "news", **target, deleted=True)
        if rng.random() < 0.1:
            plan(0, "feedback", **{name: f"{value}-orphan" for name, value in target.items()}, count=1)
        if rng.random() < 0.01:
            plan(0, "feedback", id=item_id, count="many")


async def send(live, messages, now):
    async with open_producer(Cluster(live.kafka.address)) as producer:
        sending = [
            await producer.send(getattr(live.topics, kind), json.dumps(message).encode(), timestamp_ms=now)
            for kind, message in messages
        ]
        await asyncio.gather(*sending)


def has_caught_up(live, sent, now):
    return (
        sum(map(live.stat, ("news", "feedback", "rejected"))) >= sent
        and int(live.redis.hget(f"{live.prefix}:meta", "clock") or 0) > now
        and not live.redis.zcount(f"{live.prefix}:due", "-inf", now)
        and not live.unsent()
    )


def keys(live):
    return Counter(key.split(":")[1] for key in live.redis.scan_iter(count=10_000))


def report(day, live, worker):
    kinds = keys(live)
    megabytes = psutil.Process(worker.pid).memory_info().rss / 1e6, live.redis.info("memory")["used_memory"] / 1e6
    sizes = kinds.total(), kinds["item"], kinds["id"] + kinds["url"], live.redis.xlen(f"{live.prefix}:examples")
    print(f"| {day} |", *(f"{size:,.0f} |" for size in (*megabytes, *sizes)), flush=True)


@click.command()
@click.option("--days", default=70, show_default=True, help="Days of traffic. Silence follows, until all has expired.")
@click.option("--items", default=2000, show_default=True, help="New items a day.")
@click.option("--freeze", is_flag=True, help="Turn learning off.")
def main(days, items, freeze):
    """Print the worker's and Redis's memory by simulated day, and fail if a key is left behind."""
    traffic, sent = Traffic(items // STEPS_PER_DAY), 0
    last_day = days + (Rules().window + TOMBSTONE_LIFE) // DAY + 1
    start = wall_time() - last_day * DAY
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        clock = ShiftedClock(folder / "clock", really_passes=True)
        clock.set(start)
        with (
            kafka_server(folder, lambda *ports: "log.retention.ms=-1") as kafka,
            redis_server(folder) as redis,
            Deployment(kafka, redis, "soak", folder) as live,
        ):
            worker = live.start_worker_at(clock, *["--freeze"] * freeze)
            print("| Day | Worker, MB | Redis, MB | Keys | Items | Ids and URLs | Examples |\n" + "|---" * 7 + "|")
            busy = range(days * STEPS_PER_DAY)
            for step in (*busy, *range(len(busy) + STEPS_PER_DAY - 1, last_day * STEPS_PER_DAY, STEPS_PER_DAY)):
                clock.set(now := start + step * STEP)
                messages = traffic.messages(step) if step in busy else []
                asyncio.run(send(live, messages, now))
                sent += len(messages)
                live.wait_for(lambda sent=sent, now=now: has_caught_up(live, sent, now), seconds=300)
                if (step + 1) % STEPS_PER_DAY == 0:
                    report((step + 1) // STEPS_PER_DAY, live, worker)
            left = keys(live).keys()
            print(f"{sent:,} messages; model version {live.stat('model:version')}; left: {', '.join(sorted(left))}")
            if strays := left - BOOKKEEPING:
                raise click.ClickException(f"keys are left behind: {', '.join(sorted(strays))}")


if __name__ == "__main__":
    main()
