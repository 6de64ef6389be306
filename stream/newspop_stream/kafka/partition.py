"""How far one partition has been read, and the records that each fetch brought."""

import time
from typing import NamedTuple

from aiokafka import ConsumerRecord, TopicPartition

from newspop_stream.kafka.resuming import StartOffset, partition_name
from newspop_stream.stores.protocol import LastRecord
from newspop_stream.stores.redis.store import StoredOffset

_SECONDS_UNWATCHED = 3


class Fetch(NamedTuple):
    """Consecutive records of one partition. The store accepts them only if its offset is `start`."""

    state: "PartitionState"
    start: int | None
    end: int
    records: list[ConsumerRecord]
    read_to_end_at: int = 0
    """When the partition was known to hold nothing more, or 0."""
    last_record: LastRecord | None = None
    lost: int = 0
    """How many of its offsets were deleted or corrupt."""
    is_recreated: bool = False


class PartitionState:
    """One unbroken reading of a partition, and the only owner of its offsets.

    Once it is invalid, its fetches are dropped, and the reader begins another from the stored offset.
    """

    def __init__(self, partition: TopicPartition, stored: StoredOffset | None, start: StartOffset) -> None:
        self.partition = partition
        self.name = partition_name(partition)
        self.position = start.offset
        """Where the next fetch's records begin."""
        self.applied: int | None = None
        self.held_back: list[ConsumerRecord] = []
        """Feedback that has been fetched, but waits for the news to catch up."""
        self._is_valid = True
        self._expected_in_store = stored.offset if stored else None
        self._time_of_first = stored.last_record.time_of_first if stored and stored.last_record else None
        # These two go with the next fetch, so that its write counts them, once.
        self._lost = start.lost
        self._is_recreated = start.is_recreated
        self._highwater = 0
        self._is_at_end = False
        self._answered_at = 0
        self._previous_answer_at = 0
        self._watched_at = 0.0

    @property
    def is_valid(self) -> bool:
        return self._is_valid

    @property
    def lag(self) -> int:
        return max(self._highwater - (self.applied or 0), 0)

    @property
    def has_gap(self) -> bool:
        return self._lost > 0

    def invalidate(self) -> None:
        self._is_valid = False

    def note_answer(self, at: int) -> None:
        """While Kafka was silent the partition may have been replaced, so it must then be checked like a new one."""
        if at == self._answered_at:
            return
        if self._is_at_end and time.monotonic() - self._watched_at > _SECONDS_UNWATCHED:
            self.invalidate()
        self._previous_answer_at = self._answered_at
        self._answered_at = at
        self._watched_at = time.monotonic()

    def excuse_silence(self, seconds: float) -> None:
        """For so long we did not ask."""
        self._watched_at += seconds

    def note_corrupt(self, offsets: int) -> None:
        self._lost += offsets

    def note_applied(self, fetch: Fetch) -> None:
        self.applied = fetch.end

    def advance(self, records: list[ConsumerRecord], end: int, highwater: int | None) -> Fetch:
        self._highwater = highwater or 0
        self._is_at_end = highwater is not None and end >= highwater
        if records and records[0].offset == 0:
            self._time_of_first = records[0].timestamp
        fetch = Fetch(
            state=self,
            start=self._expected_in_store,
            end=end,
            records=records,
            # The latest answer may have lain unread while the process was paused, so go by the one before.
            read_to_end_at=self._previous_answer_at if self._is_at_end else 0,
            last_record=LastRecord(records[-1].offset, records[-1].timestamp, self._time_of_first) if records else None,
            lost=self._lost,
            is_recreated=self._is_recreated,
        )
        self.position = end
        self._expected_in_store = end
        self._lost = 0
        self._is_recreated = False
        return fetch

    def join(self, earlier: Fetch, later: Fetch) -> Fetch:
        """Faust drops fetches in a rebalance. Joining across such a gap would hide it from the store."""
        if earlier.end != later.start:
            self.invalidate()
        return later._replace(
            start=earlier.start,
            records=earlier.records + later.records,
            read_to_end_at=max(earlier.read_to_end_at, later.read_to_end_at),
            last_record=later.last_record or earlier.last_record,
            lost=earlier.lost + later.lost,
            is_recreated=earlier.is_recreated or later.is_recreated,
        )
