"""Runs wait here for their agent, so that all that comes during one write makes the next batch."""

import asyncio
from collections.abc import AsyncIterable

from newspop_stream.kafka.reader import MAX_RECORDS, Fetch

_BYTES_PER_RECORD = 2000


class Inbox:
    def __init__(self) -> None:
        self.size = 0
        """In records, of which a large one counts as several."""
        self._runs: dict[int, Fetch] = {}
        self._has_runs, self._has_room = asyncio.Event(), asyncio.Event()

    async def fill(self, fetches: AsyncIterable[list[Fetch]]) -> None:
        async for runs in fetches:
            await self.put(runs)

    async def put(self, runs: list[Fetch]) -> None:
        size = sum(1 + len(record.value or b"") // _BYTES_PER_RECORD for run in runs for record in run.records)
        if self.size and self.size + size > MAX_RECORDS:
            self._has_room.clear()
            await self._has_room.wait()
        for run in runs:
            earlier = self._runs.get(id(run.cursor))
            # Faust drops runs in a rebalance, and joining across the gap would hide it from the store's fence.
            if earlier and earlier.end != run.start:
                run.cursor.void = True
            self._runs[id(run.cursor)] = _joined(earlier, run) if earlier else run
        self.size += size
        self._has_runs.set()

    async def take(self) -> list[Fetch]:
        """One run for each partition. It may be empty, if their cursors have become void."""
        await self._has_runs.wait()
        runs, self._runs, self.size = self._runs, {}, 0
        self._has_runs.clear()
        self._has_room.set()
        return [run for run in runs.values() if not run.cursor.void]


def _joined(earlier: Fetch, later: Fetch) -> Fetch:
    return later._replace(
        start=earlier.start,
        records=earlier.records + later.records,
        read_to_end_at=max(earlier.read_to_end_at, later.read_to_end_at),
        last_record=later.last_record or earlier.last_record,
        lost=earlier.lost + later.lost,
        is_recreated=earlier.is_recreated or later.is_recreated,
    )
