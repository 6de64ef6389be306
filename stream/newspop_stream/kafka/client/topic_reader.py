"""Read topics without joining a consumer group, so that no worker notices."""

import re
from asyncio import CancelledError
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from math import inf

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition

from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.records import RESENT
from newspop_stream.kafka.client.topics import partitions_of, translating_kafka_errors
from newspop_stream.times import wall_time

_WAIT_MS = 200


def _repeats(record: ConsumerRecord, starts: dict[TopicPartition, int]) -> bool:
    original = re.fullmatch(rb"(\d{1,10})@(\d{1,19})", dict(record.headers).get(RESENT) or b"")
    return original is not None and int(original[2]) >= starts.get(TopicPartition(record.topic, int(original[1])), inf)


@asynccontextmanager
async def open_topic_reader(
    cluster: Cluster, topics: Sequence[str], group: str | None = None
) -> AsyncIterator["TopicReader"]:
    partitions = await partitions_of(cluster, topics)
    consumer = AIOKafkaConsumer(
        **cluster.client,
        group_id=group,
        isolation_level="read_committed",
        enable_auto_commit=False,
        auto_offset_reset="earliest",
        fetch_max_wait_ms=_WAIT_MS,
    )
    try:
        async with translating_kafka_errors(cluster):
            await consumer.start()
            consumer.assign(partitions)
            yield TopicReader(consumer, partitions)
    finally:
        # Stopped soon after its start, aiokafka leaks its own cancellation, which would hide the real error.
        with suppress(CancelledError):
            await consumer.stop()


class TopicReader:
    def __init__(self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]) -> None:
        self._consumer = consumer
        self._partitions = partitions

    async def before_group(self) -> AsyncIterator[list[ConsumerRecord]]:
        """What the group has passed, a fetch at a time. Reading then carries on from the group's offsets."""
        ends = await self._consumer.end_offsets(self._partitions)
        passed = {p: min(await self._consumer.committed(p) or 0, ends[p]) for p in self._partitions}
        await self._consumer.seek_to_beginning()
        async for records in self._up_to(passed):
            yield records
        for partition, first in (await self._consumer.beginning_offsets(self._partitions)).items():
            self._consumer.seek(partition, max(first, passed[partition]))

    async def latest(self, per_topic: int) -> list[ConsumerRecord]:
        """About this many records from the end of each topic."""
        firsts = await self._consumer.beginning_offsets(self._partitions)
        ends = await self._consumer.end_offsets(self._partitions)
        for partition in self._partitions:
            share = -(-per_topic // sum(other.topic == partition.topic for other in self._partitions))
            self._consumer.seek(partition, max(firsts[partition], ends[partition] - share))
        return [record async for records in self._up_to(ends) for record in records]

    async def between(self, since: int | None, until: int | None) -> AsyncIterator[list[ConsumerRecord]]:
        """The records of this span, inclusive, a fetch at a time. With no `until` it never ends.

        A record that was sent again is left out if its original is among them, so that an increment is there once.
        """
        if since is not None:
            found = await self._consumer.offsets_for_times(dict.fromkeys(self._partitions, max(since, 0)))
            ends = await self._consumer.end_offsets(self._partitions)
            for partition, first in found.items():
                self._consumer.seek(partition, first.offset if first else ends[partition])
        starts = {partition: await self._consumer.position(partition) for partition in self._partitions}

        def within(records: list[ConsumerRecord]) -> list[ConsumerRecord]:
            return [
                r
                for r in records
                if (since is None or r.timestamp >= since)
                and (until is None or r.timestamp <= until)
                and not _repeats(r, starts)
            ]

        while until is None or wall_time() <= until:
            yield within(await self._fetch())
        async for records in self.everything():
            yield within(records)

    async def everything(self) -> AsyncIterator[list[ConsumerRecord]]:
        """From where we are to the present end, a fetch at a time."""
        async for records in self._up_to(await self._consumer.end_offsets(self._partitions)):
            yield records

    async def _up_to(self, ends: dict[TopicPartition, int]) -> AsyncIterator[list[ConsumerRecord]]:
        while behind := [p for p, end in ends.items() if await self._consumer.position(p) < end]:
            yield [r for r in await self._fetch(*behind) if r.offset < ends[TopicPartition(r.topic, r.partition)]]

    async def _fetch(self, *partitions: TopicPartition) -> list[ConsumerRecord]:
        fetched = await self._consumer.getmany(*partitions, timeout_ms=_WAIT_MS)
        return [record for records in fetched.values() for record in records]
