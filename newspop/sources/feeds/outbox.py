"""Hand all feeds' events to the sink, with the checkpoint when one is due."""

import asyncio
import time
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

from newspop.sinks.protocol import Checkpoint, Sink
from newspop.sources.feeds.items.joining import Joiner
from newspop.sources.feeds.items.memory import Memory
from newspop.sources.feeds.items.merging import merge, news_event
from newspop.sources.feeds.parsing.entries import Entry
from newspop.sources.protocol import retry_until_sent
from newspop_stream.errors import SinkUnavailable

CHECKPOINT = "feeds"
_BATCH_SIZE = 200
# A recording keeps every checkpoint, so those that can wait have a budget.
_CHECKPOINT_BYTES_PER_SECOND = 100
_CHECKPOINT_BURST_SECONDS = 10_000


class Change(NamedTuple):
    item_id: str
    entry: Entry
    position: int | None


class Outbox:
    def __init__(self, sink: Sink, memory: Memory, once: bool) -> None:
        self.memory = memory
        self._sink = sink
        self._once = once
        self._lock = asyncio.Lock()
        self._joiner = Joiner()
        self._last: list[dict[str, Any]] = []
        """A single pass holds back its last event, since a checkpoint is only kept along with one."""
        self._next_checkpoint = float("-inf")

    async def send(self, feed: str, changes: Sequence[Change]) -> None:
        async with self._lock:
            events = self._events(feed, changes)
            if self._once:
                events = self._last + events
                self._last = [events.pop()] if events else []
            for start in range(0, len(events), _BATCH_SIZE):
                is_due = not self._once and start == 0 and time.monotonic() >= self._next_checkpoint
                await self._deliver(events[start : start + _BATCH_SIZE], is_due)

    async def finish(self) -> None:
        if self._last:
            await self._deliver(self._last, is_checkpoint_due=True)

    def _events(self, feed: str, changes: Sequence[Change]) -> list[dict[str, Any]]:
        events = []
        for item_id, entry, position in changes:
            merge(self.memory, feed, item_id, entry)
            joined = [other for other in self._joiner.add(item_id, entry) if other != item_id]
            events.append(self._event(item_id, position))
            events += [self._event(other, None) for other in joined]
        return [event for event in events if event]

    def _event(self, item_id: str, position: int | None) -> dict[str, Any] | None:
        event = news_event(self.memory, item_id)
        url = self._joiner.publishers_url(item_id)
        if event and url:
            event["aliases"] = [url, *event.get("aliases", ())]
        if event and position:
            event["position"] = position
        return event

    async def _deliver(self, events: Sequence[dict[str, Any]], is_checkpoint_due: bool) -> None:
        """It waits out a failing sink, since an entry may have left its feed by the next poll."""
        is_needed = self.memory.must_be_saved
        checkpoint = self._checkpoint() if is_needed or is_checkpoint_due else None
        if checkpoint and not is_needed:
            try:
                await self._sink.send(events, checkpoint)
                return
            except SinkUnavailable:
                # In Kafka, a second collector of feeds shuts out our checkpoints, but not our events.
                checkpoint = None
        await retry_until_sent(partial(self._sink.send, events, checkpoint), self._once)

    def _checkpoint(self) -> Checkpoint:
        state = self.memory.checkpoint()
        self.memory.must_be_saved = False
        now = time.monotonic()
        if now >= self._next_checkpoint:
            cost = sum(map(len, state.values())) / _CHECKPOINT_BYTES_PER_SECOND
            self._next_checkpoint = max(self._next_checkpoint, now - _CHECKPOINT_BURST_SECONDS) + cost
        return Checkpoint(CHECKPOINT, state)
