"""Share one computation between all who ask the same thing at about the same time."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

FRESH_SECONDS = 0.25

Answer = TypeVar("Answer")


class ShortCache(Generic[Answer]):
    """An answer, or a failure, is given again for `FRESH_SECONDS` after it is ready."""

    def __init__(self) -> None:
        self._answers: dict[Hashable, asyncio.Task[Answer]] = {}

    async def get(self, question: Hashable, compute: Callable[[], Coroutine[Any, Any, Answer]]) -> Answer:
        task = self._answers.get(question)
        if task is None:
            task = asyncio.create_task(compute())
            self._answers[question] = task
            task.add_done_callback(lambda _: task.get_loop().call_later(FRESH_SECONDS, self._answers.pop, question))
        # A client that leaves must not cancel what others wait for.
        return await asyncio.shield(task)
