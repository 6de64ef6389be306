"""The worker: what its agents do with their batches, and the chores that keep time and send the output."""

import asyncio
import json
import logging
import os
import socket
import time
from collections.abc import Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any

from aiokafka import AIOKafkaProducer, TopicPartition
from aiokafka.errors import KafkaError

from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.errors import AccessDenied, Fenced, NewspopError, StoreUnavailable
from newspop_stream.kafka.agents import Fetches, KafkaInput, build_app
from newspop_stream.kafka.batches import Decode, batch_of
from newspop_stream.kafka.client.producer import open_producer
from newspop_stream.kafka.client.topics import Topics, create_missing, has_read_before
from newspop_stream.kafka.inbox import Inbox
from newspop_stream.kafka.joining import refuse_rivals
from newspop_stream.kafka.model_keeper import ModelKeeper
from newspop_stream.kafka.reader import Fetch, Reader
from newspop_stream.kafka.relay import ENTRIES_AT_ONCE, relay
from newspop_stream.kafka.reports import ReportReader
from newspop_stream.kafka.resuming import partition_name
from newspop_stream.kafka.worker_clock import WorkerClock
from newspop_stream.learning.model_files import PostScorer
from newspop_stream.learning.process import LearnerJob
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.retry import retried
from newspop_stream.runtime.worker_stats import WorkerStats
from newspop_stream.stores import heartbeat
from newspop_stream.stores.redis.store import RedisStore, StoredOffset
from newspop_stream.times import SECOND, format_time

logger = logging.getLogger(__name__)

_MAX_DUE = 1000
_BACKLOG_RECORDS = 200
_TICK_SECONDS = 0.2
# Each sending costs about as much as 50 events, so a light stream's changes are sent in bunches.
_RELAY_PAUSE_SECONDS = 0.025
_RELAY_WAIT_MS = 500
_GROUP_COMMIT_SECONDS = 1
_CLOCK_CHECK_SECONDS = 1
_DRAIN_SECONDS = 5
_MISSED_BEATS = 5


