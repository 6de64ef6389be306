"""Read partitions as runs of records, from the offsets that the store holds.

A run says at which stored offset it starts, and the store accepts it only there. So whatever loses or
repeats a run (a rebalance, a lost reply, Redis losing data) ends in a fence, and then in reading on from
the stored offset.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from newspop_stream.inputs import Inputs
from newspop_stream.rules.clock import least_time
from newspop_stream.stores.redis import Bookmark
from newspop_stream.times import MINUTE, SECOND, wall_time

logger = logging.getLogger(__name__)

MAX_RECORDS = 2000
_WAIT_MS = 100
_IDLE_REPORT_MS = 250
_FEEDBACK_LEAD = MINUTE
_SILENCE_BEFORE_WARNING = 15 * SECOND
_BOOKMARK_CHECK_MS = 5000

OnThread = Callable[..., Awaitable[Any]]
"""Awaits `function(consumer, *arguments)` on the thread that owns the aiokafka consumer."""


def partition_name(partition: TopicPartition) -> str:
    return f"{partition.topic}:{partition.partition}"


@dataclass(slots=True)
class Cursor:
    """One unbroken reading of a partition. Once it is void, its runs are dropped."""

    partition: TopicPartition
    fetched: int | None
    """Where the last run ended."""
    position: int = 0
    """The same, once there has been a run."""
    applied: int | None = None
    highwater: int = 0
    void: bool = False
    reported: int = 0
    early: list[ConsumerRecord] = field(default_factory=list)
    """Fetched, but held back."""


class Run(NamedTuple):
    cursor: Cursor
    start: int | None
    end: int
    records: list[ConsumerRecord]
    read_to_end_at: int
    """When the partition was known to hold nothing more, or 0."""


class Reader:
    """Feedback is read behind the news. In a backlog it would otherwise pile up, waiting for its items."""

    def __init__(self, inputs: Inputs, bookmarks: Callable[[], Awaitable[Mapping[str, Bookmark]]]):
        self.cursors: dict[TopicPartition, Cursor] = {}
        self.partitions: dict[str, list[str]] = {topic: [] for topic in inputs.topics}
        """All partitions by topic, whichever worker reads them."""
        self.times: Mapping[str, int] = {}
        """The partitions' times, as last seen in the store."""
        self._inputs = inputs
        self._bookmarks = bookmarks
        self._warned_at = wall_time()

    def restart(self) -> None:
        for cursor in self.cursors.values():
            cursor.void = True
        self.cursors = {}

    async def read(self, on_thread: OnThread, assigned: Collection[TopicPartition]) -> list[Run]:
        cursors = self.cursors
        if unplaced := [p for p in assigned if p not in cursors or cursors[p].void]:
            stored = await self._bookmarks()
            bookmarks = {partition: stored.get(partition_name(partition)) for partition in unplaced}
            await on_thread(_seek, bookmarks)
            placed = {p: Cursor(p, bookmark.offset if bookmark else None) for p, bookmark in bookmarks.items()}
            cursors.update(placed)
        runs: list[Run] = await on_thread(self._fetch, [cursors[partition] for partition in assigned])
        return runs if cursors is self.cursors else []

    async def _fetch(self, consumer: AIOKafkaConsumer, cursors: list[Cursor]) -> list[Run]:
        if wanted := [cursor.partition for cursor in cursors if not cursor.early]:
            wait_ms = 0 if any(self._releasable(cursor.early[:1]) for cursor in cursors) else _WAIT_MS
            fetched = await consumer.getmany(*wanted, timeout_ms=wait_ms, max_records=MAX_RECORDS)
        else:
            fetched = {}
            await asyncio.sleep(_WAIT_MS / 1000)
        for topic in self.partitions:
            numbers = consumer.partitions_for_topic(topic) or ()
            self.partitions[topic] = [partition_name(TopicPartition(topic, number)) for number in numbers]
        self._warn_if_cut_off(consumer, wanted)
        runs = [await self._run(consumer, cursor, fetched.get(cursor.partition, [])) for cursor in cursors]
        return [run for run in runs if run]

    async def _run(self, consumer: AIOKafkaConsumer, cursor: Cursor, records: list[ConsumerRecord]) -> Run | None:
        partition, start = cursor.partition, cursor.fetched
        records = cursor.early or records
        if partition.topic in self._inputs.feedback:
            ready = self._releasable(records)
            records, cursor.early = records[:ready], records[ready:]
        now = wall_time()
        if not records and now - cursor.reported < _IDLE_REPORT_MS:
            return None
        # The position, unlike the last record's offset, is also past transaction markers and aborted records.
        end = cursor.early[0].offset if cursor.early else await consumer.position(partition)
        if (records[0].offset if records else end) < cursor.position:
            # aiokafka starts over when the partition has become shorter than our place in it.
            cursor.void = True
            return None
        highwater = consumer.highwater(partition)
        cursor.highwater = highwater or 0
        at_end = highwater is not None and end >= highwater
        cursor.fetched, cursor.position, cursor.reported = end, end, now
        return Run(cursor, start, end, records, consumer.last_poll_timestamp(partition) if at_end else 0)

    def _warn_if_cut_off(self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]) -> None:
        heard = max([self._warned_at, *(consumer.last_poll_timestamp(partition) or 0 for partition in partitions)])
        if partitions and (now := wall_time()) - heard > _SILENCE_BEFORE_WARNING:
            logger.warning("Kafka is not answering, so the clock stands still; retrying")
            self._warned_at = now

    def _releasable(self, feedback: list[ConsumerRecord]) -> int:
        news = [partition for topic in self._inputs.news for partition in self.partitions[topic]]
        limit = least_time(self.times, news) + _FEEDBACK_LEAD
        if limit >= wall_time():
            return len(feedback)
        return next((i for i, record in enumerate(feedback) if record.timestamp > limit), len(feedback))


async def _seek(consumer: AIOKafkaConsumer, bookmarks: Mapping[TopicPartition, Bookmark | None]) -> None:
    firsts, ends = await consumer.beginning_offsets(list(bookmarks)), await consumer.end_offsets(list(bookmarks))
    for partition, bookmark in bookmarks.items():
        name, first, offset = partition_name(partition), firsts[partition], bookmark.offset if bookmark else 0
        if bookmark and offset < first:
            logger.error("%s: Kafka deleted offsets %d to %d before they were read", name, offset, first - 1)
        elif bookmark and (
            offset > ends[partition] or await _holds_another_record(consumer, partition, bookmark, first)
        ):
            logger.error("%s is not the partition that was read up to offset %d: reading it afresh", name, offset)
            offset = 0
        consumer.seek(partition, max(first, offset))


async def _holds_another_record(
    consumer: AIOKafkaConsumer, partition: TopicPartition, bookmark: Bookmark, first: int
) -> bool:
    """A recreated topic gives itself away by another record at the offset of the last one that we applied."""
    if bookmark.last_record is None or bookmark.last_record[0] < first:
        return False
    offset, timestamp = bookmark.last_record
    consumer.seek(partition, offset)
    found = await consumer.getmany(partition, timeout_ms=_BOOKMARK_CHECK_MS, max_records=1)
    return any(record.offset == offset and record.timestamp != timestamp for record in found.get(partition, ()))
