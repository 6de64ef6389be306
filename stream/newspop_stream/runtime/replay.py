"""The replay driver: a recording is one partition, read in order of arrival."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from itertools import groupby, islice, takewhile

from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.engine.outputs import Outcome
from newspop_stream.events import Event
from newspop_stream.learning.learner import Learner
from newspop_stream.stores.protocol import OffsetUpdate
from newspop_stream.times import MINUTE

BATCH_SIZE = 2000
_PARTITION = "recording"
_ROUNDS_PER_HORIZON = 8


class Replay:
    """Feeds an engine whose store starts empty. The result does not depend on the size of the batches.

    With `learn`, the learner has its turn at fixed times of the clock, which no batch crosses.
    """

    def __init__(self, engine: Engine, batch_size: int = BATCH_SIZE, *, learn: bool = False) -> None:
        self.engine = engine
        self.time: int | None = None
        """How far the clock has run."""
        self._batch_size = batch_size
        self._offset: int | None = None
        self._learner = Learner(engine.store, engine.rules.horizon) if learn else None
        self._period = max(10 * MINUTE, engine.rules.horizon // _ROUNDS_PER_HORIZON) if learn else 2**62
        self._last_boundary: int | None = None
        self._quiet_from = 0

    async def run(self, events: Iterable[Event], until: int | None = None) -> AsyncIterator[Outcome]:
        """Play events in order of arrival, and run the clock to `until`, inclusive, else to the last one."""
        if until is not None:
            events = takewhile(lambda event: event.arrival <= until, events)
        for _, between_boundaries in groupby(events, lambda event: event.arrival // self._period):
            while batch := list(islice(between_boundaries, self._batch_size)):
                async for outcome in self._learn_up_to(batch[0].arrival):
                    yield outcome
                self.time = batch[-1].arrival
                self._quiet_from = self.time + self.engine.rules.window + 2 * self._period
                yield await self._apply(batch, self.time)
        self.time = self.time if until is None else until
        if self.time is not None:
            async for outcome in self._learn_up_to(self.time):
                yield outcome
            # A step runs when the clock has passed it, so go just past the end.
            yield await self._apply([], self.time + 1)

    async def _learn_up_to(self, time: int) -> AsyncIterator[Outcome]:
        last, self._last_boundary = self._last_boundary, time // self._period
        if self._learner is None or last is None:
            return
        # A window after the last event nothing is left to settle, so a long gap costs nothing.
        for boundary in range(last + 1, min(time, self._quiet_from) // self._period + 1):
            yield await self._apply([], boundary * self._period)
            if await self._learner.is_due() and (scorer := await self._learner.learn()):
                self.engine.scorer = scorer

    async def _apply(self, events: Sequence[Event], time: int) -> Outcome:
        await asyncio.sleep(0)  # The memory store never waits, so this is where Ctrl-C gets in.
        update = OffsetUpdate(_PARTITION, self._offset, (self._offset or 0) + len(events), time)
        outcome = await self.engine.apply(Batch(events, [update], [_PARTITION], max_due=None))
        self._offset = update.end
        return outcome
