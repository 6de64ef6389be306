"""Where to read on in a partition, which may have lost records, or be another one altogether."""

import logging
from collections.abc import Mapping
from typing import NamedTuple

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CorruptRecordException, KafkaTimeoutError

from newspop_stream.stores.protocol import LastRecord
from newspop_stream.stores.redis.store import StoredOffset

logger = logging.getLogger(__name__)

_PROBE_MS = 5000


class StartOffset(NamedTuple):
    """An offset, and what is amiss between the stored one and there."""

    offset: int
    lost: int = 0
    is_recreated: bool = False


def partition_name(partition: TopicPartition) -> str:
    return f"{partition.topic}:{partition.partition}"


async def resume(
    consumer: AIOKafkaConsumer, stored: Mapping[TopicPartition, StoredOffset | None]
) -> dict[TopicPartition, StartOffset]:
    firsts = await consumer.beginning_offsets(list(stored))
    ends = await consumer.end_offsets(list(stored))
    starts = {}
    for partition, offset in stored.items():
        first = firsts[partition]
        end = ends[partition]
        starts[partition] = (
            await _start_offset(consumer, partition, offset, first, end) if offset else StartOffset(first)
        )
        consumer.seek(partition, starts[partition].offset)
    return starts


async def _start_offset(
    consumer: AIOKafkaConsumer, partition: TopicPartition, stored: StoredOffset, first: int, end: int
) -> StartOffset:
    name = partition_name(partition)
    offset, last = stored
    if offset < first:
        logger.error("%s: Kafka deleted offsets %d to %d before they were read", name, offset, first - 1)
        return StartOffset(first, lost=first - offset)
    is_replaced = offset > end
    if not is_replaced and last and first <= last.offset < offset:
        is_replaced = await _is_replaced(consumer, partition, last)
    if not is_replaced:
        return StartOffset(offset)
    if last and first < end and (first > 0 or await _time_at(consumer, partition, 0) == last.time_of_first):
        # A broker that crashed has lost the partition's end. To read it afresh would count the rest twice.
        later = (await consumer.offsets_for_times({partition: last.time + 1}))[partition]
        logger.error("%s has lost records that were read: reading on from those that are newer", name)
        return StartOffset(later.offset if later else end, is_recreated=True)
    logger.error("%s is not the partition that was read up to offset %d: reading it afresh", name, offset)
    return StartOffset(first, is_recreated=True)


async def _is_replaced(consumer: AIOKafkaConsumer, partition: TopicPartition, last: LastRecord) -> bool:
    return await _time_at(consumer, partition, last.offset) not in (None, last.time)


async def _time_at(consumer: AIOKafkaConsumer, partition: TopicPartition, offset: int) -> int | None:
    try:
        record = await _record_from(consumer, partition, offset)
    except CorruptRecordException:
        return None
    return record.timestamp if record and record.offset == offset else None


async def _record_from(consumer: AIOKafkaConsumer, partition: TopicPartition, offset: int) -> ConsumerRecord | None:
    consumer.seek(partition, offset)
    return await _next_record(consumer, partition)


async def _next_record(consumer: AIOKafkaConsumer, partition: TopicPartition) -> ConsumerRecord | None:
    found = await consumer.getmany(partition, timeout_ms=_PROBE_MS, max_records=1)
    return next(iter(found.get(partition, ())), None)


async def salvage(
    consumer: AIOKafkaConsumer, partition: TopicPartition, offset: int, limit: int
) -> tuple[list[ConsumerRecord], int]:
    """After a failed checksum, fetch again. Gives the sound records from here, or else skips the damaged ones.

    The number is of the offsets that were skipped.
    """
    end = (await consumer.end_offsets([partition]))[partition]
    records: list[ConsumerRecord] = []
    consumer.seek(partition, offset)
    try:
        while offset < end and len(records) < limit and (record := await _next_record(consumer, partition)):
            records.append(record)
            offset = record.offset + 1
    except CorruptRecordException:
        if not records:
            sound = await _next_sound_offset(consumer, partition, offset, end)
            logger.error(
                "%s: offsets %d to %d are corrupt: skipping them", partition_name(partition), offset, sound - 1
            )
            consumer.seek(partition, sound)
            return [], sound - offset
    consumer.seek(partition, offset)
    return records, 0


async def _next_sound_offset(consumer: AIOKafkaConsumer, partition: TopicPartition, corrupt: int, end: int) -> int:
    """aiokafka does not say where a corrupt batch ends: stride out of it, and then halve the last stride."""
    sound = end
    stride = 1
    while sound - corrupt > 1:
        offset = min(corrupt + stride, (corrupt + sound) // 2)
        try:
            if not await _record_from(consumer, partition, offset) and await consumer.position(partition) == offset:
                raise KafkaTimeoutError(f"no answer for {partition_name(partition)}")
            sound = offset
        except CorruptRecordException:
            corrupt = offset
            stride *= 2
    return sound
