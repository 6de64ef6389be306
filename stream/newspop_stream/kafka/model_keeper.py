"""A worker's model: seed it, swap in new versions, and have the learner run."""

import asyncio
import logging
import time
from collections.abc import Callable
from zlib import crc32

from newspop_stream.engine.engine import Engine
from newspop_stream.errors import NewspopError, StoreUnavailable
from newspop_stream.learning.learner import Learner
from newspop_stream.learning.model_files import open_scorer
from newspop_stream.learning.process import LearnerJob, learn_in_process
from newspop_stream.learning.registry import Registry, Version, seed
from newspop_stream.runtime.retry import retried
from newspop_stream.times import wall_time

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 1
_PAUSE_AFTER_FAILURE_SECONDS = 10


class ModelKeeper:
    """`file` is a model file's content, for a store that has no model."""

    def __init__(self, engine: Engine, job: LearnerJob, file: bytes | None) -> None:
        self._engine = engine
        self._job = job
        self._file = file
        self._version: Version | None = None
        self._adopting = asyncio.Lock()

    async def adopt(self) -> None:
        """Use the store's serving version. A store that has lost its data is given ours."""
        store = self._engine.store
        async with self._adopting:
            registry = await (seed(store, self._file, wall_time()) if self._file else Registry.read(store))
            if registry.serving is None or registry.serving == self._version:
                return
            if self._version is None and self._file and crc32(self._file) != registry.serving.checksum:
                logger.warning("Redis already holds another model, which stays; `newspop model import` replaces it")
            version, is_first = registry.serving, self._version is None
            try:
                file = await registry.file(version)
                scorer = await asyncio.to_thread(open_scorer, file, "the model in Redis", self._job.horizon)
            except NewspopError as error:
                if is_first or isinstance(error, StoreUnavailable):
                    raise
                logger.error("%s; keeping the version in use", error)
            else:
                self._engine.scorer, self._file = scorer, file
                logger.info("using version %d of the model (%s)", version.number, version.origin)
            self._version = version

    async def follow(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            await retried(self.adopt)

    async def keep_learning(self, leads: Callable[[], bool]) -> None:
        """It rests as long as it has worked, so the scorers always have most of the processor."""
        learner = Learner(self._engine.store, self._job.horizon)
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            if leads() and await retried(learner.is_due):
                began = time.monotonic()
                if failure := await learn_in_process(self._job):
                    logger.error("the learner failed, and will run again: %s", failure)
                await asyncio.sleep(_PAUSE_AFTER_FAILURE_SECONDS if failure else time.monotonic() - began)
