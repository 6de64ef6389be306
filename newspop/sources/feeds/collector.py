"""The source that polls feeds, each on its own schedule."""

import asyncio
import logging
import os
import random
import re
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

from aiohttp.abc import AbstractResolver
from yarl import URL

from newspop.sinks.protocol import Sink
from newspop.sources.feeds.feed import Feed, FeedSpec, Listing, Tools
from newspop.sources.feeds.fetching import open_fetcher, web_address
from newspop.sources.feeds.items.memory import Memory
from newspop.sources.feeds.outbox import CHECKPOINT, Outbox
from newspop.sources.feeds.parsing.pool import Parsers
from newspop.sources.feeds.settings import FeedError, Gone, Parsing, Subscription
from newspop.sources.reporting import Reporter, rename_feeds, watch, watch_source
from newspop.terminal import counted
from newspop_stream.backoff import Backoff
from newspop_stream.errors import NewspopError

logger = logging.getLogger(__name__)

_LONGEST_BACKOFF_SECONDS = 3600
_LONGEST_RETRY_AFTER_SECONDS = 24 * 3600

_Members = dict[FeedSpec, tuple[Feed, asyncio.Task[None]]]


class Feeds:
    def __init__(
        self,
        subscriptions: Sequence[Subscription],
        every: float,
        topics: Sequence[str] = (),
        parsing: Parsing | None = None,
        resolver: AbstractResolver | None = None,
    ) -> None:
        """`every` is in seconds. `topics` are for the feeds that have none of their own."""
        self._subscriptions = subscriptions
        self._every = every
        self._topics = tuple(topics)
        self._parsing = parsing or Parsing()
        self._resolver = resolver

    async def run(self, sink: Sink, once: bool) -> None:
        starting = watch_source("feeds", brings_news=True)
        outbox = Outbox(sink, Memory(await sink.resume(CHECKPOINT)), once)
        starting.forget()
        with closing(Parsers(self._parsing)) as parsers:
            async with open_fetcher(self._resolver) as fetcher:
                polling = _Polling(Tools(fetcher, parsers, outbox, self._topics), None if once else self._every)
                await polling.run(self._subscriptions)
        await outbox.finish()
        if not polling.worked:
            raise NewspopError("no feed could be read")
        logger.info("read %s of %d", counted(polling.worked, "feed"), polling.worked + polling.failed)


def pause_after(failures: int, every: float, retry_after: float = 0) -> float:
    """Seconds until the next poll.

    >>> [pause_after(failures, 300) for failures in (0, 1, 2, 3, 9)], pause_after(1, 300, retry_after=900)
    ([300, 300, 600, 1200, 3600], 900)
    """
    backoff = Backoff(every, _LONGEST_BACKOFF_SECONDS, _LONGEST_RETRY_AFTER_SECONDS)
    return max(every, backoff.pause(failures, retry_after))


