"""The engine in this process, with no servers. Events go to a journal, and the engine reads them from there."""

import asyncio
import fcntl
import logging
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from newspop.files.output import DRAFTS
from newspop.files.row_events import Line
from newspop.live.embedded.journal import Journal, JournalOffset, days_in
from newspop.live.embedded.restamping import finish_restamping, needs_restamping, restamp
from newspop.live.embedded.snapshot import (
    BEFORE_LEAP,
    LATEST,
    PREVIOUS,
    Saver,
    Snapshot,
    encode,
    latest_snapshot,
    read_snapshot,
)
from newspop.live.embedded.webhook_queues import SavedWebhookQueues
from newspop.monitoring.status import Status, Unreachable
from newspop.sinks.protocol import Checkpoint, Message
from newspop.sinks.tables import Checkpoints
from newspop.tasks import together
from newspop_models.scorer import Scorer
from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.errors import BadEvent, NewspopError, SinkUnavailable
from newspop_stream.events import Event, Rejection
from newspop_stream.learning.learner import Learner
from newspop_stream.learning.model_files import PostScorer, open_scorer
from newspop_stream.learning.registry import Registry, seed
from newspop_stream.messages.mapping import OUR_OWN, FieldMapping
from newspop_stream.messages.schema import DECODERS
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.replay import BATCH_SIZE
from newspop_stream.runtime.worker_stats import WorkerStats
from newspop_stream.steady_clock import DOUBT_LASTS
from newspop_stream.stores import heartbeat
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import OffsetUpdate
from newspop_stream.times import HOUR, SECOND, format_time, to_millis, wall_time

logger = logging.getLogger(__name__)

_PARTITION = "journal"
_TICK_SECONDS = 0.25
_SNAPSHOT_SECONDS = 300
_NOTICES_SECONDS = 1
_PAUSE_AFTER_FAILURE_SECONDS = 60
_LEAP_IS_UNDONE_WITHIN = HOUR


class _Fallback(NamedTuple):
    """Where the snapshot from before a leap of the clock stands."""

    clock: int
    place: JournalOffset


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
    with locked(folder):
        finish_restamping(folder / "journal")
        snapshot = latest_snapshot(folder)
        if snapshot is None:
            snapshot = Snapshot(rules.durations())
            if days_in(folder / "journal"):
                snapshot.contents.meta["lost_at"] = format_time(wall_time())
        rules.check_against(snapshot.settings, f"the data in {folder}", "--data")
        with closing(Embedded(folder, snapshot, rules, frozen, post_model, mapping)) as embedded:
            await embedded.start(model)
            try:
                yield embedded
            finally:
                await embedded.save()


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NewspopError(f"another newspop is using {folder}: stop it, or choose another --data") from None
        for draft in (*folder.glob(DRAFTS), *folder.glob(f"journal/{DRAFTS}")):
            draft.unlink()
        yield


