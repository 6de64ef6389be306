"""The Faust app, and everything that touches the private API of Faust or of aiokafka's consumer.

Faust joins the consumer group, handles rebalances, and runs the agents. We replace its fetch loop, its consumer's
thread and its offsets. Faust spends about 70 microseconds on an event, whatever the agent does, so each poll goes to
an agent as one event, whose value is a list of fetches. Kafka still holds one newspop event per message.

Both libraries are pinned, and `tests/stream/kafka/` must pass before a pin moves.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from typing import Any, cast

import faust
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.errors import IllegalStateError, KafkaError
from faust.app.base import BootStrategy
from faust.auth import SASLCredentials
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, Message
from faust.types.tuples import ConsumerMessage
from mode.utils.futures import maybe_async

from newspop_stream.errors import NewspopError
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.partition import Fetch
from newspop_stream.kafka.reader import Reader

logger = logging.getLogger(__name__)

# Faust fixes this at 1500, and an idle topic's long poll then holds up the busy topic's next fetch.
_FETCH_MAX_WAIT_MS = 50
_PAUSE_AFTER_ERROR_SECONDS = 0.5


class FetchSchema(faust.Schema[Any, Any]):
    """Hands the fetches over as they are. We validate the bytes ourselves: a decode error would stall Faust."""

    def loads_key(self, *_: Any, **__: Any) -> None:
        return None

    def loads_value(self, app: Any, message: Message, **_: Any) -> Any:
        return message.value


class _NoThread(driver.AIOKafkaConsumerThread):
    """Faust's consumer, on our own event loop. No batch blocks that for long, and a thread only fights for the GIL."""

    async def start(self) -> None:
        await self.on_start()

    async def stop(self) -> None:
        if self._consumer:
            await self._consumer.stop()

    async def call_thread(self, fun: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        return await maybe_async(fun(*args, **kwargs))

    cast_thread = call_thread

    def _create_worker_consumer(self, transport: driver.Transport) -> AIOKafkaConsumer:
        consumer = super()._create_worker_consumer(transport)
        consumer._fetch_max_wait_ms = _FETCH_MAX_WAIT_MS
        consumer._isolation_level = "read_committed"
        # Left to itself, aiokafka would skip what retention has deleted without a word.
        consumer._auto_offset_reset = "none"
        return consumer


class _Consumer(driver.Consumer):
    def _new_consumer_thread(self) -> _NoThread:
        return _NoThread(self, loop=self.loop, thread_loop=self.loop, beacon=self.beacon)

    @property
    def kafka(self) -> AIOKafkaConsumer:
        return self._thread._ensure_consumer()

    async def getmany(self, timeout: float) -> AsyncIterator[tuple[TP, Message]]:  # noqa: ASYNC109
        if not self.flow_active:
            await self.wait(cast(Any, self.can_resume_flow))
        reader = cast(BatchingApp, self.app).reader
        assigned = [TopicPartition(*tp) for tp in sorted(self._get_active_partitions())]
        try:
            fetches = await reader.read(self.kafka, assigned)
        except (KafkaError, IllegalStateError, AssertionError) as error:
            # aiokafka asserts that a partition is assigned, which a rebalance can end at any moment.
            if self.flow_active and not self.app.rebalancing:
                logger.warning("cannot read from Kafka, and will retry: %r", error)
            reader.restart()
            await self.sleep(_PAUSE_AFTER_ERROR_SECONDS)
            return
        by_topic: dict[str, list[Fetch]] = {}
        for fetch in fetches:
            by_topic.setdefault(fetch.state.partition.topic, []).append(fetch)
        for batch in by_topic.values():
            tp = TP(*batch[0].state.partition)
            if self.flow_active:
                # Offset 0 each time keeps Faust's own offset tracking out of it.
                message = ConsumerMessage(*tp, 0, 0.0, 0, None, None, cast(Any, batch), None, 0, 0, tp)
                message.generation_id = self.app.consumer_generation_id
                yield tp, message

    async def perform_seek(self) -> None:
        """Faust calls this after each rebalance, to go back to the group's offsets. Ours are in the store."""
        cast(BatchingApp, self.app).reader.restart()

    def on_buffer_full(self, tp: TP) -> None:
        """Just wait for room: pausing the partition, as Faust does, costs a second each time."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust's check for stalls goes by its own commits, of which there are none."""


class _Transport(driver.Transport):
    Consumer = _Consumer


class _WithoutProducer(BootStrategy):
    enable_kafka_producer = False


class BatchingApp(faust.App):
    reader: Reader

    BootStrategy = _WithoutProducer

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)

    def _create_directories(self) -> None:
        """We have no Faust tables, so nothing belongs on disk."""

    async def commit_applied_offsets(self) -> None:
        """Tell the consumer group how far we are. Only lag tools read this, so a failure is no harm."""
        states = [state for state in self.reader.states.values() if state.is_valid]
        applied = {state.partition: state.applied for state in states if state.applied is not None}
        try:
            if applied:
                await cast(_Consumer, self.consumer).kafka.commit(applied)
        except (KafkaError, IllegalStateError) as error:
            logger.debug("could not commit offsets to the group: %r", error)

    async def consume(self) -> None:
        await self.start()
        await self.wait_for_stopped()
        if self._crash_reason:
            raise NewspopError(f"the Kafka consumer failed: {self._crash_reason!r}")


def build_app(cluster: Cluster, group: str, reader: Reader) -> BatchingApp:
    login: dict[str, Any] = {"username": cluster.user, "password": cluster.password, "mechanism": cluster.sasl}
    app = BatchingApp(
        group,
        broker=[f"kafka://{server.strip()}" for server in cluster.servers.split(",")],
        broker_credentials=SASLCredentials(**login, ssl_context=cluster.ssl_context) if cluster.sasl else None,
        ssl_context=cluster.ssl_context,
        loop=asyncio.get_running_loop(),
        broker_client_id="newspop",
        broker_heartbeat_interval=1,
        broker_session_timeout=10,
        consumer_metadata_max_age_ms=5000,
        stream_buffer_maxsize=1,
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    app.reader = reader
    return app
