"""Explain a live item's score."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from newspop.query.items import find_items
from newspop.query.stores import LOCAL_REDIS, Location, open_store
from newspop.tasks import finish
from newspop_models.data.trails import Trails
from newspop_models.explanation import Effect, feedback_effects, text_effects
from newspop_models.scorer import Scorer
from newspop_stream.engine.scoring.model_input import item_table_of
from newspop_stream.errors import NewspopError
from newspop_stream.learning.serving import ServingModel
from newspop_stream.rules.identity import canonical_url
from newspop_stream.rules.item import Item, age_at
from newspop_stream.stores.protocol import Store
from newspop_stream.times import SECOND

_SHOWN_FIELDS = ("id", "title", "state", "score", "low", "high", "p_hit", "predicted", "count")


@dataclass(frozen=True)
class Explanation:
    item: dict[str, Any]
    """As in Redis: id, title, state, score, low, high, p_hit, predicted and count."""
    model_version: int | None
    """The serving version, which gave the effects. With none, the prediction is the cold start's."""
    effects: list[Effect]


def explain(
    item_id: str | int, redis: str = LOCAL_REDIS, prefix: str = "newspop", data: str | Path | None = None
) -> Explanation:
    """Which words, source and feedback moved the item's score. An item with no id goes by its URL.

    `data` is the folder of a `newspop run`, in place of Redis.
    """

    async def connected() -> Explanation:
        async with open_store(Location(redis, prefix, Path(data) if data else None)) as store:
            return await _explain(store, str(item_id))

    return finish(connected())


async def _explain(store: Store, item_id: str) -> Explanation:
    (item,) = await find_items(store, [(item_id, canonical_url(item_id))])
    if item is None:
        raise NewspopError(f"no item in the window has the id {item_id}")
    version, scorer = await ServingModel(store).current()
    fields = msgspec.structs.asdict(item)
    return Explanation({name: fields[name] for name in _SHOWN_FIELDS}, version, effects_on(item, scorer))


def effects_on(item: Item, scorer: Scorer) -> list[Effect]:
    effects = []
    if item.state == "forecast":
        # A version is the time of the item's last change, give or take a few milliseconds.
        trail = Trails.of(
            [item.trail],
            ages=np.array([age_at(item, item.version)], dtype=float),
            predicted=np.array([item.predicted], dtype=float),
            published=np.array([item.published / SECOND]),
        )
        effects += feedback_effects(scorer, trail)
    elif item.state == "observed":
        factor = (1 + (item.count or 0)) / (1 + item.predicted)
        effects.append(Effect("feedback", f"{item.count:,.10g} at the horizon", factor))
    if scorer.model:
        effects += text_effects(scorer.model, item_table_of([item]))
    return effects
