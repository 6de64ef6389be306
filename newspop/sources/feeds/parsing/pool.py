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

from newspop.sources.feeds.parsing.entries import Page, read_page
from newspop.sources.feeds.settings import LARGE_BYTES, FeedError, Parsing

_QUICK_CPU_SECONDS = 1
_SLOW_CPU_SECONDS = 30
_ORPHAN_SECONDS = 3
_parent_has_closed = threading.Event()


class _OutOfTime(BaseException):
    """It is not an `Exception`, since a parser might catch that."""


class Parsers:
    """Feeds that are large, or turn out slow, queue apart from the others."""

    def __init__(self, parsing: Parsing) -> None:
        self._parsing = parsing
        self._quick = _Pool(2, _QUICK_CPU_SECONDS)
        self._slow = _Pool(1, _SLOW_CPU_SECONDS)

    async def read(self, body: bytes, charset: str | None, url: str, topics: Sequence[str]) -> Page:
        for pool in [self._slow] if len(body) > LARGE_BYTES else [self._quick, self._slow]:
            page = await pool.read(body, charset, url, topics, self._parsing)
            if page is not None:
                return page
        raise FeedError("it takes too much time or memory to parse")

    def close(self) -> None:
        self._quick.close()
        self._slow.close()


class _Pool:
    """Processes that start on first use. `read` gives None if its time runs out or its process dies."""

    def __init__(self, workers: int, cpu_seconds: float) -> None:
        self._workers = workers
        self._cpu_seconds = cpu_seconds
        # The workers stop when this pipe closes, which it does even if we are killed.
        self._workers_end, self._our_end = multiprocessing.Pipe(duplex=False)
        self._slots = asyncio.Semaphore(4 * workers)
        self._pool: ProcessPoolExecutor | None = None

    async def read(self, *arguments: Any) -> Page | None:
        async with self._slots:
            if self._pool is None:
                self._pool = ProcessPoolExecutor(
                    max_workers=self._workers,
                    mp_context=multiprocessing.get_context("spawn"),
                    initializer=_start_worker,
                    initargs=(self._workers_end,),
                )
            pool = self._pool
            try:
                return await asyncio.wrap_future(pool.submit(_read_within, self._cpu_seconds, *arguments))
            except BrokenProcessPool:
                if self._pool is pool:
                    self._pool = None
                return None

    def close(self) -> None:
        self._our_end.close()
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        self._workers_end.close()


def _start_worker(parent: Connection) -> None:
    def end_with_parent() -> None:
        wait([parent])
        _parent_has_closed.set()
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
            return None if _parent_has_closed.is_set() else read_page(*arguments)
        finally:
            signal.signal(signal.SIGVTALRM, signal.SIG_IGN)
    except _OutOfTime:
        return None
    except FeedError:
        raise
    except Exception as error:
        raise FeedError(f"it cannot be parsed ({type(error).__name__})") from None
