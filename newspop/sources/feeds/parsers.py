"""Parse in other processes, since feedparser is pure Python and would hold up the event loop even from a thread.

The pool is the standard library's, with two additions. A parse is limited in CPU time, where pools such as Pebble's
go by wall time, which would fail good feeds on a busy machine. And the workers end when the collector is killed.
"""

import asyncio
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from multiprocessing.connection import Connection, wait
from typing import Any

from newspop.sources.feeds.entries import Page, read_page
from newspop.sources.feeds.settings import LARGE_BYTES, FeedError, Parsing

_QUICK_CPU_SECONDS, _SLOW_CPU_SECONDS = 1, 30
_ORPHAN_SECONDS = 3
_unwanted = threading.Event()


class _OutOfTime(BaseException):
    """No Exception, which a parser might catch."""


class Parsers:
    """Feeds that are large, or turn out slow, queue apart from the others."""

    def __init__(self, parsing: Parsing) -> None:
        self._parsing = parsing
        self._quick, self._slow = _Lane(2, _QUICK_CPU_SECONDS), _Lane(1, _SLOW_CPU_SECONDS)

    async def read(self, body: bytes, charset: str | None, url: str, topics: Sequence[str]) -> Page:
        for lane in [self._slow] if len(body) > LARGE_BYTES else [self._quick, self._slow]:
            if (page := await lane.read(body, charset, url, topics, self._parsing)) is not None:
                return page
        raise FeedError("it takes too much time or memory to parse")

    def close(self) -> None:
        self._quick.close()
        self._slow.close()


class _Lane:
    def __init__(self, workers: int, cpu_seconds: float) -> None:
        self._workers, self._cpu_seconds = workers, cpu_seconds
        # The workers stop when this pipe closes, which it does even if we are killed.
        self._lifeline = multiprocessing.Pipe(duplex=False)
        self._places = asyncio.Semaphore(4 * workers)
        self._pool: ProcessPoolExecutor | None = None

    async def read(self, *arguments: Any) -> Page | None:
        async with self._places:
            pool = self._pool = self._pool or ProcessPoolExecutor(
                self._workers, multiprocessing.get_context("spawn"), _start_worker, (self._lifeline[0],)
            )
            try:
                return await asyncio.wrap_future(pool.submit(_read_within, self._cpu_seconds, *arguments))
            except BrokenProcessPool:
                self._pool = None if self._pool is pool else self._pool
                return None

    def close(self) -> None:
        self._lifeline[1].close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._lifeline[0].close()


def _start_worker(lifeline: Connection) -> None:
    def end_with_parent() -> None:
        wait([lifeline])
        _unwanted.set()
        os.kill(os.getpid(), signal.SIGVTALRM)
        # A parent that is alive ends us sooner, and in good order.
        time.sleep(_ORPHAN_SECONDS)
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _give_up(*_: object) -> None:
    raise _OutOfTime


def _read_within(cpu_seconds: float, *arguments: Any) -> Page | None:
    try:
        signal.signal(signal.SIGVTALRM, _give_up)
        signal.setitimer(signal.ITIMER_VIRTUAL, cpu_seconds)
        try:
            return None if _unwanted.is_set() else read_page(*arguments)
        finally:
            signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
    except _OutOfTime:
        return None
    except FeedError:
        raise
    except Exception as error:
        raise FeedError(f"it cannot be parsed ({type(error).__name__})") from None
