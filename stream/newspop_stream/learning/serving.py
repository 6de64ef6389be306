"""The version of the model that a store says is serving."""

import asyncio
import logging
from typing import NamedTuple
from zlib import crc32

from newspop_models.scorer import Scorer
from newspop_stream.errors import NewspopError, StoreUnavailable
from newspop_stream.learning.model_files import ModelFile, open_scorer
from newspop_stream.learning.registry import Registry, Version, seed
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.protocol import Store
from newspop_stream.times import SECOND, wall_time

logger = logging.getLogger(__name__)


class Serving(NamedTuple):
    version: int | None
    scorer: Scorer


class ServingModel:
    """Follows the registry, and opens each version once, off the event loop. It writes nothing.

    With no `horizon`, it takes the store's.
    """

    def __init__(self, store: Store, horizon: int | None = None) -> None:
        self._store = store
        self._horizon = horizon
        self._checksum: int | None = None
        self._scorer: Scorer | None = None
        self._opening = asyncio.Lock()

    async def current(self) -> Serving:
        registry = await Registry.read(self._store)
        number = registry.serving.number if registry.serving else None
        return Serving(number, await self.scorer_of(registry))

    async def scorer_of(self, registry: Registry) -> Scorer:
        if registry.serving is None:
            return await self._unlearned()
        async with self._opening:
            if self._scorer is None or self._checksum != registry.serving.checksum:
                self._scorer = await self._open(await registry.file(registry.serving))
                self._checksum = registry.serving.checksum
            return self._scorer

    def remember(self, checksum: int, scorer: Scorer) -> None:
        """A version that is already open need not be read from the store."""
        self._checksum = checksum
        self._scorer = scorer

    async def _open(self, data: bytes) -> Scorer:
        return await asyncio.to_thread(open_scorer, data, "the stored model", self._horizon)

    async def _unlearned(self) -> Scorer:
        horizon = self._horizon or Rules.from_durations(await self._store.meta()).horizon
        return Scorer.unlearned(horizon / SECOND)


class KeptModel(ServingModel):
    """The model of a process that scores. It holds on to the file, to give it to a store that has none.

    `given` is the user's --model.
    """

    def __init__(self, store: Store, horizon: int, given: ModelFile | None) -> None:
        super().__init__(store, horizon)
        self._data = given.data if given else None
        self._version: Version | None = None
        self._updating = asyncio.Lock()
        if given:
            self.remember(crc32(given.data), given.scorer)

    async def update(self) -> Scorer | None:
        """The scorer to use from now on, if another version has begun to serve."""
        async with self._updating:
            registry = await (seed(self._store, self._data, wall_time()) if self._data else Registry.read(self._store))
            version = registry.serving
            if version is None or version == self._version:
                return None
            is_first = self._version is None
            if is_first and self._data and self._checksum != version.checksum:
                logger.warning("the store already holds another model, which stays; `newspop model import` replaces it")
            try:
                scorer = await self.scorer_of(registry)
            except NewspopError as error:
                if is_first or isinstance(error, StoreUnavailable):
                    raise
                logger.error("%s; keeping the version in use", error)
                scorer = None
            else:
                logger.info("using version %d of the model (%s)", version.number, version.origin)
            self._version = version
            return scorer

    async def _open(self, data: bytes) -> Scorer:
        scorer = await super()._open(data)
        self._data = data
        return scorer
