"""Ways to run coroutines."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from concurrent.futures import ThreadPoolExecutor
from math import inf
from typing import Any, TypeVar

from newspop_stream.errors import NewspopError

logger = logging.getLogger(__name__)

T = TypeVar("T")
Work = Coroutine[Any, Any, Any]


def finish(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run` for the Python API, whose caller may be in an event loop already, as every notebook is."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)


async def together(*work: Work, meanwhile: Iterable[Work] = ()) -> None:
    """The first to fail ends the others, with its own error. `meanwhile` is cancelled once the work is done."""
    try:
        async with asyncio.TaskGroup() as group:
            extras = list(map(group.create_task, meanwhile))
            await asyncio.gather(*map(group.create_task, work), return_exceptions=True)
            for extra in extras:
                extra.cancel()
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def keep_up(read: Callable[[], Awaitable[None]], pause_seconds: float) -> None:
    """Read a store again and again, through its outages, which are for `status` to report."""
    while True:
        try:
            await read()
        except NewspopError as error:
            logger.debug("waiting for the store: %s", error)
        await asyncio.sleep(pause_seconds)


class Throttle:
    """Keeps background work to a share of a core, by sleeping in proportion to the CPU time of its steps.

    All figures are seconds. A step counts for `longest_step` at most, and shorter sleeps than `shortest_sleep` are
    saved up.
    """

    def __init__(self, share: float, longest_step: float = inf, shortest_sleep: float = 0) -> None:
        self._sleep_per_work = 1 / share - 1
        self._longest_step = longest_step
        self._shortest_sleep = shortest_sleep
        self._owed = 0.0
        self.start_step()

    def start_step(self) -> None:
        self._started = time.thread_time()

    def step_seconds(self) -> float:
        return time.thread_time() - self._started

    async def sleep(self, step_seconds: float) -> None:
        """Sleep for a step of this length, and start the next."""
        self._owed += min(step_seconds, self._longest_step) * self._sleep_per_work
        if self._owed >= self._shortest_sleep:
            await asyncio.sleep(self._owed)
            self._owed = 0.0
        self.start_step()
