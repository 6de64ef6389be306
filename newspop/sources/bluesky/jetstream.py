"""Read Bluesky's events from a Jetstream, and know which posts have been used."""

import asyncio
import logging
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress
from hashlib import blake2b
from itertools import cycle
from typing import Any

import aiohttp
import msgspec
from yarl import URL

from newspop.http_client import USER_AGENT
from newspop.sources.bluesky.events import Event, Post, parse_event
from newspop.sources.retries import FAULTS, Retries, cause_of
from newspop_stream.errors import NewspopError
from newspop_stream.events import MAX_EVENT_BYTES
from newspop_stream.steady_clock import steady_time, uptime
from newspop_stream.times import DAY, MINUTE, SECOND, format_time

logger = logging.getLogger(__name__)

MICROS = 1000
"""In a millisecond."""
_REWIND = 2 * SECOND * MICROS
# Longer than the rewind, since another instance gives the same post a slightly different time.
_MEMORY = 5 * SECOND * MICROS
# Another instance may have seen the posts much sooner than the one that has just failed us.
_REWIND_ON_MOVING = MINUTE * MICROS
_DEFLATE_WINDOW_BITS = 15
_GAP = 5 * MINUTE * MICROS
_BATCH_SIZE = 5000
_SILENCE_SECONDS = 60
_SILENCE_AT_THE_END_SECONDS = 5


class Cursor(msgspec.Struct):
    """How far we have read. Reading resumes a little earlier, as Jetstream advises, so a post may come again."""

    time_us: int = 0
    """That of the latest post, or 0 before the first."""
    used: dict[str, int] = {}
    """The times of the latest posts that were used, by a digest of their URIs."""
    host: str = ""
    """The instance whose times these are."""
    began_us: int = 0
    """Nothing before it is read again, since its shares are not remembered."""

    def start_at(self, host: str) -> int:
        if self.host in ("", host):
            return self.time_us - _REWIND
        return max(self.time_us - _REWIND_ON_MOVING, self.began_us - _REWIND)

    def claim(self, post: Post) -> bool:
        """Mark a post as used. False if it already was."""
        digest = _digest(post.uri)
        is_new = digest not in self.used
        self.used[digest] = post.time_us
        return is_new

    def release(self, uri: str) -> None:
        self.used.pop(_digest(uri), None)

    def advance(self, events: list[Event], host: str) -> None:
        # A Jetstream may go on with other events while it misses posts, which the next one must then give us.
        times = [event.time_us for event in events if isinstance(event, Post)]
        if times and max(times) > self.time_us:
            self.began_us = self.began_us or self.time_us or min(times)
            self.time_us = max(times)
            self.host = host
        self.used = {digest: time for digest, time in self.used.items() if time >= self.time_us - _MEMORY}


class _NoPosts(ConnectionError):
    pass


