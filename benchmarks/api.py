"""Time the HTTP API from another process, on each store, with the scores still and with them changing."""

import asyncio
import http.client
import json
import multiprocessing
import random
import subprocess
import tempfile
import time
from contextlib import AsyncExitStack, ExitStack, contextmanager, suppress
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median, quantiles

import click

from benchmarks import traffic
from newspop.api.backend import Backend
from newspop.api.server import serve_http
from newspop.api.settings import Web
from newspop.files.row_events import Line
from newspop.live.shutdown import run_until_signalled
from newspop.monitoring.status import Status
from newspop.tasks import together
from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.learning.model_files import open_scorer
from newspop_stream.learning.registry import seed
from newspop_stream.messages.schema import DECODERS
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import OffsetUpdate
from newspop_stream.stores.redis.store import open_redis
from newspop_stream.times import HOUR, format_time, wall_time
from tests.servers import free_port, newspop_command, redis_server, running, wait_for

TOPICS = 10
READINGS_PER_SECOND = 1000
TICK_SECONDS = 0.05


async def apply(engine, kind, messages):
    now, offset = wall_time(), (await engine.store.progress()).offsets.get("input")
    events = [DECODERS[kind](None, json.dumps(message).encode(), now, Line("input", 0)) for message in messages]
    await engine.apply(Batch(events, [OffsetUpdate("input", offset, (offset or 0) + len(events), now)], ["input"]))


async def keep_changing(engine, items, changing):
    """Half of the readings go to a few leaders, so that the first page changes all the time."""
    rng, totals = random.Random(0), count(1000)
    for due in count(time.monotonic(), TICK_SECONDS):
        await asyncio.sleep(max(due - time.monotonic(), 0))
        if changing.is_set():
            ids = [rng.randrange(rng.choice([200, items])) for _ in range(int(READINGS_PER_SECOND * TICK_SECONDS))]
            await apply(engine, "feedback", [{"id": number, "count": next(totals)} for number in ids])


async def run_engine(history, model, items, redis, port, filled, changing):
    """With no Redis it serves too, as `newspop run` does."""
    async with AsyncExitStack() as stack:
        store = await stack.enter_async_context(open_redis(redis, "newspop")) if redis else MemoryStore()
        if redis:
            await store.claim("workers", Rules())
        await seed(store, model.read_bytes(), wall_time())
        engine, rng = Engine(store, Rules(), open_scorer(model.read_bytes(), "the model", None)), random.Random(0)
        news = traffic.news(traffic.read_history(history), items)
        while batch := list(islice(news, 5000)):
            for message in batch:
                message["topic"] = f"topic{rng.randrange(TOPICS)}"
                message["published_at"] = format_time(wall_time() - rng.randrange(40 * HOUR))
            await apply(engine, "news", batch)
        filled.set()
        serving = [] if redis else [serve_http(Backend(store, partial(Status.read, store)), Web(("127.0.0.1", port)))]
        await together(keep_changing(engine, items, changing), *serving)


def engine_process(*arguments):
    run_until_signalled(run_engine(*arguments))


@contextmanager
def served(history, model, items, redis):
    """Gives a connection, and the switch for the readings."""
    processes, port = multiprocessing.get_context("spawn"), free_port()
    filled, changing = processes.Event(), processes.Event()
    engine = processes.Process(target=engine_process, args=(history, model, items, redis, port, filled, changing))
    connection = http.client.HTTPConnection("127.0.0.1", port)

    def connects():
        with suppress(ConnectionError):
            connection.connect()
            return True

    with ExitStack() as stack:
        engine.start()
        stack.callback(engine.join)
        stack.callback(engine.terminate)
        wait_for(lambda: filled.is_set() or not engine.is_alive(), 600)
        if redis:
            stack.enter_context(
                running(newspop_command("serve", "--redis", redis, "--listen", port), model.parent / "log")
            )
        wait_for(connects)
        yield connection, changing


def milliseconds(connection, path, body=None):
    began = time.perf_counter()
    connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
    reply = connection.getresponse()
    content = reply.read()
    took = 1000 * (time.perf_counter() - began)
    answer = json.loads(content)
    assert reply.status == 200, answer
    assert len(answer["items" if body else "entries"]) == (100 if body else 10)
    return took


def cases(rows, items):
    """Each makes a request. An age that filters nothing, but is new, defeats the cache."""
    rng, unique = random.Random(0), count(100)

    def rerank(known):
        live = [{"id": rng.randrange(items)} for _ in range(known)]
        new = [{name: row[name] for name in ("title", "headline", "source")} for row in rng.sample(rows, 100 - known)]
        return "/api/rerank", json.dumps({"items": live + new, "topic": "topic0"}).encode()

    return {
        "Top 10 of a topic": lambda: ("/api/board?topic=topic0",),
        "Top 10 of a topic, never cached": lambda: (f"/api/board?topic=topic0&max_age={next(unique)}h",),
        f"Top 10 of all {TOPICS} topics, never cached": lambda: (f"/api/board?max_age={next(unique)}h",),
        "Rerank 100 live items": partial(rerank, 100),
        "Rerank 50 live and 50 new items": partial(rerank, 50),
        "Rerank 100 new items": partial(rerank, 0),
    }


@click.command()
@click.argument("history", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--items", default=100_000, show_default=True, help="How many items are live.")
@click.option("--seconds", default=5.0, show_default=True, help="How long each case is timed for.")
def main(history, items, seconds):
    """Rank HISTORY's texts with a model trained on it, and time one client's requests, one after another."""
    requests = cases(traffic.read_history(history), items)

    def timed(connection, request):
        milliseconds(connection, *request())
        times, end = [], time.monotonic() + seconds
        while time.monotonic() < end or len(times) < 100:
            times.append(milliseconds(connection, *request()))
        return f"{median(times):.2f} ({quantiles(times, n=100)[98]:.1f})"

    with tempfile.TemporaryDirectory() as scratch, redis_server(Path(scratch)) as redis:
        model = Path(scratch) / "model"
        subprocess.run(newspop_command("train", history, "--out", model), check=True)
        print(f"| Store | Request | Median ms (99th percentile) | With {READINGS_PER_SECOND:,} readings/s |")
        print("|---|---|---|---|")
        for store, url in (("Redis", redis), ("Memory", None)):
            with served(history, model, items, url) as (connection, changing):
                still = {name: timed(connection, request) for name, request in requests.items()}
                changing.set()
                for name, request in requests.items():
                    print(f"| {store} | {name} | {still[name]} | {timed(connection, request)} |", flush=True)


if __name__ == "__main__":
    main()
