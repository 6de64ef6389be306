"""The messages that workers rejected, and sending them again.

A consumer group's offset marks how far `newspop.rejected` has been dealt with. It moves in the same transaction
as the sends, so an increment is sent again once, however often one asks.
"""

from asyncio import gather
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import NamedTuple

from aiokafka import AIOKafkaProducer, ConsumerRecord, TopicPartition

from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.client.producer import open_producer
from newspop_stream.kafka.client.records import DATA_ID, RESENT
from newspop_stream.kafka.client.topic_reader import open_topic_reader
from newspop_stream.kafka.client.topics import Topics
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.messages.schema import DECODERS

_KEPT = "kept"


class DeadLetter(NamedTuple):
    topic: str
    partition: int
    offset: int
    timestamp: int
    reason: str
    value: bytes | None
    problem: str | None
    """What is wrong with it under the present mapping, if anything."""
    record: ConsumerRecord


class DeadLetters:
    def __init__(self, cluster: Cluster, prefix: str, inputs: InputTopics, mapping: FieldMapping) -> None:
        self._cluster, self._inputs, self._mapping = cluster, inputs, mapping
        self._topic, self._group = Topics.under(prefix).rejected, f"{prefix}.resend"

    async def pending(self) -> AsyncIterator[list[DeadLetter]]:
        """Those not yet sent again, oldest first and each once, a fetch at a time."""
        async for rejects, _ in self._fetches():
            yield rejects

    async def _fetches(self) -> AsyncIterator[tuple[list[DeadLetter], dict[TopicPartition, int]]]:
        """Each fetch's pending messages, and the offsets that follow it."""
        # A message may be there twice, in any two partitions, so all that was dealt with must be known first.
        # One that was kept for later is there again on purpose.
        async with open_topic_reader(self._cluster, [self._topic], self._group) as browser:
            dealt_with = {_origin(dict(r.headers)) async for records in browser.before_group() for r in records}
            listed: set[bytes] = set()
            async for records in browser.everything():
                found = []
                for record in records:
                    headers = dict(record.headers)
                    origin = _origin(headers)
                    if origin and origin not in listed and (origin not in dealt_with or _KEPT in headers):
                        listed.add(origin)
                        found.append(self._reject(record, headers))
                yield found, {TopicPartition(r.topic, r.partition): r.offset + 1 for r in records}

    def _reject(self, record: ConsumerRecord, headers: dict[str, bytes]) -> DeadLetter:
        topic, timestamp = headers["topic"].decode(), int(headers.get("timestamp", 0))
        timestamp = timestamp if timestamp > 0 else record.timestamp
        problem = None if topic in self._inputs.topics else f"{topic} is not among the input topics"
        try:
            if problem is None:
                DECODERS[self._inputs.kinds[topic]](None, record.value, timestamp, record, self._mapping)
        except BadEvent as error:
            problem = str(error)
        place = int(headers["partition"]), int(headers["offset"])
        return DeadLetter(topic, *place, timestamp, headers["reason"].decode(), record.value, problem, record)

    async def resend(self, on_done: Callable[[list[DeadLetter]], None]) -> None:
        """Those that now parse go back to their topics, with their first record times. The others stay pending."""
        async with open_producer(self._cluster, transactional_id=self._group) as producer:
            async for rejects, ends in self._fetches():
                if not ends:
                    continue
                async with producer.transaction():
                    # aiokafka would commit the transaction though the broker had refused some of its records.
                    sends = [await self._send(producer, reject) for reject in rejects]
                    for reject, outcome in zip(rejects, await gather(*sends, return_exceptions=True), strict=True):
                        if isinstance(outcome, BaseException):
                            topic = self._topic if reject.problem else reject.topic
                            raise NewspopError(f"cannot write to {topic}: {outcome!r}; what was not sent stays pending")
                    await producer.send_offsets_to_transaction(ends, self._group)
                on_done(rejects)

    async def _send(self, producer: AIOKafkaProducer, reject: DeadLetter) -> Awaitable[object]:
        sent: Awaitable[object]
        if reject.problem is None:
            headers = [
                (RESENT, b"%d@%d" % (reject.partition, reject.offset)),
                *(h for h in reject.record.headers if h[0] == DATA_ID),
            ]
            sent = await producer.send(reject.topic, reject.value, timestamp_ms=reject.timestamp, headers=headers)
        else:
            headers = list((dict(reject.record.headers) | {_KEPT: b""}).items())
            sent = await producer.send(
                self._topic, reject.value or b"", partition=reject.record.partition, headers=headers
            )
        return sent


def _origin(headers: dict[str, bytes]) -> bytes | None:
    """Names the input record, or None if no worker wrote this."""
    if not all(headers.get(name) for name in ("reason", "topic", "partition", "offset")):
        return None
    return b" ".join(headers.get(name) or b"" for name in ("topic", "partition", "offset", "timestamp", DATA_ID))
