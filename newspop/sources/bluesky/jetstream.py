"""Read Bluesky's events from a Jetstream, and know which posts have been used."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import suppress
from hashlib import blake2b
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from newspop.manners import USER_AGENT
from newspop.sources.backoff import FAULTS, Backoff, cause_of
from newspop.sources.bluesky.events import Closure, Event, Post, parse_event
from newspop_stream.errors import NewspopError
from newspop_stream.events import MAX_EVENT_BYTES
from newspop_stream.times import DAY, MINUTE, SECOND, format_time, wall_time

logger = logging.getLogger(__name__)

MICROS = 1000
"""In a millisecond."""
_REWIND = 2 * SECOND * MICROS
# Longer than the rewind, since another instance gives the same post a slightly different time.
_MEMORY = 5 * SECOND * MICROS
_GAP = 5 * MINUTE * MICROS
_BATCH_SIZE = 5000
_SILENCE_SECONDS = 60
_SILENCE_AT_THE_END_SECONDS = 5


class Cursor(msgspec.Struct):
    """How far we have read. Reading resumes a little earlier, as Jetstream advises, so a post may come again."""

    time_us: int
    used: dict[str, int] = {}
    """The times of the latest posts that were used, by a digest of their URIs."""

    def claim(self, post: Post) -> bool:
        """Mark a post as used. False if it already was."""
        digest = _digest(post.uri)
        is_new = digest not in self.used
        self.used[digest] = post.time_us
        return is_new

    def release(self, uri: str) -> None:
        self.used.pop(_digest(uri), None)

    def advance(self, events: list[Event]) -> None:
        # A Jetstream may go on with the events of accounts while it misses their records.
        times = [event.time_us for event in events if not isinstance(event, Closure)]
        self.time_us = max([self.time_us, *times])
        self.used = {digest: time for digest, time in self.used.items() if time >= self.time_us - _MEMORY}


class Jetstream:
    def __init__(self, url: str, batch_seconds: float = 1) -> None:
        self._url, self._batch_seconds = URL(url), batch_seconds

    async def batches(self, cursor: Cursor, collections: list[str], once: bool) -> AsyncGenerator[list[Event]]:
        """Events, through any number of connections. The caller advances the cursor past each batch.

        With `once`, it ends on reaching the present.
        """
        backoff = Backoff("Jetstream", self._batch_seconds)
        end = wall_time() * MICROS if once else None
        timeout = aiohttp.ClientTimeout(total=_SILENCE_SECONDS)
        async with aiohttp.ClientSession(headers={"User-Agent": USER_AGENT}, timeout=timeout) as session:
            while True:
                start, reached = cursor.time_us - _REWIND, cursor.time_us
                url = self._url.update_query(
                    wantedCollections=collections, maxMessageSizeBytes=MAX_EVENT_BYTES, cursor=start
                )
                try:
                    # A size limit of our own would end the connection at the same record every time.
                    async with session.ws_connect(url, max_msg_size=0, decode_text=False) as socket:
                        while True:
                            frames = await self._receive(socket, once)
                            events = _events_in(frames, start)
                            if events:
                                _warn_of_gap(cursor.time_us, events[0].time_us)
                                yield events
                            if end and (not frames or (events and cursor.time_us >= end)):
                                return
                except FAULTS as error:
                    if cursor.time_us > reached:
                        backoff.failures = 0
                    if once and backoff.failures >= 2:
                        raise NewspopError(f"cannot read Jetstream at {self._url.host}: {cause_of(error)}") from None
                    await backoff.after(error)

    async def _receive(self, socket: "aiohttp.ClientWebSocketResponse[Any]", once: bool) -> list[bytes]:
        """The next frame, and those that soon follow. There are none only with `once`."""
        frames: list[bytes] = []
        await asyncio.sleep(0)  # Frames that are already buffered give other tasks no turn.
        with suppress(TimeoutError):
            async with asyncio.timeout(_SILENCE_AT_THE_END_SECONDS if once else _SILENCE_SECONDS) as deadline:
                async for frame in socket:
                    if frame.type is aiohttp.WSMsgType.ERROR:
                        break
                    if not frames:
                        deadline.reschedule(asyncio.get_running_loop().time() + self._batch_seconds)
                    frames.append(frame.data)
                    if len(frames) == _BATCH_SIZE:
                        break
        if frames or (once and deadline.expired()):
            return frames
        raise ConnectionError("it has gone silent" if deadline.expired() else "the connection has ended")


def _events_in(frames: list[bytes], start: int) -> list[Event]:
    # One time from the far future would put the cursor beyond every post to come.
    end = (wall_time() + DAY) * MICROS
    return [event for event in map(parse_event, frames) if event and start <= event.time_us <= end]


def _warn_of_gap(before: int, after: int) -> None:
    """Jetstream does not say when a cursor is older than what it keeps."""
    if after - before > _GAP:
        logger.warning("Jetstream has no posts from %s to %s", *(format_time(t // MICROS) for t in (before, after)))


def _digest(uri: str) -> str:
    return blake2b(uri.encode(), digest_size=8).hexdigest()
