"""Stop cleanly on Ctrl-C or SIGTERM."""

import asyncio
import gc
import signal
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import uvloop


def run_until_signalled(work: Coroutine[Any, Any, None]) -> None:
    async def main() -> None:
        with until_signalled():
            await work

    gc.freeze()
    uvloop.run(main())


@contextmanager
def until_signalled() -> Iterator[None]:
    """Either signal cancels the current task, which then goes on after the block."""
    task = asyncio.current_task()
    assert task is not None
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, task.cancel)
    with suppress(asyncio.CancelledError):
        yield
