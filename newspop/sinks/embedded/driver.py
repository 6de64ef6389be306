"""The engine in this process, with no servers. Events go to a journal, and the engine reads them from there."""

import asyncio
import fcntl
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, closing
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from newspop.files.output import DRAFTS
from newspop.files.row_events import Line
from newspop.health import Status, Unreachable
from newspop.sinks.embedded.journal import Journal
from newspop.sinks.embedded.notices import SavedNotices
from newspop.sinks.embedded.snapshot import Saver, Snapshot, read_snapshot
from newspop.sinks.protocol import Checkpoint, Message
from newspop.sinks.tables import Checkpoints
from newspop.tasks import together
from newspop_stream import heartbeat
from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.engine.vitals import Vitals
from newspop_stream.errors import BadEvent, NewspopError, SinkUnavailable
from newspop_stream.events import Event, Rejection
from newspop_stream.learning.learner import Learner
from newspop_stream.learning.model_files import PostScorer, open_scorer
from newspop_stream.learning.registry import Registry, seed
from newspop_stream.mapping import OUR_OWN, FieldMapping
from newspop_stream.replay import BATCH_SIZE
from newspop_stream.rules.settings import Rules
from newspop_stream.schema import DECODERS
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import Move
from newspop_stream.times import SECOND, to_millis, wall_time

logger = logging.getLogger(__name__)

_PARTITION = "journal"
_TICK_SECONDS = 0.25
_SNAPSHOT_SECONDS = 300
_NOTICES_SECONDS = 1
_PAUSE_AFTER_FAILURE_SECONDS = 60


class _Envelope(msgspec.Struct):
    received_at: datetime
    type: Any = None


@asynccontextmanager
async def open_embedded(
    folder: Path,
    rules: Rules,
    model: bytes | None,
    frozen: bool,
    post_model: PostScorer | None = None,
    mapping: FieldMapping = OUR_OWN,
) -> AsyncIterator["Embedded"]:
    """`model` is a model file's content, for a folder that holds none yet."""
    folder.mkdir(parents=True, exist_ok=True)  # noqa: ASYNC240
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NewspopError(f"another newspop is using {folder}: stop it, or choose another --data") from None
        for draft in folder.glob(DRAFTS):  # noqa: ASYNC240
            draft.unlink()
        snapshot = read_snapshot(folder / "snapshot", rules)
        checkpoints = Checkpoints(snapshot.checkpoints, snapshot.tables)
        with closing(Journal(folder / "journal", snapshot.place, checkpoints, wall_time())) as journal:
            snapshot.place = journal.start
            embedded = Embedded(folder, snapshot, journal, rules, frozen, post_model, mapping)
            await embedded.start(model)
            try:
                yield embedded
            finally:
                await embedded.save()


