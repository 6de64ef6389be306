"""How fast `--bluesky` drains a backlog of synthetic events from a local Jetstream, which shares the machine."""

import logging
import multiprocessing
import random
import tempfile
import time
from contextlib import asynccontextmanager, closing, nullcontext
from pathlib import Path
from statistics import median

import click
import uvloop

from newspop.live.embedded.driver import open_embedded
from newspop.sinks.kafka import KafkaSink
from newspop.sinks.protocol import Checkpoint
from newspop.sinks.recording import Recording
from newspop.sources.bluesky.counting import PLATFORM
from newspop.sources.bluesky.jetstream import Jetstream
from newspop.sources.bluesky.sites import Followed
from newspop.sources.bluesky.source import Bluesky
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.client.topics import create_missing
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.settings import Settings
from tests.servers import kafka_server
from tests.services.jetstream import LocalJetstream, card, facet, now_us, post, repost

SPACING_US = 10_000
WORDS = ["the", "council", "says", "rates", "will", "rise", "après", "réunion", "ニュース", "today", "again", "🦋"]


def synthetic_post(rng, time_us):
    """A fifth share a link, with a card; others reply, or hold a picture. Returns whether this one shares."""
    record = {"text": " ".join(rng.choices(WORDS, k=rng.randint(3, 45)))}
    blob = {"$type": "blob", "ref": {"$link": "bafkrei" + "a" * 52}, "mimeType": "image/jpeg", "size": 345_678}
    if (kind := rng.random()) < 0.2:
        url = f"https://www.site{rng.randrange(500)}.example/2027/01/story-{rng.randrange(40)}?utm_source=bsky"
        record |= {"facets": [facet(url)], "embed": card(url)}
        record["embed"]["external"] |= {"description": record["text"], "thumb": blob}
    elif kind < 0.6:
        other = {"cid": "bafyrei" + "b" * 52, "uri": f"at://did:plc:{'c' * 24}/app.bsky.feed.post/3l3pte3p2e325"}
        record["reply"] = {"parent": other, "root": other}
    elif kind < 0.75:
        record["embed"] = {"$type": "app.bsky.embed.images", "images": [{"alt": "", "image": blob}]}
    return post(time_us, **record), kind < 0.2


def serve(pipe, events, start):
    rng, shares = random.Random(0), 0
    with LocalJetstream() as server:
        for number in range(0, events, 2):
            time_us = start + number * SPACING_US
            event, is_share = synthetic_post(rng, time_us)
            is_known = rng.random() < 0.1
            server.add(event, repost(event if is_known else post(), time_us + SPACING_US))
            shares += is_share * (1 + is_known)
        server.add(post(now_us() + 3_600_000_000))  # From the future, so that every round ends on reaching it.
        pipe.send((server.url, shares, sum(len(frame) for _, frame in server.events) / events))
        pipe.recv()


class Counting:
    def __init__(self, sink):
        self.shares, self._sink, self.restore = 0, sink, sink.restore

    async def send(self, messages, checkpoint=None):
        await self._sink.send(messages, checkpoint)
        self.shares += sum(message["delta"] for message in messages)


@asynccontextmanager
async def open_file(path):
    with closing(Recording(path)) as recording:
        yield recording


async def drain(opened, url, start, shares):
    async with opened as sink:
        await sink.resume(PLATFORM)
        await sink.send([{"type": "feedback", "id": "start", "delta": 0}], Checkpoint(PLATFORM, {"time_us": start}))
        counting, began = Counting(sink), time.perf_counter()
        await Bluesky(Jetstream(url), Followed([], Rules().horizon)).run(counting, once=True)
        assert counting.shares == shares, f"counted {counting.shares} of {shares}"
        return time.perf_counter() - began


@click.command()
@click.option("--events", default=200_000, show_default=True, help="The size of the backlog.")
@click.option("--rounds", default=3, show_default=True)
@click.option("--kafka/--no-kafka", default=True, help="Whether Kafka is among the sinks.")
def main(events, rounds, kafka):
    """Every link counts, which is the most work. The time includes connecting and resuming."""
    logging.disable(logging.WARNING)
    start, (ours, theirs) = now_us() - events * SPACING_US, multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(theirs, events, start), daemon=True).start()
    url, shares, size = ours.recv()
    print(f"{events:,} events of {size:.0f} bytes on average, half of them reposts; {shares:,} share a link\n")
    print("| Into | Events/s, median (range) |\n|---|---|")
    with tempfile.TemporaryDirectory() as name, kafka_server(Path(name)) if kafka else nullcontext() as address:
        sinks = {
            "a file": lambda n: open_file(Path(name, f"{n}.jsonl")),
            "the engine of `newspop run`": lambda n: open_embedded(Path(name, f"run{n}"), Settings(frozen=True)),
        }
        if kafka:
            uvloop.run(create_missing(Cluster(address), [f"round{n}.checkpoints" for n in range(rounds)]))
            sinks["Kafka"] = lambda n: KafkaSink(Cluster(address), f"round{n}", InputTopics.of(f"round{n}"))
        for label, open_sink in sinks.items():
            rates = [events / uvloop.run(drain(open_sink(n), url, start, shares)) for n in range(rounds)]
            print(f"| {label} | {median(rates):,.0f} ({min(rates):,.0f} to {max(rates):,.0f}) |", flush=True)


if __name__ == "__main__":
    main()
