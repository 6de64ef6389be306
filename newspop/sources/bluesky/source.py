"""The accounts on Bluesky that share a link, as increments, and the posts that have a keyword, as posts."""

import asyncio
from collections.abc import Sequence
from contextlib import aclosing
from itertools import islice
from typing import NamedTuple

import msgspec

from newspop.sinks.protocol import Checkpoint, Message, Sink
from newspop.sinks.tables import padded
from newspop.sources.bluesky.counting import PLATFORM, Counter, listening
from newspop.sources.bluesky.events import POSTS, REPOSTS, Deletion, Event, Post
from newspop.sources.bluesky.jetstream import MICROS, Cursor, Jetstream
from newspop.sources.bluesky.sites import Followed
from newspop.sources.keywords import matched_topics
from newspop.sources.links import is_web
from newspop.sources.reporting import watch_source
from newspop_stream.events import MAX_ID_CHARS
from newspop_stream.learning.model_files import PostScorer
from newspop_stream.rules.identity import canonical_url
from newspop_stream.times import DAY, MINUTE, format_time

MAX_LINKS_PER_POST = 30
_LONG_STOP = 10 * MINUTE
_HEAD_START_SECONDS = 60


class Bar(NamedTuple):
    """What a post must score for its links to count."""

    model: PostScorer
    least: float


class Bluesky:
    """The source. Without `followed` it counts no links, and only sends the posts that match `keywords`."""

    def __init__(
        self,
        jetstream: Jetstream,
        followed: Followed | None,
        keywords: Sequence[tuple[str, str]] = (),
        bar: Bar | None = None,
    ) -> None:
        self._jetstream = jetstream
        self._followed = followed
        self._keywords = keywords
        self._bar = bar

    async def run(self, sink: Sink, once: bool) -> None:
        reporter = watch_source("Bluesky", brings_news=False)
        cursor, counter = await self._restore(sink)
        is_late = cursor.time_us and self._jetstream.started() - cursor.time_us // MICROS > _LONG_STOP
        if self._followed and self._followed.learns and is_late and not once:
            # The news that we missed must come first, or its links would be passed over.
            await asyncio.sleep(_HEAD_START_SECONDS)
        collections = [POSTS, REPOSTS] if counter else [POSTS]
        async with aclosing(self._jetstream.batches(cursor, collections, once)) as batches:
            async for events in batches:
                if self._followed:
                    self._followed.go_back_to(events[-1].time_us // MICROS // DAY)
                messages: list[Message] = []
                for event, links in zip(events, await self._links_to_count(events), strict=True):
                    if isinstance(event, Post):
                        messages += self._from_post(event, links, cursor, counter)
                    elif counter:
                        messages += _from_other(event, cursor, counter)
                reached = cursor.time_us
                cursor.advance(events, self._jetstream.host)
                if messages or (counter and counter.shares.has_changed):
                    changes = counter.take_changes(cursor.time_us) if counter else {}
                    checkpoint = Checkpoint(PLATFORM, msgspec.to_builtins(cursor), changes)
                    await sink.send(padded(messages, changes, listening(events[-1])), checkpoint)
                if cursor.time_us > reached:
                    reporter.succeeded()

    async def _restore(self, sink: Sink) -> tuple[Cursor, Counter | None]:
        saved = await sink.restore(PLATFORM)
        cursor = msgspec.convert(saved.state, Cursor) if saved.state else Cursor()
        if not self._followed:
            return cursor, None
        await self._followed.load(sink)
        return cursor, await asyncio.to_thread(Counter, self._followed, saved.changes, cursor.time_us)

    def _from_post(self, post: Post, links: Sequence[str], cursor: Cursor, counter: Counter | None) -> list[Message]:
        messages = self._by_keyword(post)
        if (messages or links) and not cursor.claim(post):
            return []
        return [*counter.count(post, links), *messages, *counter.zeros(post)] if counter else messages

    def _by_keyword(self, post: Post) -> list[Message]:
        if not self._keywords:
            return []
        topics = matched_topics(self._keywords, post.text)
        if not topics:
            return []
        fields = {"id": post.uri, "text": post.text, "topic": topics, "url": post.url}
        return [{"type": "post", **fields, "published_at": format_time(post.time_us // MICROS)}]

    async def _links_to_count(self, events: list[Event]) -> list[Sequence[str]]:
        links: list[Sequence[str]] = [()] * len(events)
        texts = {}
        for index, event in enumerate(events):
            if isinstance(event, Post):
                links[index] = self._followed_links(event)
                if links[index]:
                    texts[index] = event.text
        if self._bar and texts:
            scores, _ = await asyncio.to_thread(self._bar.model.scores, list(texts.values()))
            for index, score in zip(texts, scores, strict=True):
                if score < self._bar.least:
                    links[index] = ()
        return links

    def _followed_links(self, post: Post) -> list[str]:
        if not self._followed:
            return []
        urls = {
            canonical_url(url): url
            for url in map(str.strip, islice(post.links(), MAX_LINKS_PER_POST))
            if is_web(url) and len(url) <= MAX_ID_CHARS
        }
        return [url for link, url in urls.items() if link and link in self._followed]


def _from_other(event: Event, cursor: Cursor, counter: Counter) -> list[Message]:
    if isinstance(event, Deletion):
        if event.uri not in counter.shares:
            return []
        # Some clients edit a post by deleting it and making it again under the same URI.
        cursor.release(event.uri)
    return counter.count(event)
