"""How long one poll of many synthetic feeds takes, into a recording. Their one server shares the machine."""

import asyncio
import random
import tempfile
import time
from pathlib import Path

import click
import uvloop

from newspop.live.collecting import to_file
from newspop.sources.feeds.collector import Feeds
from newspop.sources.feeds.settings import Subscription
from newspop.tasks import together
from tests.services.feeds import LocalFeeds, item, rss

WORDS = ["the", "council", "says", "interest", "rates", "will", "rise", "après", "réunion", "minister’s", "R&amp;D"]
TICK_SECONDS = 0.01


def synthetic_item(rng, name):
    def words(count):
        return " ".join(rng.choices(WORDS, k=count))

    link = f"https://paper.example/2027/{name}?utm_source=rss"
    paragraphs = "".join(f'<p>{words(30)} <a href="{link}">{words(3)}</a> <em>{words(2)}</em></p>' for _ in range(3))
    return item(
        name,
        title=words(10),
        link=link,
        guid=name,
        author="desk@paper.example",
        category=words(1),
        description=f'<figure><img src="https://paper.example/{name}.jpg" alt=""/></figure>{paragraphs}',
        pubDate=f"Mon, 04 Jan 2027 {rng.randrange(24):02}:{rng.randrange(60):02}:00 +0100",
    )


async def note_stalls(stalls):
    while True:
        before = time.perf_counter()
        await asyncio.sleep(TICK_SECONDS)
        stalls.append(time.perf_counter() - before - TICK_SECONDS)


@click.command(help=__doc__)
@click.option("--feeds", default=1000, show_default=True)
@click.option("--entries", default=30, show_default=True, help="In each feed.")
def main(feeds, entries):
    rng, stalls = random.Random(0), []
    with LocalFeeds() as site, tempfile.TemporaryDirectory() as folder:
        urls = [
            site.url(f"/{feed}", rss(*(synthetic_item(rng, f"{feed}-{entry}") for entry in range(entries))))
            for feed in range(feeds)
        ]
        source, out = Feeds(list(map(Subscription, urls)), every=300), Path(folder, "out.jsonl")
        start = time.perf_counter()
        uvloop.run(together(to_file([source], out, once=True), meanwhile=[note_stalls(stalls)]))
        seconds, events = time.perf_counter() - start, out.read_bytes().count(b"\n")
    if events != feeds * entries:
        raise click.ClickException(f"{events:,} events were written, not {feeds * entries:,}")
    size = sum(len(page.encode()) for page in site.pages.values()) / feeds / 1000
    click.echo(f"{feeds:,} feeds of {size:.0f} kB, {events:,} events: {seconds:.1f} s")
    click.echo(f"longest stall of the event loop: {1000 * max(stalls):.0f} ms")


if __name__ == "__main__":
    main()