class Jetstream:
    """It stays with an instance until that fails or sends no posts, and then takes the next."""

    def __init__(self, *urls: str, batch_seconds: float = 1) -> None:
        self._urls = [URL(url) for url in urls]
        self._rotation = cycle(self._urls)
        self._url = next(self._rotation)
        self._batch_seconds = batch_seconds
        self._created = uptime()

    @property
    def host(self) -> str:
        return self._url.host_port_subcomponent or ""

    def started(self) -> int:
        """When this object was made, by the clock as it is now, which may have been put right since."""
        return steady_time() - (uptime() - self._created)

    async def batches(self, cursor: Cursor, collections: list[str], once: bool) -> AsyncGenerator[list[Event]]:
        """Events, through any number of connections. The caller advances the cursor past each batch.

        With `once`, it ends on reaching the present.
        """
        retries = Retries("Jetstream", self._batch_seconds)
        called = uptime()
        timeout = aiohttp.ClientTimeout(total=_SILENCE_SECONDS)
        silence = _SILENCE_AT_THE_END_SECONDS if once else _SILENCE_SECONDS
        async with aiohttp.ClientSession(headers={"User-Agent": USER_AGENT}, timeout=timeout) as session:
            while True:
                reached = cursor.time_us
                try:
                    async with aclosing(self._read(session, cursor, collections, silence)) as batches:
                        async for events in batches:
                            yield events
                            if once and cursor.time_us // MICROS >= steady_time() - (uptime() - called):
                                return
                except FAULTS as error:
                    has_advanced = cursor.time_us > reached
                    if has_advanced:
                        retries.reset()
                    has_tried_all = retries.failures >= len(self._urls) - 1
                    if once and isinstance(error, _NoPosts) and (has_advanced or has_tried_all):
                        return
                    cause = f"{self.host}: {cause_of(error)}"
                    if once and retries.failures > len(self._urls):
                        raise NewspopError(f"cannot read Jetstream at {cause}") from None
                    self._url = next(self._rotation)
                    # One instance's Retry-After is no reason to wait for another.
                    await retries.wait_after(error if has_tried_all else ConnectionError(), cause)

    async def _read(
        self, session: aiohttp.ClientSession, cursor: Cursor, collections: list[str], silence: float
    ) -> AsyncGenerator[list[Event]]:
        """One connection, until it fails or has kept us waiting `silence` seconds for a post."""
        # A first start goes by our own clock, so no event is too early for it.
        earliest = cursor.start_at(self.host) if cursor.time_us else 0
        start = earliest or self.started() * MICROS - _REWIND
        url = self._url.update_query(wantedCollections=collections, maxMessageSizeBytes=MAX_EVENT_BYTES, cursor=start)
        loop = asyncio.get_running_loop()
        # A size limit of our own would end the connection at the same record every time.
        async with session.ws_connect(url, max_msg_size=0, decode_text=False, compress=_DEFLATE_WINDOW_BITS) as socket:
            seconds_left = silence
            while seconds_left > 0:
                asked = loop.time()
                frames = await self._receive(socket, seconds_left)
                seconds_left -= loop.time() - asked
                events = _events_in(frames, earliest, cursor)
                if any(isinstance(event, Post) for event in events):
                    seconds_left = silence
                if events:
                    _warn_of_gap(cursor.time_us, events)
                    yield events
        raise _NoPosts(f"it has sent no post for {silence:g} s")

    async def _receive(self, socket: "aiohttp.ClientWebSocketResponse[Any]", seconds: float) -> list[bytes]:
        """The next frame, if it comes in time, and those that soon follow."""
        frames: list[bytes] = []
        await asyncio.sleep(0)  # Frames that are already buffered give other tasks no turn.
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds) as deadline:
                async for frame in socket:
                    if frame.type is aiohttp.WSMsgType.ERROR:
                        break
                    if not frames:
                        deadline.reschedule(asyncio.get_running_loop().time() + self._batch_seconds)
                    frames.append(frame.data)
                    if len(frames) == _BATCH_SIZE:
                        break
        if frames or deadline.expired():
            return frames
        raise ConnectionError("the connection has ended")


def _events_in(frames: list[bytes], earliest: int, cursor: Cursor) -> list[Event]:
    # One time from the far future would put the cursor beyond every post to come.
    latest = max(steady_time() * MICROS, cursor.time_us) + DAY * MICROS
    return [event for event in map(parse_event, frames) if event and earliest <= event.time_us <= latest]


def _warn_of_gap(before: int, events: list[Event]) -> None:
    """Jetstream does not say when a cursor is older than what it keeps."""
    after = next((event.time_us for event in events if isinstance(event, Post)), before)
    if before and after - before > _GAP:
        logger.warning("Jetstream has no posts from %s to %s", *(format_time(t // MICROS) for t in (before, after)))


def _digest(uri: str) -> str:
    return blake2b(uri.encode(), digest_size=8).hexdigest()
