"""Which items may be announced: those whose score rests on a count, or on a learned prediction."""

import asyncio
from datetime import datetime

import msgspec

from newspop_models.forecast.uncertainty import PRIOR_CHANCE_OF_HIT
from newspop_stream.errors import NewspopError
from newspop_stream.learning.model_files import open_scorer
from newspop_stream.learning.registry import Registry, Version
from newspop_stream.stores.protocol import Store
from newspop_stream.times import to_millis

_OWN_SHARE = 1
"""Most items get this much from whoever posts them, so it says nothing."""


class ItemSummary(msgspec.Struct, gc=False):
    """The fields of an item that decide on its alerts, so that the rest is not decoded."""

    id: str
    published: int
    arrived: int
    version: int
    count: float | None
    score: float | None
    p_hit: float | None


class Evidence:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._serving: Version | None = None
        self._model_since: int | None = None
        """An item that arrived earlier keeps the cold start's prediction."""

    def supports(self, item: ItemSummary) -> bool:
        figure = item.score if self._had_model(item.arrived) else item.count
        return (figure or 0) > _OWN_SHARE

    def chance_of_hit(self, item: ItemSummary) -> float:
        """The item's `p_hit`, or 0 if that is only the prior."""
        is_learned = item.p_hit != PRIOR_CHANCE_OF_HIT or self._had_model(item.version)
        return (item.p_hit or 0) if is_learned and self.supports(item) else 0

    async def refresh(self) -> None:
        registry = await Registry.read(self._store)
        if registry.serving == self._serving:
            return
        if registry.serving and await _predicts(registry, registry.serving):
            for version in registry.versions:
                made_at = to_millis(datetime.fromisoformat(version.made_at))
                if not self._had_model(made_at) and await _predicts(registry, version):
                    self._model_since = made_at
        else:
            self._model_since = None
        self._serving = registry.serving

    def _had_model(self, time: int) -> bool:
        return self._model_since is not None and time >= self._model_since


async def _predicts(registry: Registry, version: Version) -> bool:
    """Whether a version predicts at publication. The first ones may have only forecasts and intervals."""
    file = await registry.file(version)
    try:
        scorer = await asyncio.to_thread(open_scorer, file, "the stored model", None)
    except NewspopError:
        # It is of a kind that only the workers have been told to load.
        return True
    return scorer.model is not None
