"""One feed, and what is remembered of it between polls."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from yarl import URL

from newspop.sources.feeds.fetching import Address, Fetcher, Reply, read_file, web_address
from newspop.sources.feeds.items.identity import assign_ids
from newspop.sources.feeds.items.memory import digest, keep_latest
from newspop.sources.feeds.outbox import Change, Outbox
from newspop.sources.feeds.parsing.entries import MAX_ENTRIES, Entry, Page
from newspop.sources.feeds.parsing.pool import Parsers
from newspop.sources.feeds.settings import FeedError, Subscription
from newspop.sources.reporting import watch
from newspop.terminal import printable

logger = logging.getLogger(__name__)

_MAX_PAGES = 10
# Entries that drop out are remembered for a while, as caches in front of a feed often serve an older copy.
_DEPARTED = 100
_EDITABLE = ("title", "headline", "source", "topic")


class FeedSpec(NamedTuple):
    """A subscription whose address has been resolved."""

    location: URL | Path
    topics: tuple[str, ...]
    is_ranked: bool
    is_trusted: bool
    """Whether it may be a private address."""


class Listing(NamedTuple):
    """The feeds of an OPML list, and the reply that it came in."""

    feeds: Sequence[Subscription]
    reply: Reply


class Tools(NamedTuple):
    """What all feeds share."""

    fetcher: Fetcher
    parsers: Parsers
    outbox: Outbox
    topics: tuple[str, ...]
    """For feeds that have none of their own."""


class Feed:
    def __init__(self, spec: FeedSpec, number: str, tools: Tools) -> None:
        self.spec = spec
        self.number = number
        self._tools = tools
        location = spec.location
        self.reporter = watch("feed", self.name)
        self.is_list = False
        self._address: Address | None = None
        """Where it was last read, after permanent redirects. A failure sends us back to the given address."""
        self._key = digest(str(location.with_user(None) if isinstance(location, URL) else location.absolute()))
        self._memory = tools.outbox.memory
        self._memory.polled[self._key] += 1
        self._conditions: Mapping[str, str] = {}
        self._body_digest = b""
        self._sent: dict[int, int] = {}
        self._read: dict[int, None] = {}
        self._has_remarked = False
        self._has_gap = False
        """A later page failed, and gets one more try."""

    @property
    def name(self) -> str:
        """Any part of a URL but its host may be a secret."""
        location = self.spec.location
        return printable(f"feed {self.number} ({location.host if isinstance(location, URL) else location})")

    async def poll(self) -> Listing | None:
        """Send what is new or edited. An OPML list that has changed is returned instead."""
        address = self._address
        self._address = None
        async with await self._fetch(address) as reply:
            body_digest = self._body_digest if reply.body is None else blake2b(reply.body).digest()
            if body_digest == self._body_digest:
                self._conditions = reply.conditions
                self._address = reply.address
                return None
            page = await self._parse(reply)
        if page.is_unusable:
            raise FeedError(f"no entry can be used: {'; '.join(page.remarks)}")
        self._address = reply.address
        self.is_list = bool(page.listed)
        reply = reply._replace(body=None)
        await self._send(await self._with_later_pages(page, reply))
        self._conditions = {} if self._has_gap else reply.conditions
        self._body_digest = b"" if self._has_gap else body_digest
        return Listing(page.listed, reply) if page.listed else None

    def close(self) -> None:
        self._memory.unsubscribe(self._key)

    async def _fetch(self, address: Address | None) -> AbstractAsyncContextManager[Reply]:
        location = self.spec.location
        if isinstance(location, Path):
            return nullcontext(await read_file(location))
        url, is_trusted = address or Address(location, self.spec.is_trusted)
        return self._tools.fetcher.get(url, is_trusted, self._conditions)

    async def _parse(self, reply: Reply) -> Page:
        base = str(reply.url.with_user(None).with_query(None)) if reply.url else ""
        topics = self.spec.topics or self._tools.topics
        page = await self._tools.parsers.read(reply.body or b"", reply.charset, base, topics)
        if page.remarks and not self._has_remarked:
            self._has_remarked = True
            logger.warning("%s: %s", self.name, printable("; ".join(page.remarks)))
        return page

    async def _with_later_pages(self, page: Page, reply: Reply) -> list[Entry]:
        """Read on until a page ends with an entry that we know. A file's later pages are not fetched."""
        entries = list(page.entries)
        visited = {reply.url}
        is_catching_up = self._has_gap
        self._has_gap = False
        try:
            while reply.url and page.next_page and page.entries:
                if not is_catching_up and _entry_hash(page.entries[-1]) in self._read:
                    break
                url = web_address(page.next_page, reply.url)
                if url in visited or len(visited) >= _MAX_PAGES or len(entries) >= MAX_ENTRIES:
                    break
                visited.add(url)
                async with self._tools.fetcher.get(url, reply.trusts(url), {}) as reply:
                    page = await self._parse(reply)
                entries += page.entries
        except FeedError as error:
            logger.warning("%s: page %d: %s", self.name, len(visited), error)
            self._has_gap = not is_catching_up
        return entries

    async def _send(self, entries: Sequence[Entry]) -> None:
        changes = []
        versions: dict[int, int] = {}
        positions: dict[str, int] = {}
        for rank, (item_id, entry) in enumerate(await assign_ids(self._key, entries, self._memory), 1):
            position = positions.setdefault(item_id, rank) if self.spec.is_ranked else None
            version = hash((_version(entry), position))
            versions[hash(item_id)] = version
            if self._sent.get(hash(item_id)) != version:
                changes.append(Change(item_id, entry, position))
        await self._tools.outbox.send(self._key, changes)
        if versions:
            limit = 2 * len(versions) + _DEPARTED
            keep_latest(self._sent, versions, limit)
            keep_latest(self._read, dict.fromkeys(map(_entry_hash, entries)), limit)


def _version(entry: Entry) -> int:
    """Parameters that do not count in a link's key are no edit: they may change at each poll."""
    location = entry.fields.get("url", "").partition("?")[0]
    return hash((location, entry.key, *entry.aliases, *(str(entry.fields.get(name)) for name in _EDITABLE)))


def _entry_hash(entry: Entry) -> int:
    return hash((entry.signature.path, entry.signature.title, entry.signature.date))
