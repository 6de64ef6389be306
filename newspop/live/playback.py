"""Play events a little at a time, so that the dashboard can show them as if they were live."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable, Iterator
from dataclasses import replace

from newspop.api.backend import Backend
from newspop.monitoring.status import Status
from newspop_stream.engine.engine import Batch
from newspop_stream.engine.outputs import Outcome
from newspop_stream.events import Event
from newspop_stream.learning.learner import Learner
from newspop_stream.learning.model_files import PostScorer
from newspop_stream.runtime.replay import Replay
from newspop_stream.runtime.settings import Settings
from newspop_stream.runtime.worker_stats import WorkerStats
from newspop_stream.times import SECOND, wall_time

_FRAME_SECONDS = 0.25


class Playback:
    def __init__(
        self, replay: Replay, events: Iterable[Event], frozen: bool, post_model: PostScorer | None = None
    ) -> None:
        self._replay, self._store = replay, replay.engine.store
        self._events = iter(events)
        self._next = next(self._events, None)
        self._settings = Settings(replay.engine.rules, post_model=post_model, frozen=frozen).for_scores()
        self._stats = WorkerStats(self._settings)
        # A replay that does not learn does not measure its accuracy either.
        self._judge = Learner(self._store, replay.engine.rules.horizon, frozen=True) if frozen else None

    def backend(self, notice: str) -> Backend:
        return Backend(self._store, self._status, notice=notice)

    async def advance(self, until: int) -> AsyncIterator[Outcome]:
        async for outcome in self._replay.run(self._up_to(until), until):
            self._stats.note(Batch(), outcome)
            yield outcome
            # The memory store never waits, so requests and Ctrl-C would get no turn in a long advance.
            await asyncio.sleep(0)
        if self._judge and await self._judge.is_due():
            await self._judge.learn()

    async def play(self, start: int, end: int, speed: float) -> AsyncIterator[Outcome]:
        """What comes before `start` is played at once."""
        now = min(start, end)
        async for outcome in self.advance(now):
            yield outcome
        self._stats = WorkerStats(self._settings)
        while now < end:
            began = time.monotonic()
            await asyncio.sleep(_FRAME_SECONDS)
            now = min(end, now + round((time.monotonic() - began) * SECOND * speed))
            async for outcome in self.advance(now):
                yield outcome

    def _up_to(self, until: int) -> Iterator[Event]:
        while self._next and self._next.arrival <= until:
            self._stats.note(Batch([self._next]), Outcome())
            yield self._next
            self._next = next(self._events, None)

    async def _status(self) -> Status:
        """As of the played time."""
        status, beat = await Status.read(self._store), self._stats.heartbeat()
        now = int(status.meta.get("clock", 0))
        beat.last_event = beat.last_event and beat.last_event + now - wall_time()
        beat.at, beat.started, beat.latency_ms = now, int(status.meta.get("since", now)), {}
        return replace(status, now=now, heartbeats={"playback": beat})
