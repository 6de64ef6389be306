"""The replay driver: a recording is one partition, read in order of arrival."""

from collections.abc import AsyncIterator, Iterable, Sequence
from itertools import islice, takewhile

from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.engine.outputs import Outcome
from newspop_stream.events import Event
from newspop_stream.stores.protocol import Move

BATCH_SIZE = 2000
_PARTITION = "recording"


class Replay:
    """Feeds an engine whose store starts empty. The result does not depend on the size of the batches."""

    def __init__(self, engine: Engine, batch_size: int = BATCH_SIZE) -> None:
        self.engine = engine
        self.time: int | None = None
        """How far the clock has run."""
        self._batch_size = batch_size
        self._offset: int | None = None

    async def run(self, events: Iterable[Event], until: int | None = None) -> AsyncIterator[Outcome]:
        """Play events in order of arrival, and run the clock to `until`, inclusive, else to the last one."""
        remaining = iter(events) if until is None else takewhile(lambda event: event.arrival <= until, events)
        while batch := list(islice(remaining, self._batch_size)):
            self.time = batch[-1].arrival
            yield await self._apply(batch, self.time)
        self.time = self.time if until is None else until
        if self.time is not None:
            # A step runs when the clock has passed it, so go just past the end.
            yield await self._apply([], self.time + 1)

    async def _apply(self, events: Sequence[Event], time: int) -> Outcome:
        move = Move(_PARTITION, self._offset, (self._offset or 0) + len(events), time)
        outcome = await self.engine.apply(Batch(events, [move], [_PARTITION], max_due=None))
        self._offset = move.end
        return outcome
