"""What time it is for a worker. It has two clocks to go by, its own and Redis's, and either may be wrong."""

import asyncio
import logging

from newspop_stream.runtime.retry import retried
from newspop_stream.steady_clock import DOUBT_LASTS, TOLERANCE, SteadyClock
from newspop_stream.stores.redis.store import RedisStore
from newspop_stream.times import format_duration, format_time, wall_time

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 1


class WorkerClock:
    def __init__(self) -> None:
        self._own = SteadyClock()
        self._redis = SteadyClock()
        self._stored = 0

    async def read(self, store: RedisStore) -> None:
        meta = await retried(store.meta)
        self.observe(await retried(store.wall_time), int(meta.get("clock", 0)))

    async def keep_reading(self, store: RedisStore) -> None:
        logged = None
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            await self.read(store)
            problem = self.pause() or self.warning()
            if problem and problem != logged:
                logger.warning("%s", problem)
            logged = problem

    def observe(self, redis_time: int, stored_clock: int) -> None:
        self._redis.observe(redis_time)
        self._stored = stored_clock

    def now(self) -> int | None:
        """None if neither clock can be believed. Where they disagree, Redis's is the one that all workers share."""
        own = wall_time()
        self._own.observe(own)
        if not self._can_be_believed(self._redis):
            return own if self._can_be_believed(self._own) else None
        shared = self._redis.now()
        return own if abs(own - shared) <= TOLERANCE else shared

    async def wait_until_known(self) -> int:
        """The input is safe in Kafka meanwhile."""
        while (now := self.now()) is None:  # noqa: ASYNC110
            await asyncio.sleep(_CHECK_SECONDS)
        return now

    def _can_be_believed(self, clock: SteadyClock) -> bool:
        return not clock.is_in_doubt and clock.now() + TOLERANCE >= self._stored

    def best_guess(self) -> int:
        return self.now() or wall_time()

    def pause(self) -> str | None:
        """Why the worker must wait, if it must."""
        if self.now() is not None:
            return None
        if self._own.is_in_doubt or self._redis.is_in_doubt:
            longest = format_duration(DOUBT_LASTS)
            return f"the wall clock has been set: the input waits until it is set back, or for {longest}"
        return f"the stored clock, {format_time(self._stored)}, is ahead of the present"

    def warning(self) -> str | None:
        if (now := self.now()) is None:
            return None
        if abs(now - wall_time()) > TOLERANCE:
            return "a worker's wall clock differs from Redis's, so it goes by Redis's"
        if not self._can_be_believed(self._redis):
            return "Redis's wall clock seems wrong, so the workers go by their own"
        return None