class Embedded:
    def __init__(
        self,
        folder: Path,
        snapshot: Snapshot,
        rules: Rules,
        frozen: bool,
        post_model: PostScorer | None,
        mapping: FieldMapping,
    ) -> None:
        self.store = MemoryStore(snapshot.contents, rules)
        self.checkpoints = Checkpoints(snapshot.checkpoints, snapshot.tables)
        self._notices = self.store.notices = SavedWebhookQueues(snapshot.contents, folder / "webhooks")
        self._folder = folder
        self._snapshot = snapshot
        self._saver = Saver()
        self._open_journal()
        before_leap = read_snapshot(folder / BEFORE_LEAP)
        self._before_leap = before_leap and _Fallback(before_leap.contents.clock, before_leap.place)
        self._mapping = mapping
        self._seed: bytes | None = None
        self._write_failure: str | None = None
        self._engine = Engine(self.store, rules)
        self._engine.post_model = post_model
        self._learner = Learner(self.store, rules.horizon, frozen)
        self._learning: asyncio.Task[None] | None = None
        self._stats = WorkerStats(heartbeat.scoring_settings(rules, frozen, post_model.digest if post_model else None))
        self._turn = asyncio.Lock()

    def _open_journal(self) -> None:
        self._journal = Journal(self._folder / "journal", self._snapshot.place, self.checkpoints)
        self._snapshot.place = self._journal.start

    def close(self) -> None:
        self._journal.close()

    async def start(self, model: bytes | None) -> None:
        self._seed = model
        await self._prepare_engine()
        await self._catch_up()
        await self._present()
        await self.save()

    async def _prepare_engine(self) -> None:
        horizon = self._engine.rules.horizon
        registry = await (seed(self.store, self._seed, wall_time()) if self._seed else Registry.read(self.store))
        if registry.serving:
            self._engine.scorer = open_scorer(await registry.file(registry.serving), "the stored model", horizon)
        else:
            self._engine.scorer = Scorer.unlearned(horizon / SECOND)
        await self._engine.relink()

    async def _present(self) -> int:
        """The time that is given to an arrival now.

        A wall clock that leaps may be right, as after a stop or a sleep, so it is followed at once. But the state
        from before the leap is kept for an hour, and if the clock leaps again, all since then is done over.
        """
        now = wall_time()
        step = now - self._snapshot.contents.clock
        if abs(step) <= CLOCK_SKEW:
            self._snapshot.since_leap += max(step, 0)
            if self._before_leap and self._snapshot.since_leap > _LEAP_IS_UNDONE_WITHIN:
                (self._folder / BEFORE_LEAP).unlink(missing_ok=True)
                self._before_leap = None
        else:
            earlier = self._before_leap
            if (
                earlier
                and earlier.clock <= now + CLOCK_SKEW
                and (step < 0 or needs_restamping(self._journal.folder, earlier.place, earlier.clock, now))
            ):
                await self._do_over(now)
            if not self._before_leap or (step > 0 and self._snapshot.since_leap > DOUBT_LASTS):
                await _attempt(self._save_before_leap)
        return max(now, self._snapshot.contents.clock)

    async def _save_before_leap(self) -> None:
        self._snapshot.since_leap = 0
        await self._saver.save(self._folder / BEFORE_LEAP, encode(self._snapshot))
        self._before_leap = _Fallback(self._snapshot.contents.clock, self._snapshot.place)

    async def _do_over(self, now: int) -> None:
        if (earlier := read_snapshot(self._folder / BEFORE_LEAP)) is None:
            self._before_leap = None
            return
        if self._snapshot.contents.clock > now:
            logger.warning("the wall clock has been set back: undoing what followed from its wrong time")
        if self._learning:
            self._learning.cancel()
        # The places of later snapshots mean nothing in the rewritten journal.
        encoded = encode(earlier)
        for name in (PREVIOUS, LATEST):
            await self._saver.save(self._folder / name, encoded)
        self._journal.close()
        restamp(self._journal.folder, earlier.place, earlier.contents.clock, now)
        self.store.go_back_to(earlier.contents)
        self._snapshot.place = earlier.place
        self._open_journal()
        await self._prepare_engine()
        await self._catch_up()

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
                arrival = await self._present()
                await self._journal.append(messages, checkpoint, arrival)
            except SinkUnavailable as error:
                self._write_failure = str(error)
                raise
            except OSError as error:
                self._write_failure = f"cannot write {self._journal.folder}: {error.strerror}"
                raise SinkUnavailable(self._write_failure) from None
            self._write_failure = None
            await self._catch_up()

    async def resume(self, source: str) -> Any:
        return self.checkpoints.states.get(source)

    async def restore(self, source: str) -> Checkpoint:
        return self.checkpoints.of(source)

    async def save(self) -> None:
        async with self._turn:
            await self._catch_up()
            encoded = encode(self._snapshot)
            needed_from = self._before_leap.place if self._before_leap else self._snapshot.place
        await self._saver.save(self._folder / LATEST, encoded, keep_as=self._folder / PREVIOUS)
        await self._notices.save()
        self._journal.forget_old_days(self._snapshot.contents.clock, needed_from)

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
        move = OffsetUpdate(_PARTITION, offset, (offset or 0) + len(events), time)
        outcome = await self._engine.apply(batch := Batch(events, [move], [_PARTITION], rejections, max_due))
        self._stats.note(batch, outcome)
        return outcome.due

    async def tick(self) -> int:
        """Move the clock to the present. Returns how many timed steps were taken."""
        async with self._turn:
            await self._catch_up()
            return await self._apply([], [], await self._present(), BATCH_SIZE)

    async def _keep_time(self) -> None:
        while True:
            steps = await self.tick()
            await asyncio.sleep(_TICK_SECONDS if steps < BATCH_SIZE else 0)

    async def _keep_learning(self) -> None:
        while True:
            await asyncio.sleep(1)
            self._learning = asyncio.create_task(self._learn())
            try:
                await asyncio.wait([self._learning])
            finally:
                self._learning.cancel()

    async def _learn(self) -> None:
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
            await self.store.beat("embedded", self._stats.heartbeat({}))
            await asyncio.sleep(heartbeat.EVERY / SECOND)


async def _attempt(save: Callable[[], Awaitable[None]]) -> None:
    try:
        await save()
    except NewspopError as error:
        logger.error("%s; the journal still has every event", error)
