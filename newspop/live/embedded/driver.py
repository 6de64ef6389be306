"""The driver of `newspop run`. Events go to the journal, and the engine reads them from there."""

import asyncio
import logging
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, closing
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from newspop.files.row_events import Line
from newspop.live.embedded.folder import DataFolder, locked
from newspop.live.embedded.remote import share_store
from newspop.live.embedded.snapshot import encode
from newspop.live.embedded.webhook_queues import SavedWebhookQueues
from newspop.monitoring.status import Status, Unreachable
from newspop.sinks.protocol import Checkpoint, Message
from newspop.tasks import together
from newspop_stream.engine.engine import Batch
from newspop_stream.engine.outputs import Outcome
from newspop_stream.errors import BadEvent, NewspopError, SinkUnavailable
from newspop_stream.events import Event, Rejection
from newspop_stream.learning.learner import Learner
from newspop_stream.messages.schema import DECODERS
from newspop_stream.runtime.replay import BATCH_SIZE
from newspop_stream.runtime.runtime import TIMERS_AT_ONCE, Runtime
from newspop_stream.runtime.settings import Settings
from newspop_stream.stores.heartbeat import Heartbeat
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import OffsetUpdate
from newspop_stream.times import to_millis, wall_time

logger = logging.getLogger(__name__)

_PARTITION = "journal"
_SNAPSHOT_SECONDS = 300
_WEBHOOK_SAVE_SECONDS = 1


class _Envelope(msgspec.Struct):
    received_at: datetime
    type: Any = None


@asynccontextmanager
async def open_embedded(path: Path, settings: Settings) -> AsyncIterator["Embedded"]:
    with locked(path), closing(DataFolder(path, settings.rules)) as folder:
        embedded = Embedded(folder, settings)
        await embedded.start()
        try:
            yield embedded
        finally:
            await embedded.save()


class Embedded:
    """It is the sources' sink, and the runtime's driver."""

    name = "embedded"

    def __init__(self, folder: DataFolder, settings: Settings) -> None:
        contents = folder.snapshot.contents
        self.store = MemoryStore(contents, settings.rules)
        self.checkpoints = folder.checkpoints
        self._webhook_queues = self.store.webhook_queues = SavedWebhookQueues(contents, folder.path / "webhooks")
        self._folder = folder
        self._mapping = settings.mapping
        self._runtime = Runtime(self, self.store, settings, settings.for_scores())
        self._learner = Learner(self.store, settings.rules.horizon, settings.frozen)
        self._write_failure: str | None = None
        self._journal_lock = asyncio.Lock()

    async def start(self) -> None:
        await self._runtime.prepare()
        await self._catch_up()
        await self._arrival_time()
        await self.save()

    async def run(self) -> None:
        await together(
            *self._runtime.background_work(),
            self._keep_saving(),
            self._keep_saving_webhooks(),
            share_store(self._folder.path, self.store, on_write=self.save),
        )

    async def status(self) -> Status | Unreachable:
        return Unreachable(self._write_failure) if self._write_failure else await Status.read(self.store)

    async def send(self, messages: Sequence[Message], checkpoint: Checkpoint | None = None) -> None:
        if not messages:
            return
        async with self._journal_lock:
            try:
                arrival = await self._arrival_time()
                await self._folder.journal.append(messages, checkpoint, arrival)
            except SinkUnavailable as error:
                self._write_failure = str(error)
                raise
            except OSError as error:
                self._write_failure = f"cannot write {self._folder.journal.folder}: {error.strerror}"
                raise SinkUnavailable(self._write_failure) from None
            self._write_failure = None
            await self._catch_up()

    async def resume(self, source: str) -> Any:
        return self.checkpoints.states.get(source)

    async def restore(self, source: str) -> Checkpoint:
        return self.checkpoints.of(source)

    def now(self) -> int:
        return wall_time()

    def leads(self) -> bool:
        return True

    async def tick(self) -> int:
        async with self._journal_lock:
            await self._catch_up()
            outcome = await self._apply([], [], await self._arrival_time(), TIMERS_AT_ONCE)
        return outcome.due

    async def learn(self) -> None:
        if await self._learner.learn():
            await _logging_failure(self.save())

    def describe(self, beat: Heartbeat) -> None:
        beat.pause = self._write_failure

    async def save(self) -> None:
        async with self._journal_lock:
            await self._catch_up()
            encoded = encode(self._folder.snapshot)
            offset = self._folder.snapshot.offset
        await self._folder.save(encoded, offset)
        await self._webhook_queues.save()

    async def _arrival_time(self) -> int:
        """For an event that arrives now. First, whatever a wrong wall clock has done is undone."""
        now = wall_time()
        earlier = await self._folder.go_back(now) if self._folder.was_wrong(now) else None
        if earlier:
            self._runtime.forget_model()
            self.store.go_back_to(earlier)
            await self._runtime.prepare()
            await self._catch_up()
        await _logging_failure(self._folder.prepare_for(now))
        return max(now, self._folder.clock)

    async def _catch_up(self) -> None:
        """Apply what the journal holds beyond the snapshot's offset."""
        lines = self._folder.journal.lines_from(self._folder.snapshot.offset)
        while chunk := list(islice(lines, BATCH_SIZE)):
            events: list[Event] = []
            rejections: list[Rejection] = []
            for line, offset in chunk:
                envelope = msgspec.json.decode(line, type=_Envelope)
                arrival = to_millis(envelope.received_at)
                origin = Line(_PARTITION, offset.size)
                try:
                    events.append(self._decode(line, str(envelope.type), arrival, origin))
                except BadEvent as error:
                    rejections.append(Rejection(origin, str(error)))
            await self._apply(events, rejections, arrival, max_due=None)
            self._folder.snapshot.offset = offset
            await asyncio.sleep(0)

    def _decode(self, line: bytes, kind: str, arrival: int, origin: Line) -> Event:
        if kind not in DECODERS:
            raise BadEvent(f"type must be one of {', '.join(DECODERS)}")
        return DECODERS[kind](None, line, arrival, origin, self._mapping)

    async def _apply(self, events: list[Event], rejections: list[Rejection], time: int, max_due: int | None) -> Outcome:
        start = self._folder.snapshot.contents.offsets.get(_PARTITION)
        update = OffsetUpdate(_PARTITION, start, (start or 0) + len(events), time)
        return await self._runtime.apply(Batch(events, [update], [_PARTITION], rejections, max_due))

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(_SNAPSHOT_SECONDS)
            await _logging_failure(self.save())

    async def _keep_saving_webhooks(self) -> None:
        while True:
            await self._webhook_queues.changed.wait()
            await _logging_failure(self._webhook_queues.save())
            await asyncio.sleep(_WEBHOOK_SAVE_SECONDS)


async def _logging_failure(saving: Awaitable[None]) -> None:
    try:
        await saving
    except NewspopError as error:
        logger.error("%s; the journal still has every event", error)
