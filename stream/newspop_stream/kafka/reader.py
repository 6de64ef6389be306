"""Read partitions as runs of records, from the offsets that the store holds.

A run says at which stored offset it starts, and the store accepts it only there. So whatever loses or
repeats a run (a rebalance, a lost reply, Redis losing data) ends in a fence, and then in reading on from
the stored offset.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CorruptRecordException

from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.resuming import StartOffset, partition_name, resume, salvage
from newspop_stream.rules.clock import least_time
from newspop_stream.steady_clock import uptime
from newspop_stream.stores.protocol import LastRecord
from newspop_stream.stores.redis.store import StoredOffset
from newspop_stream.times import MINUTE, SECOND, wall_time

logger = logging.getLogger(__name__)

MAX_RECORDS = 1000
_WAIT_MS = 100
_IDLE_REPORT_MS = 250
_FEEDBACK_LEAD = MINUTE
_SILENCE_BEFORE_WARNING = 15 * SECOND
_SECONDS_UNWATCHED = 3


@dataclass(slots=True)
class PartitionState:
    """One unbroken reading of a partition. Once it is void, its runs are dropped."""

    partition: TopicPartition
    fetched: int | None
    """Where the last run ended."""
    position: int = 0
    """Where the next run's records begin."""
    lost: int = 0
    is_recreated: bool = False
    """These two go with the next run, so that its write counts them, once."""
    time_of_first: int | None = None
    applied: int | None = None
    highwater: int = 0
    void: bool = False
    reported: int = 0
    early: list[ConsumerRecord] = field(default_factory=list)
    """Fetched, but held back."""
    is_at_end: bool = False
    answered: int = 0
    asked_after: int = 0
    """When the answer before the latest came. The latest may have lain unread while the process was paused."""
    watched: float = 0

    @classmethod
    def at(cls, partition: TopicPartition, bookmark: StoredOffset | None, place: StartOffset) -> "PartitionState":
        time_of_first = bookmark.last_record.time_of_first if bookmark and bookmark.last_record else None
        return cls(partition, bookmark.offset if bookmark else None, *place, time_of_first)

    def note_answer(self, at: int) -> None:
        """While Kafka was silent the partition may have been replaced, so it is then checked like a new one."""
        if at != self.answered:
            self.void |= self.is_at_end and time.monotonic() - self.watched > _SECONDS_UNWATCHED
            self.asked_after, self.answered, self.watched = self.answered, at, time.monotonic()


class Fetch(NamedTuple):
    cursor: PartitionState
    start: int | None
    end: int
    records: list[ConsumerRecord]
    read_to_end_at: int
    """When the partition was known to hold nothing more, or 0."""
    last_record: LastRecord | None
    lost: int
    """How many of its offsets were deleted or corrupt."""
    is_recreated: bool