class _Polling:
    def __init__(self, tools: Tools, every: float | None) -> None:
        self._tools = tools
        self._every = every
        self._tasks = asyncio.TaskGroup()
        self._unusable: dict[str, list[Reporter]] = {}
        """The addresses that cannot be polled, by the prefix of their list."""
        self.worked = self.failed = 0

    async def run(self, subscriptions: Sequence[Subscription]) -> None:
        try:
            async with self._tasks:
                for spec, number in self._specs(subscriptions, "", None, None).items():
                    self._tasks.create_task(self._keep_polling(Feed(spec, number, self._tools), is_listed=False))
        except ExceptionGroup as failures:
            raise failures.exceptions[0] from None

    async def _keep_polling(self, feed: Feed, is_listed: bool) -> None:
        feed.reporter.adopt_task()
        failures = 0
        members: _Members = {}
        while True:
            retry_after = 0.0
            try:
                await self._poll(feed, is_listed, members)
                if failures:
                    logger.info("%s works again", feed.name)
                failures = 0
            except FeedError as error:
                self.failed = self.failed + 1
                failures = failures + 1
                retry_after = error.retry_after
                logger.warning("%s: %s", feed.name, error)
                feed.reporter.failed(str(error))
                if isinstance(error, Gone) and self._every is not None:
                    # Were the last feed's task to end, so would the collector, and its report of this.
                    await asyncio.Future()
            if self._every is None:
                return
            # The jitter spreads out feeds that started together.
            await asyncio.sleep(pause_after(failures, self._every, retry_after) * random.uniform(1, 1.1))

    async def _poll(self, feed: Feed, is_listed: bool, members: _Members) -> None:
        listing = await feed.poll()
        if not feed.is_list:
            self.worked += 1
            feed.reporter.succeeded()
            return
        if is_listed:
            raise FeedError("it is a list within a list; give it as a feed of its own")
        # A list that can be read brings no news, and must not hide that all its feeds fail.
        feed.reporter.forget()
        if listing:
            await self._follow(feed, listing, members)

    async def _follow(self, parent: Feed, listing: Listing, members: _Members) -> None:
        """Poll the feeds that a list now has, and no others."""
        specs = self._specs(listing.feeds, f"{parent.number}.", parent.spec, listing)
        dropped = [members.pop(spec) for spec in members.keys() - specs.keys()]
        for feed, task in dropped:
            task.cancel()
            feed.reporter.forget()
        _renumber({feed: specs[spec] for spec, (feed, _) in members.items()})
        for spec, number in specs.items():
            if spec not in members:
                feed = Feed(spec, number, self._tools)
                members[spec] = feed, self._tasks.create_task(self._keep_polling(feed, is_listed=True))
                await asyncio.sleep(0)
        for feed, _ in dropped:
            feed.close()

    def _specs(
        self, subscriptions: Iterable[Subscription], prefix: str, parent: FeedSpec | None, listing: Listing | None
    ) -> dict[FeedSpec, str]:
        """The feeds to poll, with their numbers. One that is named twice is polled once, for the topics of both."""
        for reporter in self._unusable.pop(prefix, []):
            reporter.forget()
        found: dict[URL | Path, tuple[FeedSpec, str]] = {}
        for number, (address, topics, is_ranked) in enumerate(subscriptions, 1):
            try:
                location, is_trusted = _locate(address, parent, listing)
            except FeedError as error:
                self.failed += 1
                reporter = watch("feed", f"feed {prefix}{number}")
                reporter.failed(str(error))
                self._unusable.setdefault(prefix, []).append(reporter)
                logger.warning("%s: %s", reporter.name, error)
                continue
            new = FeedSpec(location=location, topics=(), is_ranked=is_ranked, is_trusted=is_trusted)
            first, first_number = found.get(location) or (new, f"{prefix}{number}")
            topics = parent.topics + topics if parent else topics
            found[location] = first._replace(topics=tuple(dict.fromkeys(first.topics + topics))), first_number
        return dict(found.values())


def _renumber(numbers: dict[Feed, str]) -> None:
    """Feeds are named by their present places in the list, so that no two share a name."""
    names = {}
    for feed, number in numbers.items():
        feed.number = number
        names[feed.reporter.name] = feed.name
        feed.reporter.name = feed.name
    rename_feeds(names)


def _locate(address: str, parent: FeedSpec | None, listing: Listing | None) -> tuple[URL | Path, bool]:
    """Where a feed is, and whether the user chose it: on the command line, in the settings or in a local list."""
    address = re.sub(r"^feed:(?://|(?=http))", lambda scheme: "https://" if "/" in scheme[0] else "", address)
    if listing and listing.reply.url:
        url = web_address(address, listing.reply.url)
        return url, listing.reply.trusts(url)
    if address.startswith("file://"):
        address = unquote(address.removeprefix("file://"))
    elif "://" in address:
        return web_address(address), True
    location = parent.location.parent / address if parent and isinstance(parent.location, Path) else Path(address)
    # A URL that lacks its scheme must not be logged as a missing file.
    if "\0" in address or (re.search(r"[?@]|^[\w-]+(\.[\w-]+)+(:\d+)?/", address) and not os.path.lexists(location)):
        raise FeedError("it is no file, and a URL starts with https://")
    return location, True
