"""Checkpoints in a compacted topic: a record for each source's state, and one for each key of its table."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from aiokafka import AIOKafkaConsumer, TopicPartition

from newspop.sinks.protocol import Checkpoint
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.producer import Record
from newspop_stream.kafka.client.topic_reader import open_topic_reader
from newspop_stream.kafka.client.topics import partitions_of, translating_kafka_errors

_POLL_SECONDS = 0.2


def checkpoint_records(checkpoint: Checkpoint) -> list[Record]:
    records: list[Record] = [(checkpoint.source.encode(), msgspec.json.encode(checkpoint.state), [])]
    prefix = _table_prefix(checkpoint.source)
    for key, value in checkpoint.changes.items():
        records.append((prefix + key.encode(), None if value is None else msgspec.json.encode(value), []))
    return records


async def read_checkpoint(cluster: Cluster, topic: str, source: str, on_progress: Callable[[], None]) -> Checkpoint:
    await _wait_for_open_transactions(cluster, topic)
    state = None
    table: dict[str, Any] = {}
    state_key = source.encode()
    prefix = _table_prefix(source)
    async with open_topic_reader(cluster, [topic]) as reader:
        async for records in reader.everything():
            if records:
                on_progress()
            for record in records:
                if record.key == state_key:
                    state = record.value
                elif record.key and record.key.startswith(prefix):
                    key = record.key.removeprefix(prefix).decode()
                    if record.value is None:
                        table.pop(key, None)
                    else:
                        table[key] = msgspec.json.decode(record.value)
    return Checkpoint(source, state and msgspec.json.decode(state), table)


def _table_prefix(source: str) -> bytes:
    return source.encode() + b"\0"


async def _wait_for_open_transactions(cluster: Cluster, topic: str) -> None:
    """Another source's open transaction hides all that was committed after it began, our latest checkpoint too."""
    partitions = await partitions_of(cluster, [topic])
    written = await _end_offsets(cluster, partitions, "read_uncommitted")
    while True:
        readable = await _end_offsets(cluster, partitions, "read_committed")
        if all(readable[partition] >= written[partition] for partition in partitions):
            return
        await asyncio.sleep(_POLL_SECONDS)


async def _end_offsets(cluster: Cluster, partitions: list[TopicPartition], isolation: str) -> dict[TopicPartition, int]:
    consumer = AIOKafkaConsumer(**cluster.client, isolation_level=isolation)
    try:
        async with translating_kafka_errors(cluster):
            await consumer.start()
            consumer.assign(partitions)
            return dict(await consumer.end_offsets(partitions))
    finally:
        # Stopped soon after its start, aiokafka leaks its own cancellation.
        with suppress(asyncio.CancelledError):
            await consumer.stop()
