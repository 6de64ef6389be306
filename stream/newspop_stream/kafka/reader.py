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

from newspop_stream.kafka.topics import Topics
from newspop_stream.rules.clock import least_time
from newspop_stream.times import wall_time

logger = logging.getLogger(__name__)

MAX_RECORDS = 2000
_WAIT_MS = 100
_IDLE_REPORT_MS = 250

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
    applied: int | None = None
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
    """Feedback is not read further than `lead` ahead of the news, or a backlog of it would have to wait."""

    def __init__(self, topics: Topics, lead: int, stored_offsets: Callable[[], Awaitable[Mapping[str, int]]]):
        self.cursors: dict[TopicPartition, Cursor] = {}
        self.partitions: dict[str, list[str]] = {topics.news: [], topics.feedback: []}
        """All partitions by topic, whichever worker reads them."""
        self.times: Mapping[str, int] = {}
        """The partitions' times, as last seen in the store."""
        self._topics = topics
        self._lead = lead
        self._stored_offsets = stored_offsets

    def restart(self) -> None:
        for cursor in self.cursors.values():
            cursor.void = True
        self.cursors = {}

    async def read(self, on_thread: OnThread, assigned: Collection[TopicPartition]) -> list[Run]:
        cursors = self.cursors
        if unplaced := [p for p in assigned if p not in cursors or cursors[p].void]:
            stored = await self._stored_offsets()
            placed = {p: Cursor(p, stored.get(partition_name(p))) for p in unplaced}
            await on_thread(_seek, placed.values())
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
        runs = [await self._run(consumer, cursor, fetched.get(cursor.partition, [])) for cursor in cursors]
        return [run for run in runs if run]

    async def _run(self, consumer: AIOKafkaConsumer, cursor: Cursor, records: list[ConsumerRecord]) -> Run | None:
        partition, start = cursor.partition, cursor.fetched
        records = cursor.early or records
        if partition.topic == self._topics.feedback:
            ready = self._releasable(records)
            records, cursor.early = records[:ready], records[ready:]
        now = wall_time()
        if not records and now - cursor.reported < _IDLE_REPORT_MS:
            return None
        # The position, unlike the last record's offset, is also past transaction markers and aborted records.
        end = cursor.early[0].offset if cursor.early else await consumer.position(partition)
        highwater = consumer.highwater(partition)
        at_end = highwater is not None and end >= highwater
        cursor.fetched, cursor.reported = end, now
        return Run(cursor, start, end, records, consumer.last_poll_timestamp(partition) if at_end else 0)

    def _releasable(self, feedback: list[ConsumerRecord]) -> int:
        limit = least_time(self.times, self.partitions[self._topics.news]) + self._lead
        if limit >= wall_time():
            return len(feedback)
        return next((i for i, record in enumerate(feedback) if record.timestamp > limit), len(feedback))


async def _seek(consumer: AIOKafkaConsumer, cursors: Collection[Cursor]) -> None:
    partitions = [cursor.partition for cursor in cursors]
    firsts, ends = await consumer.beginning_offsets(partitions), await consumer.end_offsets(partitions)
    for cursor in cursors:
        name, stored, first = partition_name(cursor.partition), cursor.fetched, firsts[cursor.partition]
        if stored is not None and stored < first:
            logger.error("%s: Kafka deleted offsets %d to %d before they were read", name, stored, first - 1)
        elif stored is not None and stored > ends[cursor.partition]:
            logger.error("%s ends before offset %d, so it was recreated: reading it from its start", name, stored)
            stored = None
        consumer.seek(cursor.partition, max(first, stored or 0))
