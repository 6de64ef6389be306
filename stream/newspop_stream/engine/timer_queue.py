"""The timers that fall due within one batch."""

import heapq
from collections.abc import Iterator, Mapping

from newspop_stream.engine.working_set import WorkingSet
from newspop_stream.rules.item import Item
from newspop_stream.rules.targets import TargetRecord


class TimerQueue:
    """Each record has at most one timer, its `due`. Those from `end` on are left to the store's own queue.

    When a record's timer is set anew, the old entry stays here, so check an entry against the record's `due`.
    """

    def __init__(self, working_set: WorkingSet, end: int) -> None:
        self.end = end
        self.heap: list[tuple[int, str]] = []
        """Of times and keys."""
        self._working_set = working_set
        records: Mapping[str, Item | TargetRecord]
        for records in (working_set.items, working_set.targets):
            for key, record in records.items():
                if record.due is not None and record.due < end:
                    self.heap.append((record.due, key))
        heapq.heapify(self.heap)

    def add(self, key: str, due: int | None) -> None:
        """Also marks the record as touched, since its timer is stored in it."""
        self._working_set.touched.add(key)
        if due is not None and due < self.end:
            heapq.heappush(self.heap, (due, key))

    def pop(self, before: int) -> Iterator[tuple[int, str]]:
        """In time order, including those that are added meanwhile."""
        while self.heap and self.heap[0][0] < before:
            yield heapq.heappop(self.heap)
