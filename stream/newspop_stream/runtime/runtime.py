"""The engine as a live process runs it: one batch at a time, with timers, a heartbeat, a serving model and learning."""

import asyncio
import logging
import time
from collections.abc import Coroutine, Mapping
from typing import Any, Protocol

from newspop_models.scorer import Scorer
from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.engine.outputs import Outcome
from newspop_stream.errors import NewspopError
from newspop_stream.learning.learner import Learner
from newspop_stream.learning.serving import KeptModel
from newspop_stream.runtime.retry import retried
from newspop_stream.runtime.settings import Settings
from newspop_stream.runtime.worker_stats import WorkerStats
from newspop_stream.stores import heartbeat
from newspop_stream.stores.heartbeat import Heartbeat
from newspop_stream.stores.protocol import Store
from newspop_stream.times import SECOND

logger = logging.getLogger(__name__)

TIMERS_AT_ONCE = 1000
TICK_SECONDS = 0.2
_MODEL_CHECK_SECONDS = 1
_PAUSE_AFTER_FAILURE_SECONDS = 10
_MISSED_BEATS = 5


class Driver(Protocol):
    """What differs between a Kafka worker and `newspop run`."""

    name: str

    def now(self) -> int: ...

    def leads(self) -> bool:
        """Whether this is the process that learns."""

    async def tick(self) -> int:
        """Apply up to `TIMERS_AT_ONCE` timers that are due, and say how many there were."""

    async def learn(self) -> None:
        """Run one round of learning."""

    def describe(self, beat: Heartbeat) -> None:
        """Add what only the driver knows, such as its lag."""


class Runtime:
    """The driver brings the batches. `options` are what the heartbeat says that it was started with."""

    def __init__(
        self, driver: Driver, store: Store, settings: Settings, options: Mapping[str, str], *, outbox: bool = False
    ) -> None:
        self.engine = Engine(store, settings.rules, outbox=outbox)
        self.engine.post_model = settings.post_model
        self._driver = driver
        self._store = store
        self._settings = settings
        self._model = KeptModel(store, settings.rules.horizon, settings.model)
        self._stats = WorkerStats(options, driver.now)
        # Batches that ran side by side would only conflict with each other.
        self._one_at_a_time = asyncio.Lock()
        self._learning: asyncio.Task[None] | None = None
        self._beat_at: float | None = None

    async def prepare(self) -> None:
        """Call this before the first batch, and whenever the store may have lost its data."""
        await self._update_model()
        await self.engine.relink()

    async def apply(self, batch: Batch) -> Outcome:
        """It waits out any outage of the store."""
        async with self._one_at_a_time:
            outcome = await retried(lambda: self.engine.apply(batch))
        self._stats.note(batch, outcome)
        return outcome

    def background_work(self) -> list[Coroutine[Any, Any, None]]:
        """Each runs until it is cancelled."""
        return [self._run_timers(), self._send_heartbeats(), self._follow_model(), self._keep_learning()]

    def is_beating(self) -> bool:
        longest_silence = _MISSED_BEATS * heartbeat.EVERY / SECOND
        return self._beat_at is not None and time.monotonic() - self._beat_at < longest_silence

    async def stop_applying(self) -> None:
        """Finish the batch in hand, and start no other."""
        await self._one_at_a_time.acquire()

    def forget_model(self) -> None:
        """The store is about to go back in time, so what has been learned since must not reach it."""
        if self._learning:
            self._learning.cancel()
        horizon = self._settings.rules.horizon
        self._model = KeptModel(self._store, horizon, self._settings.model)
        self.engine.scorer = Scorer.unlearned(horizon / SECOND)

    async def _run_timers(self) -> None:
        while True:
            is_done = await self._driver.tick() < TIMERS_AT_ONCE
            await asyncio.sleep(TICK_SECONDS if is_done else 0)

    async def _send_heartbeats(self) -> None:
        while True:
            await retried(self._beat)
            self._beat_at = time.monotonic()
            await asyncio.sleep(heartbeat.EVERY / SECOND)

    async def _beat(self) -> None:
        beat = self._stats.heartbeat()
        self._driver.describe(beat)
        await self._store.beat(self._driver.name, beat)

    async def _follow_model(self) -> None:
        while True:
            await asyncio.sleep(_MODEL_CHECK_SECONDS)
            await retried(self._update_model)

    async def _update_model(self) -> None:
        model = self._model
        scorer = await model.update()
        if scorer and model is self._model:
            self.engine.scorer = scorer

    async def _keep_learning(self) -> None:
        learner = Learner(self._store, self._settings.rules.horizon)
        while True:
            await asyncio.sleep(_MODEL_CHECK_SECONDS)
            if self._driver.leads() and await retried(learner.is_due):
                self._learning = asyncio.create_task(self._learn_and_rest())
                try:
                    await asyncio.wait([self._learning])
                finally:
                    self._learning.cancel()

    async def _learn_and_rest(self) -> None:
        """It rests as long as it has worked, so that scoring always has most of the processor."""
        began = time.monotonic()
        try:
            await self._driver.learn()
        except Exception as error:
            is_a_bug = not isinstance(error, NewspopError)
            logger.error("the learner failed, and will run again: %s", error, exc_info=is_a_bug)
            await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS)
        else:
            await asyncio.sleep(time.monotonic() - began)
