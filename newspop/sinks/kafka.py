"""Send events to the input topics. A checkpoint goes to `newspop.checkpoints`, in the same transaction."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any

import msgspec
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, UnknownTopicOrPartitionError

from newspop.sinks.kafka_checkpoints import checkpoint_records, read_checkpoint
from newspop.sinks.protocol import Checkpoint, Message
from newspop_stream.errors import NewspopError, SinkUnavailable
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.client.producer import Record, open_producer, send
from newspop_stream.kafka.client.topics import Destinations, create_missing
from newspop_stream.messages.schema import DECODERS

_TIMEOUT_SECONDS = 30
_ABORT_SECONDS = 2
# Only the latest of each key matters, and a new segment lets the broker drop the others.
_COMPACTED = {"cleanup.policy": "compact", "segment.ms": "3600000"}


class KafkaSink(AbstractAsyncContextManager["KafkaSink"]):
    """It connects when it is first used, and again after a failure."""

    def __init__(self, cluster: Cluster, prefix: str, inputs: InputTopics) -> None:
        self._cluster = cluster
        self._topics = Destinations(cluster, inputs)
        self._checkpoints = f"{prefix}.checkpoints"
        self._producers: dict[str | None, tuple[AIOKafkaProducer, AsyncExitStack]] = {}
        """By source. The producer for messages with no checkpoint is under None, and uses no transactions."""
        self._connecting = asyncio.Lock()

    async def send(self, messages: Sequence[Message], checkpoint: Checkpoint | None = None) -> None:
        records: dict[str, list[Record]] = defaultdict(list)
        for message in messages:
            if str(message.get("type")) not in DECODERS:
                raise NewspopError(f"a source sent a message whose type is not one of {', '.join(DECODERS)}")
            key = str(message.get("id") or message.get("url") or "").encode()
            records[message["type"]].append((key, msgspec.json.encode(message), []))
        if not records:
            return
        async with self._producing(checkpoint.source if checkpoint else None) as producer, AsyncExitStack() as stack:
            records = {await self._topics.of(kind): batch for kind, batch in records.items()}
            if checkpoint:
                await stack.enter_async_context(_transaction(producer))
                records[self._checkpoints] = checkpoint_records(checkpoint)
            for topic, batch in records.items():
                await send(producer, topic, batch)

    async def resume(self, source: str) -> Any:
        return (await self.restore(source)).state

    async def restore(self, source: str) -> Checkpoint:
        """Starting the source's producer first settles any transaction that an earlier one left open."""
        await self._drop(source)
        deadline = asyncio.timeout(_TIMEOUT_SECONDS)
        async with self._producing(source, deadline):
            await create_missing(self._cluster, [self._checkpoints], configs=_COMPACTED)
            return await read_checkpoint(self._cluster, self._checkpoints, source, partial(_extend, deadline))

    @asynccontextmanager
    async def _producing(
        self, source: str | None, deadline: asyncio.Timeout | None = None
    ) -> AsyncIterator[AIOKafkaProducer]:
        producer = None
        try:
            async with deadline or asyncio.timeout(_TIMEOUT_SECONDS):
                async with self._connecting:
                    if source not in self._producers:
                        await self._topics.create()
                        stack = AsyncExitStack()
                        name = source and f"{self._checkpoints}.{source}"
                        opened = await stack.enter_async_context(open_producer(self._cluster, transactional_id=name))
                        self._producers[source] = opened, stack
                producer, _ = self._producers[source]
                yield producer
        except (NewspopError, KafkaError, TimeoutError) as error:
            # Several senders share a producer, and the first to fail may have replaced it by now.
            if source in self._producers and self._producers[source][0] is producer:
                await self._drop(source)
            raise SinkUnavailable(self._explained(error)) from None
        except asyncio.CancelledError:
            # A producer that is left in mid-transaction cannot begin another.
            if source:
                await self._drop(source)
            raise

    def _explained(self, error: Exception) -> str:
        if isinstance(error, NewspopError):
            return str(error)
        # aiokafka forgets the topics when no broker answers.
        is_silent = isinstance(error, UnknownTopicOrPartitionError)
        cause = "it does not answer, or a topic is gone" if is_silent else str(error) or "it does not answer"
        return f"cannot send to Kafka at {self._cluster.servers}: {cause}"

    async def _drop(self, source: str | None) -> None:
        if source in self._producers:
            await self._producers.pop(source)[1].aclose()

    async def __aexit__(self, *_: object) -> None:
        for source in list(self._producers):
            await self._drop(source)


def _extend(deadline: asyncio.Timeout) -> None:
    deadline.reschedule(asyncio.get_running_loop().time() + _TIMEOUT_SECONDS)


@asynccontextmanager
async def _transaction(producer: AIOKafkaProducer) -> AsyncIterator[None]:
    """A transaction whose abort has a time limit.

    aiokafka's own waits without end while the broker is away. The source's next producer aborts what we leave open.
    """
    transaction = producer.transaction()
    await transaction.__aenter__()
    try:
        yield
    except BaseException as error:
        with suppress(KafkaError, TimeoutError):
            await asyncio.wait_for(transaction.__aexit__(type(error), error, None), _ABORT_SECONDS)
        raise
    await producer.commit_transaction()
