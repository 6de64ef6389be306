"""Which links are worth counting. Most on Bluesky lead to sites that we never rank, and would fill rule 3's cap."""

import asyncio
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from heapq import nlargest
from typing import Any
from zlib import crc32

from newspop.sinks.protocol import Checkpoint, Message, Sink
from newspop.sinks.tables import apply_changes, padded
from newspop.sources.hacker_news import ID_PREFIX
from newspop.sources.protocol import Source
from newspop_stream.events import MAX_ID_CHARS, MAX_LINKS
from newspop_stream.rules.identity import canonical_url, host_of
from newspop_stream.rules.links import LinkRules, is_opaque
from newspop_stream.steady_clock import steady_time
from newspop_stream.times import DAY

MAX_FOLLOWED = 20_000
_CHECKPOINT = "bluesky-sites"
_SITE = "site "
_LINK = "link "
_SITE_LIFE = 30 * DAY
# What has lapsed stays in the table a while, in case it was our clock that was wrong.
_LAPSED_DAYS_KEPT = 30
# Anybody posts on these, so one item there says nothing about the millions of other links.
_SHARED_SITES = frozenset(
    {
        *("youtube.com", "twitch.tv", "tiktok.com", "vimeo.com", "spotify.com", "soundcloud.com"),
        *("x.com", "bsky.app", "facebook.com", "instagram.com", "threads.com"),
        *("reddit.com", "linkedin.com", "t.me", "discord.com", "discord.gg", "patreon.com", "ko-fi.com", "etsy.com"),
        *("github.com", "medium.com", "open.substack.com", "wikipedia.org", "archive.org", "note.com", "pixiv.net"),
        *("google.com", "apple.com", "amazon.com", "steampowered.com", "tenor.com", "giphy.com", "imgur.com"),
        *("bit.ly", "buff.ly", "dlvr.it", "t.co", "tinyurl.com", "amzn.to"),
    }
)


