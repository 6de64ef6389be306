"""The Faust agents, one for each kind of message, and the batch loop that each of them runs."""

import asyncio
import logging
from collections.abc import AsyncIterable
from dataclasses import dataclass
from functools import partial

from newspop_stream.engine.engine import Batch
from newspop_stream.errors import Fenced
from newspop_stream.kafka.batches import BatchBuilder, Decode
from newspop_stream.kafka.faust_internals import BatchingApp, FetchSchema
from newspop_stream.kafka.partition import Fetch, PartitionState
from newspop_stream.kafka.reader import MAX_RECORDS, Reader
from newspop_stream.kafka.supervisor import Supervisor
from newspop_stream.kafka.worker_clock import WorkerClock
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.messages.schema import decode_feedback, decode_news, decode_post
from newspop_stream.runtime.runtime import Runtime
from newspop_stream.stores.redis.store import RedisStore

logger = logging.getLogger(__name__)

_BACKLOG_RECORDS = 200
_BYTES_PER_RECORD = 2000

Fetches = AsyncIterable[list[Fetch]]


@dataclass
class Agents:
    reader: Reader
    runtime: Runtime
    store: RedisStore
    clock: WorkerClock
    mapping: FieldMapping
    supervisor: Supervisor

    def add_to(self, app: BatchingApp) -> None:
        inputs = self.reader.inputs

        @app.agent(app.topic(*inputs.news, schema=FetchSchema(), acks=False))
        async def scoring_agent(fetches: Fetches) -> None:
            await self._consume(fetches, partial(decode_news, mapping=self.mapping))

        @app.agent(app.topic(*inputs.feedback, schema=FetchSchema(), acks=False))
        async def feedback_agent(fetches: Fetches) -> None:
            await self._consume(fetches, partial(decode_feedback, mapping=self.mapping))

        if inputs.posts:

            @app.agent(app.topic(*inputs.posts, schema=FetchSchema(), acks=False))
            async def posts_agent(fetches: Fetches) -> None:
                await self._consume(fetches, partial(decode_post, mapping=self.mapping))

    async def _consume(self, fetches: Fetches, decode: Decode) -> None:
        inbox = Inbox()
        batch_loop = self.supervisor.start(self._batch_loop(inbox, decode))
        try:
            await self.supervisor.watch(inbox.fill(fetches))
        finally:
            batch_loop.cancel()

    async def _batch_loop(self, inbox: "Inbox", decode: Decode) -> None:
        """With light traffic, a batch is all that came during the last write.

        In a backlog, the next batch is decoded and predicted while Redis is still writing the last.
        """
        writing: asyncio.Task[None] | None = None
        while True:
            if writing:
                await self._wait_for_redis(writing, inbox)
            fetches = await inbox.take()
            if not fetches:
                continue
            now = await self.clock.wait_until_known()
            batch = BatchBuilder(self.reader, decode, self.store.data_id, now).build(fetches)
            batch = self.runtime.engine.predict_ahead(batch)
            if writing:
                await writing
            writing = self.supervisor.start(self._write(batch, fetches))

    async def _wait_for_redis(self, writing: asyncio.Task[None], inbox: "Inbox") -> None:
        """Until the batch is on its way to Redis, or, unless there is a backlog, until it is written."""
        is_sent = asyncio.create_task(self.store.commit_in_flight.wait())
        try:
            await asyncio.wait([writing, is_sent], return_when=asyncio.FIRST_COMPLETED)
        finally:
            is_sent.cancel()
        if inbox.size < _BACKLOG_RECORDS:
            await writing

    async def _write(self, batch: Batch, fetches: list[Fetch]) -> None:
        try:
            await self.runtime.apply(batch)
        except Fenced as partition:
            logger.info("%s has moved in Redis: reading on from there", partition)
            for fetch in fetches:
                fetch.state.invalidate()
        else:
            for fetch in fetches:
                fetch.state.note_applied(fetch)


class Inbox:
    """The fetches that wait for an agent's next batch."""

    def __init__(self) -> None:
        self.size = 0
        """In records, of which a large one counts as several."""
        self._fetches: dict[PartitionState, Fetch] = {}
        self._has_fetches = asyncio.Event()
        self._has_room = asyncio.Event()

    async def fill(self, source: Fetches) -> None:
        async for fetches in source:
            await self.put(fetches)

    async def put(self, fetches: list[Fetch]) -> None:
        size = sum(1 + len(record.value or b"") // _BYTES_PER_RECORD for fetch in fetches for record in fetch.records)
        if self.size and self.size + size > MAX_RECORDS:
            self._has_room.clear()
            await self._has_room.wait()
        for fetch in fetches:
            earlier = self._fetches.get(fetch.state)
            self._fetches[fetch.state] = fetch.state.join(earlier, fetch) if earlier else fetch
        self.size += size
        self._has_fetches.set()

    async def take(self) -> list[Fetch]:
        """One fetch for each partition that is still read as it was. There may be none."""
        await self._has_fetches.wait()
        fetches = [fetch for state, fetch in self._fetches.items() if state.is_valid]
        self._fetches = {}
        self.size = 0
        self._has_fetches.clear()
        self._has_room.set()
        return fetches