class Reader:
    """Feedback is read behind the news. In a backlog it would otherwise pile up, waiting for its items."""

    def __init__(self, inputs: InputTopics, bookmarks: Callable[[], Awaitable[Mapping[str, StoredOffset]]]):
        self.cursors: dict[TopicPartition, PartitionState] = {}
        self.partitions: dict[str, list[str]] = {topic: [] for topic in inputs.topics}
        """All partitions by topic, whichever worker reads them."""
        self.times: Mapping[str, int] = {}
        """The partitions' times, as last seen in the store."""
        self.inputs = inputs
        self._bookmarks = bookmarks
        self._warned_at = wall_time()

    def clock_partitions(self) -> list[str]:
        """No item depends on a post, so posts have no say in the clock."""
        return [
            partition for topic in (*self.inputs.news, *self.inputs.feedback) for partition in self.partitions[topic]
        ]

    def restart(self) -> None:
        for cursor in self.cursors.values():
            cursor.void = True
        self.cursors = {}

    async def read(self, consumer: AIOKafkaConsumer, assigned: Collection[TopicPartition]) -> list[Fetch]:
        cursors = self.cursors
        if unplaced := [p for p in assigned if p not in cursors or cursors[p].void]:
            stored, began = await self._bookmarks(), time.monotonic()
            bookmarks = {partition: stored.get(partition_name(partition)) for partition in unplaced}
            self.times = {}  # The store may have lost data, and gone back in time.
            places = await resume(consumer, bookmarks)
            # Placing many partitions takes a while, which must not pass for a silence of Kafka's.
            self._warned_at = wall_time()
            for cursor in cursors.values():
                cursor.watched += time.monotonic() - began
            cursors.update({p: PartitionState.at(p, bookmarks[p], place) for p, place in places.items()})
        runs = await self._fetch(consumer, [cursors[partition] for partition in assigned])
        return runs if cursors is self.cursors else []

    async def _fetch(self, consumer: AIOKafkaConsumer, cursors: list[PartitionState]) -> list[Fetch]:
        if wanted := [cursor.partition for cursor in cursors if not cursor.early]:
            wait_ms = 0 if any(self._releasable(cursor.early[:1]) for cursor in cursors) else _WAIT_MS
            try:
                fetched = await consumer.getmany(*wanted, timeout_ms=wait_ms, max_records=MAX_RECORDS)
            except CorruptRecordException as error:
                fetched = await _salvaged(consumer, [cursor for cursor in cursors if not cursor.early], str(error))
        else:
            fetched = {}
            await asyncio.sleep(_WAIT_MS / 1000)
        for topic in self.partitions:
            numbers = consumer.partitions_for_topic(topic) or ()
            self.partitions[topic] = [partition_name(TopicPartition(topic, number)) for number in numbers]
        self._warn_if_cut_off(consumer, wanted)
        runs = [await self._run(consumer, cursor, fetched.get(cursor.partition, [])) for cursor in cursors]
        return [run for run in runs if run]

    async def _run(
        self, consumer: AIOKafkaConsumer, cursor: PartitionState, records: list[ConsumerRecord]
    ) -> Fetch | None:
        partition, start = cursor.partition, cursor.fetched
        cursor.note_answer(consumer.last_poll_timestamp(partition) or 0)
        if cursor.void:
            return None
        records = cursor.early or records
        if partition.topic in self.inputs.feedback:
            ready = self._releasable(records)
            records, cursor.early = records[:ready], records[ready:]
        now = uptime()
        if not records and not cursor.lost and now - cursor.reported < _IDLE_REPORT_MS:
            return None
        # The position, unlike the last record's offset, is also past transaction markers and aborted records.
        end = cursor.early[0].offset if cursor.early else await consumer.position(partition)
        highwater = consumer.highwater(partition)
        cursor.highwater = highwater or 0
        cursor.is_at_end = highwater is not None and end >= highwater
        if records and records[0].offset == 0:
            cursor.time_of_first = records[0].timestamp
        last = LastRecord(records[-1].offset, records[-1].timestamp, cursor.time_of_first) if records else None
        read_to_end_at = cursor.asked_after if cursor.is_at_end else 0
        run = Fetch(cursor, start, end, records, read_to_end_at, last, cursor.lost, cursor.is_recreated)
        cursor.fetched, cursor.position, cursor.reported, cursor.lost, cursor.is_recreated = end, end, now, 0, False
        return run

    def _warn_if_cut_off(self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]) -> None:
        now = wall_time()
        # The wall clock may have been set back.
        self._warned_at = min(self._warned_at, now)
        heard = max([self._warned_at, *(consumer.last_poll_timestamp(partition) or 0 for partition in partitions)])
        if partitions and now - heard > _SILENCE_BEFORE_WARNING:
            logger.warning("Kafka is not answering, so the clock stands still; retrying")
            self._warned_at = now

    def _releasable(self, feedback: list[ConsumerRecord]) -> int:
        news = [partition for topic in self.inputs.news for partition in self.partitions[topic]]
        limit = least_time(self.times, news) + _FEEDBACK_LEAD
        if limit >= wall_time():
            return len(feedback)
        return next((i for i, record in enumerate(feedback) if record.timestamp > limit), len(feedback))


async def _salvaged(
    consumer: AIOKafkaConsumer, cursors: list[PartitionState], error: str
) -> dict[TopicPartition, list[ConsumerRecord]]:
    """The error took the other partitions' records with it, so they are fetched again."""
    fetched = {}
    for cursor in cursors:
        consumer.seek(cursor.partition, cursor.position)
        if str(cursor.partition) in error:
            fetched[cursor.partition], lost = await salvage(consumer, cursor.partition, cursor.position, MAX_RECORDS)
            cursor.lost += lost
    return fetched