class Followed:
    """The given sites, with their subdomains, and what is learned from the news that we collect."""

    def __init__(self, sites: Iterable[str], horizon: int, links: LinkRules | None = None) -> None:
        self.learns = False
        self.horizon = horizon
        self.links = links or LinkRules()
        self._named = frozenset(name for site in sites for name in (site, self.links.site(site)))
        self._last_days: dict[str, int] = {}
        """For each site and link that was learned. It is the checkpoint's table."""
        self._checksums: dict[int, int] = {}
        """The same for checksums of hosts and canonical links, which is all that older checkpoints have."""
        self.sites = self._all_sites()
        """The sites with any link that is followed. The set is replaced, never changed."""
        self._today = 0
        self._loaded = False
        self._lock = asyncio.Lock()

    def learning_from(self, source: Source) -> Source:
        self.learns = True
        return _LearningSource(source, self)

    def __contains__(self, link: str) -> bool:
        """`link` is in canonical form."""
        if is_opaque(link):
            return False
        if not (self.learns or self._named):
            return True
        key = self.links.key(link)
        site = host_of(key) or ""
        host = host_of(link) or ""
        return (
            self._last_days.get(_SITE + site, -1) >= self._today
            or self._last_days.get(_LINK + key, -1) >= self._today
            or any(_is_within(name, self._named) for name in {site, host})
            or (bool(self._checksums) and any(_checksum(text) in self._checksums for text in (host, link, site, key)))
        )

    def go_back_to(self, day: int) -> None:
        """A share is judged by what was followed on its own day, whatever our clock says."""
        if day < self._today:
            self._update({}, day)

    async def load(self, sink: Sink) -> None:
        async with self._lock:
            if self.learns and not self._loaded:
                saved = await sink.restore(_CHECKPOINT)
                self._checksums = {checksum: day for day, checksums in saved.state or [] for checksum in checksums}
                self._update(saved.changes, steady_time() // DAY)
                self._loaded = True

    async def learn(self, messages: Sequence[Message], sink: Sink) -> Sequence[Message]:
        """Send the news that has new sites or links, with those as its checkpoint. Returns the other messages."""
        now = steady_time()
        if not any(self._new_entries(message, now) for message in messages):
            return messages
        async with self._lock:
            entries = [self._new_entries(message, now) for message in messages]
            news = [message for message, new in zip(messages, entries, strict=True) if new]
            if news:
                changes = self._changes(entries, now // DAY)
                await sink.send(padded(news, changes, news[-1]), Checkpoint(_CHECKPOINT, self._state(), changes))
                self._update(changes, now // DAY)
        return [message for message, new in zip(messages, entries, strict=True) if not new]

    def _new_entries(self, message: Message, now: int) -> dict[str, int]:
        if message["type"] != "news" or message.get("deleted"):
            return {}
        is_from_hacker_news = str(message.get("id")).startswith(ID_PREFIX)
        entries = {}
        for link in _links_of(message):
            key = self.links.key(link)
            site = host_of(key) or ""
            if is_from_hacker_news or _is_within(site, _SHARED_SITES):
                entries[_LINK + key] = (now + self.horizon) // DAY
            else:
                entries[_SITE + site] = (now + max(_SITE_LIFE, self.horizon)) // DAY
        return {name: day for name, day in entries.items() if self._last_days.get(name, 0) < day}

    def _changes(self, entries: Iterable[dict[str, int]], today: int) -> dict[str, int | None]:
        """The changes to the table that add these entries, and drop what has lapsed or is over the limit."""
        new = {name: day for some in entries for name, day in some.items()}
        known = self._last_days | new
        current = [name for name, day in known.items() if day >= today - _LAPSED_DAYS_KEPT]
        kept = nlargest(MAX_FOLLOWED, reversed(current), key=known.__getitem__)
        return {**new, **dict.fromkeys(known.keys() - kept)}

    def _update(self, changes: Mapping[str, int | None], today: int) -> None:
        apply_changes(self._last_days, changes)
        self._today = today
        self._checksums = {checksum: day for checksum, day in self._checksums.items() if day >= today}
        self.sites = self._all_sites()

    def _state(self) -> list[tuple[int, list[int]]]:
        by_day = defaultdict(list)
        for checksum, day in self._checksums.items():
            by_day[day].append(checksum)
        return list(by_day.items())

    def _all_sites(self) -> frozenset[str]:
        named = [self.links.site(site) for site in self._named]
        learned = [host_of(name.partition(" ")[2]) for name, day in self._last_days.items() if day >= self._today]
        return frozenset(site for site in named + learned if site and not is_opaque(site))


@dataclass
class _LearningSource:
    source: Source
    followed: Followed

    async def run(self, sink: Sink, once: bool) -> None:
        await self.followed.load(sink)
        await self.source.run(_LearningSink(sink, self.followed), once)


@dataclass
class _LearningSink:
    sink: Sink
    followed: Followed

    async def send(self, messages: Sequence[Message], checkpoint: Checkpoint | None = None) -> None:
        rest = await self.followed.learn(messages, self.sink)
        if checkpoint and len(rest) < len(messages):
            # A checkpoint needs messages to go with, and news that comes twice changes nothing.
            news = next(message for message in messages if message["type"] == "news")
            rest = padded(rest or [news], checkpoint.changes, news)
        await self.sink.send(rest, checkpoint)

    async def resume(self, source: str) -> Any:
        return await self.sink.resume(source)

    async def restore(self, source: str) -> Checkpoint:
        return await self.sink.restore(source)


def _links_of(news: Message) -> list[str]:
    """An item's URL and aliases, in canonical form."""
    aliases = news.get("aliases")
    urls = [news.get("url"), *(aliases[:MAX_LINKS] if isinstance(aliases, list | tuple) else ())]
    links = [canonical_url(url.strip()) for url in urls if isinstance(url, str)]
    return [link for link in links if len(link) <= MAX_ID_CHARS and host_of(link) and not is_opaque(link)]


def _checksum(text: str) -> int:
    return crc32(text.encode(errors="replace"))


def _is_within(host: str, sites: frozenset[str]) -> bool:
    return not sites.isdisjoint(_domains(host))


def _domains(host: str) -> Iterator[str]:
    """
    >>> list(_domains("news.example.org"))
    ['news.example.org', 'example.org', 'org']
    """
    while host:
        yield host
        host = host.partition(".")[2]
