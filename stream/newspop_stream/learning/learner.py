"""The learner: from the queue of settled items to a new version of the model, and to the live accuracy."""

import asyncio
from collections.abc import Callable

import msgspec

from newspop_models.data.training_set import TrainingSet
from newspop_models.scorer import Scorer
from newspop_models.training.accuracy_baselines import Baselines
from newspop_models.training.schedule import RECENT
from newspop_stream.engine.outputs import decode_example
from newspop_stream.engine.scoring.model_input import training_set_of
from newspop_stream.learning.registry import Registry
from newspop_stream.learning.serving import ServingModel
from newspop_stream.stores.protocol import MAX_QUEUED_EXAMPLES, RegistryUpdate, Store
from newspop_stream.times import SECOND, format_time

_BASELINES_FILE = 0
"""They are kept beside the model's versions, whose numbers start at 1."""


class Learner:
    """A round ends in one write, of the model and the offsets in the queue together, or in none.

    So a learner that is killed, or outrun by another, neither loses nor repeats an item. A `frozen` one only
    measures the accuracy. The baselines for that are saved afterwards, with an offset in the queue of their own.
    """

    def __init__(self, store: Store, horizon: int, frozen: bool = False) -> None:
        self._store = store
        self._horizon = horizon
        self._frozen = frozen
        self._serving = ServingModel(store, horizon)

    async def is_due(self) -> bool:
        total, _ = await self._store.examples(0)
        return (await Registry.read(self._store)).offsets.is_time_to_learn(total)

    async def learn(self) -> Scorer | None:
        """Run a round, off the event loop, and return the new version if there is one."""
        registry, clock = await Registry.read(self._store), (await self._store.progress()).clock
        serving = await self._serving.scorer_of(registry)
        baselines = await self._read_baselines()
        total, documents = await self._read_examples(lambda total: max(RECENT, total - baselines.learned))
        if not documents:
            return None
        stats = await asyncio.to_thread(_measure, baselines, documents, total)
        scorer = None
        if not self._frozen:
            total, documents = await self._read_examples(registry.offsets.needed)
            scorer, more_stats = await asyncio.to_thread(self._round, serving, registry, documents, total, clock)
            stats |= more_stats
        registry.offsets = registry.offsets._replace(seen=total)
        if not await registry.save(stats):
            return None
        await self._save_baselines(baselines)
        if scorer:
            self._serving.remember(registry.version(None).checksum, scorer)
        return scorer

    async def _read_examples(self, needed: Callable[[int], int]) -> tuple[int, list[bytes]]:
        """The total that have settled, and at least as many of the latest as are `needed` at that total."""
        asked = 0
        total, documents = await self._store.examples(asked)
        # More may settle while we read, and more may then be needed.
        while asked < min(needed(total), MAX_QUEUED_EXAMPLES):
            asked = needed(total) + RECENT * (asked > 0)
            total, documents = await self._store.examples(asked)
        return total, documents

    async def _read_baselines(self) -> Baselines:
        stored = await self._store.model_file(_BASELINES_FILE)
        if stored is None:
            return Baselines(self._horizon / SECOND)
        return await asyncio.to_thread(msgspec.msgpack.decode, stored, type=Baselines)

    async def _save_baselines(self, baselines: Baselines) -> None:
        """If this write is lost, the next round catches up from the queue."""
        file = await asyncio.to_thread(msgspec.msgpack.encode, baselines)
        if registry := await self._store.registry():
            await self._store.update_registry(RegistryUpdate(registry, registry, {_BASELINES_FILE: file}, {}))

    def _round(
        self, serving: Scorer, registry: Registry, documents: list[bytes], total: int, clock: int
    ) -> tuple[Scorer, dict[str, str]]:
        """Brings the registry up to date. Returns the new version, and the figures for operators."""
        # These bring in scikit-learn and river, which take seconds to import.
        from newspop_models.model_file import dump_scorer
        from newspop_models.training.rounds import Round

        round_ = Round(serving, _training_set(documents), total, registry.offsets)
        round_.run()
        registry.offsets = round_.offsets._replace(seen=total)
        registry.add(dump_scorer(round_.scorer), ", ".join(round_.promoted) or "recalibrated", clock)
        stats = {} if round_.drift_since is None else {"model:drift_at": format_time(clock)}
        return round_.scorer, stats


def _measure(baselines: Baselines, documents: list[bytes], total: int) -> dict[str, str]:
    """Brings the baselines up to date. Returns the accuracy on the latest items."""
    from newspop_models.training.accuracy import Accuracy  # It brings in scikit-learn.

    examples = _training_set(documents)
    latest = examples.latest(RECENT)
    baselines.learn(examples, total)
    baselines.compact(latest)
    return Accuracy(latest, baselines).as_stats()


def _training_set(documents: list[bytes]) -> TrainingSet:
    return training_set_of([decode_example(document) for document in documents])
