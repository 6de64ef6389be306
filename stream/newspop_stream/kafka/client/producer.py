"""Send many records at once."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from zlib import crc32

from aiokafka import AIOKafkaProducer

from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.topics import translating_kafka_errors
from newspop_stream.steady_clock import record_time

_STOP_SECONDS = 2
_LAST_REQUESTS_SECONDS = 0.2
_BATCH_BYTES = 512_000

Record = tuple[bytes | None, bytes | None, list[tuple[str, bytes]]]
"""A key, a value and headers."""


@asynccontextmanager
async def open_producer(
    cluster: Cluster, *, idempotent: bool = True, transactional_id: str | None = None
) -> AsyncIterator[AIOKafkaProducer]:
    """Idempotence keeps a retried increment from counting twice, but cannot go on after a refused batch."""
    producer = AIOKafkaProducer(
        **cluster.client,
        acks="all",
        enable_idempotence=idempotent,
        transactional_id=transactional_id,
        max_batch_size=_BATCH_BYTES,
    )
    try:
        async with translating_kafka_errors(cluster):
            await producer.start()
            yield producer
    finally:
        try:
            await asyncio.wait_for(producer.stop(), _STOP_SECONDS)
        except TimeoutError:
            await _abandon(producer)


async def _abandon(producer: AIOKafkaProducer) -> None:
    """aiokafka has no public way to stop without flushing, which in an outage never ends."""
    sender, unsent = producer._sender.sender_task, producer._message_accumulator
    # The first cancellation only makes it wait for its requests.
    while sender.cancel():
        await asyncio.wait([sender], timeout=_LAST_REQUESTS_SECONDS)
    # aiokafka removes a finished batch from `_pending_batches`, so the queued ones must be there too.
    unsent._pending_batches.update(*unsent._batches.values())
    for batch in unsent._pending_batches:
        batch.future.cancel()
    await producer.client.close()


async def send(producer: AIOKafkaProducer, topic: str, records: Iterable[Record]) -> None:
    """Return once the broker has them all. Records with one key keep their order.

    Keys are spread by CRC-32, as librdkafka does: aiokafka's own hash is pure Python, and would cost
    more than all the rest of sending.
    """
    partitions = sorted(await producer.partitions_for(topic))
    by_partition: dict[int, list[Record]] = defaultdict(list)
    for record in records:
        by_partition[partitions[crc32(record[0] or b"") % len(partitions)]].append(record)
    now = record_time()
    deliveries = []
    for partition, partition_records in by_partition.items():
        batch = producer.create_batch()
        for key, value, headers in partition_records:
            if batch.append(timestamp=now, key=key, value=value, headers=headers) is None:
                deliveries.append(await producer.send_batch(batch, topic, partition=partition))
                batch = producer.create_batch()
                batch.append(timestamp=now, key=key, value=value, headers=headers)
        deliveries.append(await producer.send_batch(batch, topic, partition=partition))
    for outcome in await asyncio.gather(*deliveries, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