class Worker:
    """`seed` is a model file's content, for a store that has no model."""

    def __init__(
        self,
        source: KafkaInput,
        store: RedisStore,
        job: LearnerJob,
        rules: Rules,
        seed: bytes | None,
        post_model: PostScorer | None = None,
    ) -> None:
        if post_model:
            source.inputs.topic_for("post")  # Refuses, if there is none.
        else:
            source = source._replace(inputs=source.inputs.without_posts())
        self._cluster, self._inputs = source.cluster, source.inputs
        self._store = store
        self._topics = Topics.under(job.prefix)
        self._engine = Engine(store, rules, outbox=True)
        self._engine.post_model = post_model
        self._models = ModelKeeper(self._engine, job, seed)
        self._reports = ReportReader(source.cluster, job.prefix)
        self._reader = Reader(self._inputs, lambda: retried(self._bookmarks))
        # The agents and the timer would only conflict with each other, so they take turns.
        self._turn = asyncio.Lock()
        self._name = f"{socket.gethostname()}:{os.getpid()}"
        self._group = source.group
        self._counting = heartbeat.counting_settings(rules, source.mapping) | {
            "news-topic": " ".join(source.inputs.news),
            "feedback-topic": " ".join(source.inputs.feedback),
        }
        self._scoring = heartbeat.scoring_settings(rules, job.frozen, post_model.digest if post_model else None)
        self._engine.settings = json.dumps(self._counting)
        self._present = WorkerClock()
        self._stats: WorkerStats
        self._beat_at: float | None = None
        self._failure: asyncio.Future[None] = asyncio.Future()
        self._app = build_app(source, self._reader, self._consume)

    async def run(self) -> None:
        """Work until cancelled, then drain. Any error but an outage ends the worker."""
        await self._join()
        async with open_producer(self._cluster, idempotent=False) as producer:
            chores = (
                self._run_app(),
                self._keep_time(),
                self._watch_clocks(),
                self._relay(producer),
                self._report_offsets(),
                self._beat(),
                self._reports.keep_copying(self._store, self._leads),
                self._models.follow(),
                self._models.keep_learning(self._leads),
            )
            tasks = [asyncio.create_task(self._or_fail(chore)) for chore in chores]
            logger.info("reading %s", ", ".join(self._inputs.topics))
            with suppress(asyncio.CancelledError):
                await asyncio.wait([self._failure])
            with suppress(TimeoutError, StoreUnavailable, KafkaError):
                # Before Python 3.11.3, asyncio.timeout raises CancelledError in a task that was once cancelled.
                await asyncio.wait_for(self._drain(producer, tasks[1:]), _DRAIN_SECONDS)
            logger.info("stopping")
            # Faust's own stop waits on Kafka without end, and fills the log when it is cut short.
            logging.disable()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._app.stop(), _DRAIN_SECONDS)
            for task in tasks:
                task.cancel()
        if self._failure.done():
            self._failure.result()

    def is_ready(self) -> bool:
        """It has reached Kafka, and Redis takes its writes."""
        silence = _MISSED_BEATS * heartbeat.EVERY / SECOND
        return self._beat_at is not None and time.monotonic() - self._beat_at < silence

    async def _join(self) -> None:
        """Wait for the servers, and take our place among the workers, if we count as they do."""
        try:
            await self._store.meta()
        except AccessDenied:
            raise
        except StoreUnavailable:
            pass
        await retried(self._read_clocks)
        names = [*self._inputs.topics, self._topics.scores, self._topics.rejected]
        await retried(lambda: create_missing(self._cluster, names, self._inputs.users_own))
        await refuse_rivals(self._store, self._counting, self._present.best_guess())
        is_empty = not await retried(self._store.meta)
        was_lost = is_empty and await retried(lambda: has_read_before(self._cluster, self._group))
        await retried(lambda: self._claim(was_lost, takes_over=True))
        await retried(self._bookmarks)
        self._stats = WorkerStats(self._counting | self._scoring, self._present.best_guess)

    async def _claim(self, was_lost: bool, takes_over: bool) -> None:
        await self._store.claim("workers", self._engine.rules)
        if was_lost:
            logger.warning("Redis has lost its data: reading again what Kafka still has")
            await self._store.set_meta({"lost_at": format_time(self._present.best_guess())})
        if takes_over:
            await self._store.set_meta({"settings": json.dumps(self._counting)})

    async def _read_clocks(self) -> None:
        stored_clock = int((await self._store.meta()).get("clock", 0))
        self._present.observe(await self._store.wall_time(), stored_clock)

    async def _watch_clocks(self) -> None:
        said = None
        while True:
            await asyncio.sleep(_CLOCK_CHECK_SECONDS)
            await retried(self._read_clocks)
            problem = self._present.pause() or self._present.warning()
            if problem and problem != said:
                logger.warning("%s", problem)
            said = problem

    async def _now(self) -> int:
        """Waits while no clock can be believed. The input is safe in Kafka meanwhile."""
        while (now := self._present.now()) is None:  # noqa: ASYNC110
            await asyncio.sleep(_TICK_SECONDS)
        return now

    async def _drain(self, producer: AIOKafkaProducer, chores: list[asyncio.Task[None]]) -> None:
        """Finish the batch in hand, start no other, and send what is left to send."""
        await self._turn.acquire()
        for chore in chores:
            chore.cancel()
        await self._store.beat(self._name, None)
        await self._app.commit_applied_offsets()
        while self._leads() and await relay(self._store, producer, self._topics, None):
            pass

    async def _consume(self, fetches: Fetches, decode: Decode) -> None:
        inbox = Inbox()
        working = asyncio.create_task(self._or_fail(self._work_off(inbox, decode)))
        try:
            await self._or_fail(inbox.fill(fetches))
        finally:
            working.cancel()

    async def _work_off(self, inbox: Inbox, decode: Decode) -> None:
        """In a backlog, the next batch is validated and predicted while Redis writes. Else it grows meanwhile."""
        writing: asyncio.Task[None] | None = None
        while True:
            if writing and inbox.size < _BACKLOG_RECORDS:
                await writing
            if not (runs := await inbox.take()):
                continue
            batch = batch_of(runs, decode, self._reader, self._store.data_id, await self._now())
            batch = self._engine.predict_ahead(batch)
            if writing:
                await writing
            is_sent = asyncio.Event()
            writing = asyncio.create_task(self._or_fail(self._write(runs, batch, is_sent)))
            await is_sent.wait()

    async def _write(self, runs: list[Fetch], batch: Batch, is_sent: asyncio.Event) -> None:
        try:
            await self._apply(batch, is_sent.set)
        except Fenced as fenced:
            logger.info("%s has moved in Redis: reading on from there", fenced)
            for run in runs:
                run.cursor.void = True
        else:
            for run in runs:
                run.cursor.applied = run.end

    async def _apply(self, batch: Batch, on_sent: Callable[[], None] = lambda: None) -> int:
        async with self._turn:
            outcome = await retried(lambda: self._engine.apply(batch))
        self._stats.note(batch, outcome)
        return outcome.due

    async def _bookmarks(self) -> Mapping[str, StoredOffset]:
        """Where to resume. Redis may have lost its data since we last asked, so claim and seed it again."""
        meta = await self._store.meta()
        await self._claim(was_lost=not meta, takes_over="settings" not in meta)
        await self._models.adopt()
        await self._engine.relink()
        return await self._store.bookmarks()

    def _leads(self) -> bool:
        """Whoever reads the first news partition does the shared chores. Two at once would be harmless."""
        return TopicPartition(self._inputs.news[0], 0) in self._reader.cursors

    async def _keep_time(self) -> None:
        while True:
            self._reader.times = (await retried(self._store.progress)).times
            if not self._leads() or await self._apply(Batch(max_due=_MAX_DUE)) < _MAX_DUE:
                await asyncio.sleep(_TICK_SECONDS)

    async def _relay(self, producer: AIOKafkaProducer) -> None:
        while True:
            if not self._leads():
                await asyncio.sleep(_TICK_SECONDS)
            elif await retried(lambda: relay(self._store, producer, self._topics, _RELAY_WAIT_MS)) < ENTRIES_AT_ONCE:
                await asyncio.sleep(_RELAY_PAUSE_SECONDS)

    async def _report_offsets(self) -> None:
        while True:
            await asyncio.sleep(_GROUP_COMMIT_SECONDS)
            await self._app.commit_applied_offsets()

    async def _beat(self) -> None:
        while True:
            await retried(lambda: self._store.beat(self._name, self._heartbeat()))
            self._beat_at = time.monotonic()
            await asyncio.sleep(heartbeat.EVERY / SECOND)

    def _heartbeat(self) -> heartbeat.Heartbeat:
        beat = self._stats.heartbeat(self._lag())
        beat.pause = self._present.pause()
        beat.warnings = [warning] if (warning := self._present.warning()) else []
        return beat

    def _lag(self) -> dict[str, int]:
        cursors = self._reader.cursors.values()
        return {partition_name(c.partition): max(c.highwater - (c.applied or 0), 0) for c in cursors}

    async def _run_app(self) -> None:
        await self._app.start()
        if reason := await self._app.wait_until_stopped_or_crashed():
            raise NewspopError(f"the Kafka consumer failed: {reason!r}")

    async def _or_fail(self, work: Coroutine[Any, Any, None]) -> None:
        """Faust would restart a failed agent past its batch; we end the worker instead."""
        try:
            await work
        except Exception as error:
            if not self._failure.done():
                self._failure.set_exception(error)