class Embedded:
    def __init__(
        self,
        folder: Path,
        snapshot: Snapshot,
        journal: Journal,
        rules: Rules,
        frozen: bool,
        post_model: PostScorer | None,
        mapping: FieldMapping,
    ) -> None:
        self.store = MemoryStore(snapshot.contents, rules)
        self._notices = self.store.notices = SavedNotices(snapshot.contents, folder / "webhooks")
        self._saver, self._snapshot, self._journal = Saver(folder / "snapshot"), snapshot, journal
        self.checkpoints, self._mapping = journal.checkpoints, mapping
        self._write_failure: str | None = None
        self._engine = Engine(self.store, rules)
        self._engine.post_model = post_model
        self._learner = Learner(self.store, rules.horizon, frozen)
        self._vitals = Vitals(rules, frozen, post_model.digest if post_model else None)
        self._turn = asyncio.Lock()

    async def start(self, model: bytes | None) -> None:
        registry = await (seed(self.store, model, wall_time()) if model else Registry.read(self.store))
        if registry.serving:
            file = await registry.file(registry.serving)
            self._engine.scorer = open_scorer(file, "the stored model", self._engine.rules.horizon)
        await self._engine.relink()
        await self.save()

    async def run(self) -> None:
        await together(
            self._keep_time(), self._keep_learning(), self._keep_saving(), self._keep_notices(), self._beat()
        )

    async def status(self) -> Status | Unreachable:
        return Unreachable(self._write_failure) if self._write_failure else await Status.read(self.store)

    async def send(self, messages: Sequence[Message], checkpoint: Checkpoint | None = None) -> None:
        if not messages:
            return
        async with self._turn:
            try:
                await self._journal.append(messages, checkpoint, max(wall_time(), self._snapshot.contents.clock))
            except SinkUnavailable as error:
                self._write_failure = str(error)
                raise
            self._write_failure = None
            await self._catch_up()

    async def resume(self, source: str) -> Any:
        return self.checkpoints.states.get(source)

    async def restore(self, source: str) -> Checkpoint:
        return self.checkpoints.of(source)

    async def save(self) -> None:
        async with self._turn:
            await self._catch_up()
            encoded, place = msgspec.msgpack.encode(self._snapshot), self._snapshot.place
        await self._saver.save(encoded)
        await self._notices.save()
        self._journal.forget_old_days(wall_time(), place)

    async def _catch_up(self) -> None:
        """Apply what the journal holds beyond our place in it."""
        lines = self._journal.lines_from(self._snapshot.place)
        while chunk := list(islice(lines, BATCH_SIZE)):
            events: list[Event] = []
            rejections: list[Rejection] = []
            for line, place in chunk:
                envelope, origin = msgspec.json.decode(line, type=_Envelope), Line(_PARTITION, place.size)
                arrival = to_millis(envelope.received_at)
                try:
                    if not (decode := DECODERS.get(str(envelope.type))):
                        raise BadEvent(f"type must be one of {', '.join(DECODERS)}")
                    events.append(decode(None, line, arrival, origin, self._mapping))
                except BadEvent as error:
                    rejections.append(Rejection(origin, str(error)))
            await self._apply(events, rejections, arrival, None)
            self._snapshot.place = place
            await asyncio.sleep(0)

    async def _apply(self, events: list[Event], rejections: list[Rejection], time: int, max_due: int | None) -> int:
        offset = self._snapshot.contents.offsets.get(_PARTITION)
        move = Move(_PARTITION, offset, (offset or 0) + len(events), time)
        outcome = await self._engine.apply(batch := Batch(events, [move], [_PARTITION], rejections, max_due))
        self._vitals.note(batch, outcome.rejections)
        return outcome.due

    async def _keep_time(self) -> None:
        while True:
            async with self._turn:
                await self._catch_up()
                due = await self._apply([], [], wall_time(), BATCH_SIZE)
            await asyncio.sleep(_TICK_SECONDS if due < BATCH_SIZE else 0)

    async def _keep_learning(self) -> None:
        while True:
            await asyncio.sleep(1)
            try:
                if await self._learner.is_due() and (scorer := await self._learner.learn()):
                    self._engine.scorer = scorer
                    await _attempt(self.save)
            except Exception:
                logger.exception("the learner failed, and will run again")
                await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)

    async def _keep_saving(self) -> None:
        while True:
            await asyncio.sleep(_SNAPSHOT_SECONDS)
            await _attempt(self.save)

    async def _keep_notices(self) -> None:
        while True:
            await self._notices.changed.wait()
            await _attempt(self._notices.save)
            await asyncio.sleep(_NOTICES_SECONDS)

    async def _beat(self) -> None:
        while True:
            await self.store.beat("embedded", self._vitals.heartbeat({}))
            await asyncio.sleep(heartbeat.EVERY / SECOND)


async def _attempt(save: Callable[[], Awaitable[None]]) -> None:
    try:
        await save()
    except NewspopError as error:
        logger.error("%s; the journal still has every event", error)
