"""End the worker when any of its tasks fails. Faust would instead restart a failed agent, past its batch."""

import asyncio
from collections.abc import Coroutine
from typing import Any

Work = Coroutine[Any, Any, None]


class Supervisor:
    def __init__(self) -> None:
        self.failure: asyncio.Future[None] = asyncio.Future()
        """Gets the first error."""

    def start(self, work: Work) -> asyncio.Task[None]:
        return asyncio.create_task(self.watch(work))

    async def watch(self, work: Work) -> None:
        try:
            await work
        except Exception as error:
            if not self.failure.done():
                self.failure.set_exception(error)
