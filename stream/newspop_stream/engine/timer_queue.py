"""The timed steps that fall within one batch."""

import heapq
from collections.abc import Iterator, Mapping

from newspop_stream.engine.working_set import WorkingSet
from newspop_stream.rules.item import Item
from newspop_stream.rules.targets import TargetRecord


class TimerQueue:
    """Those from `end` on are left to the store's index. A step stays here even if its record is planned anew."""

    def __init__(self, working_set: WorkingSet, end: int) -> None:
        self.end = end
        self.steps: list[tuple[int, str]] = []
        """A heap of times and keys."""
        self._working_set = working_set
        records: Mapping[str, Item | TargetRecord]
        for records in (working_set.items, working_set.addresses):
            self.steps += [(r.due, key) for key, r in records.items() if r.due is not None and r.due < end]
        heapq.heapify(self.steps)

    def add(self, key: str, due: int | None) -> None:
        """A record's time is part of it, so it will be written."""
        self._working_set.touched.add(key)
        if due is not None and due < self.end:
            heapq.heappush(self.steps, (due, key))

    def take(self, before: int) -> Iterator[tuple[int, str]]:
        """In time order, with those that are added meanwhile."""
        while self.steps and self.steps[0][0] < before:
            yield heapq.heappop(self.steps)
