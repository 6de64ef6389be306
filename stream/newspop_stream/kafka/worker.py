"""The worker: it joins the others, runs the agents and the runtime, and stops in good order."""

import asyncio
import json
import logging
import os
import socket
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress
from typing import NamedTuple

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import KafkaError

from newspop_stream.engine.engine import Batch
from newspop_stream.errors import AccessDenied, StoreUnavailable
from newspop_stream.kafka.agents import Agents
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.client.producer import open_producer
from newspop_stream.kafka.client.topics import Topics, create_missing, has_read_before
from newspop_stream.kafka.faust_internals import build_app
from newspop_stream.kafka.joining import refuse_rivals
from newspop_stream.kafka.reader import Reader
from newspop_stream.kafka.relay import keep_relaying, relay
from newspop_stream.kafka.reports import ReportReader
from newspop_stream.kafka.supervisor import Supervisor
from newspop_stream.kafka.worker_clock import WorkerClock
from newspop_stream.learning.process import LearnerJob, learn_in_process
from newspop_stream.runtime.retry import retried
from newspop_stream.runtime.runtime import TIMERS_AT_ONCE, Runtime
from newspop_stream.runtime.settings import Settings
from newspop_stream.stores.heartbeat import Heartbeat
from newspop_stream.stores.redis.store import RedisStore, StoredOffset
from newspop_stream.times import format_time

logger = logging.getLogger(__name__)

_GROUP_COMMIT_SECONDS = 1
_DRAIN_SECONDS = 5


class Servers(NamedTuple):
    """Where a worker reads and writes."""

    kafka: Cluster
    inputs: InputTopics
    group: str
    redis: str
    prefix: str


class Worker:
    """Call `run`, and then `close`."""

    def __init__(self, servers: Servers, store: RedisStore, settings: Settings) -> None:
        if settings.post_model:
            servers.inputs.topic_for("post")  # Refuses, if there is none.
        else:
            servers = servers._replace(inputs=servers.inputs.without_posts())
        self.name = f"{socket.gethostname()}:{os.getpid()}"
        self._servers = servers
        self._store = store
        self._settings = settings
        self._topics = Topics.under(servers.prefix)
        self._counting_options = settings.for_counts() | {
            "news-topic": " ".join(servers.inputs.news),
            "feedback-topic": " ".join(servers.inputs.feedback),
        }
        self._clock = WorkerClock()
        self._runtime = Runtime(self, store, settings, self._counting_options | settings.for_scores(), outbox=True)
        self._runtime.engine.settings = json.dumps(self._counting_options)
        self._reader = Reader(servers.inputs, lambda: retried(self._stored_offsets))
        self._supervisor = Supervisor()
        self._app = build_app(servers.kafka, servers.group, self._reader)
        Agents(self._reader, self._runtime, store, self._clock, settings.mapping, self._supervisor).add_to(self._app)
        self._cleanup = AsyncExitStack()

    async def run(self) -> None:
        """Work until cancelled, then drain. Any error but an outage ends the worker."""
        await self._join()
        producer = await self._cleanup.enter_async_context(open_producer(self._servers.kafka, idempotent=False))
        consuming = self._supervisor.start(self._app.consume())
        self._cleanup.push_async_callback(self._stop_consuming, consuming)
        background = [
            *self._runtime.background_work(),
            self._clock.keep_reading(self._store),
            keep_relaying(self._store, producer, self._topics, self.leads),
            ReportReader(self._servers.kafka, self._servers.prefix).keep_copying(self._store, self.leads),
            self._commit_to_group(),
        ]
        tasks = [self._supervisor.start(work) for work in background]
        logger.info("reading %s", ", ".join(self._servers.inputs.topics))
        with suppress(asyncio.CancelledError):
            await asyncio.wait([self._supervisor.failure])
        with suppress(TimeoutError, StoreUnavailable, KafkaError):
            # Before Python 3.11.3, asyncio.timeout raises CancelledError in a task that was once cancelled.
            await asyncio.wait_for(self._drain(producer, tasks), _DRAIN_SECONDS)
        for task in tasks:
            task.cancel()
        logger.info("stopping")
        if self._supervisor.failure.done():
            self._supervisor.failure.result()

    async def close(self) -> None:
        """Faust's own stop waits on Kafka without end, so this may cut it short, and Faust then fills the log."""
        await self._cleanup.aclose()

    def is_ready(self) -> bool:
        """It has reached Kafka, and Redis takes its writes."""
        return self._runtime.is_beating()

    def now(self) -> int:
        return self._clock.best_guess()

    def leads(self) -> bool:
        """Whoever reads the first news partition does the shared work. Two at once would be harmless."""
        return TopicPartition(self._servers.inputs.news[0], 0) in self._reader.states

    async def tick(self) -> int:
        self._reader.times = (await retried(self._store.progress)).times
        if not self.leads():
            return 0
        outcome = await self._runtime.apply(Batch(max_due=TIMERS_AT_ONCE))
        return outcome.due

    async def learn(self) -> None:
        horizon = self._settings.rules.horizon
        await learn_in_process(LearnerJob(self._servers.redis, self._servers.prefix, horizon, self._settings.frozen))

    def describe(self, beat: Heartbeat) -> None:
        beat.lag = {state.name: state.lag for state in self._reader.states.values()}
        beat.pause = self._clock.pause()
        warning = self._clock.warning()
        beat.warnings = [warning] if warning else []

    async def _join(self) -> None:
        """Wait for the servers, and take our place among the workers, if we count as they do."""
        kafka, inputs, group, *_ = self._servers
        try:
            await self._store.meta()
        except AccessDenied:
            raise
        except StoreUnavailable:
            pass
        await self._clock.read(self._store)
        names = [*inputs.topics, self._topics.scores, self._topics.rejected]
        await retried(lambda: create_missing(kafka, names, inputs.users_own))
        await refuse_rivals(self._store, self._counting_options, self.now())
        is_empty = not await retried(self._store.meta)
        was_lost = is_empty and await retried(lambda: has_read_before(kafka, group))
        await retried(lambda: self._claim_store(was_lost, takes_over=True))

    async def _claim_store(self, was_lost: bool, takes_over: bool) -> None:
        await self._store.claim("workers", self._settings.rules)
        if was_lost:
            logger.warning("Redis has lost its data: reading again what Kafka still has")
            await self._store.set_meta({"lost_at": format_time(self.now())})
        if takes_over:
            await self._store.set_meta({"settings": json.dumps(self._counting_options)})
        await self._runtime.prepare()

    async def _stored_offsets(self) -> Mapping[str, StoredOffset]:
        """Redis may have lost its data since we last asked, so claim it again."""
        meta = await self._store.meta()
        await self._claim_store(was_lost=not meta, takes_over="settings" not in meta)
        return await self._store.stored_offsets()

    async def _commit_to_group(self) -> None:
        while True:
            await asyncio.sleep(_GROUP_COMMIT_SECONDS)
            await self._app.commit_applied_offsets()

    async def _drain(self, producer: AIOKafkaProducer, tasks: list[asyncio.Task[None]]) -> None:
        """Finish the batch in hand, and send what is left to send."""
        await self._runtime.stop_applying()
        for task in tasks:
            task.cancel()
        await self._store.beat(self.name, None)
        await self._app.commit_applied_offsets()
        while self.leads() and await relay(self._store, producer, self._topics, None):
            pass

    async def _stop_consuming(self, consuming: asyncio.Task[None]) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._app.stop(), _DRAIN_SECONDS)
        consuming.cancel()
