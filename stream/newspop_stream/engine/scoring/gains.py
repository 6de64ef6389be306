"""Give each item that a batch has changed its expected gain in the next hour, all in one call."""

from collections.abc import Collection

import numpy as np

from newspop_models.data.trails import Trails
from newspop_models.forecast.next_hour import Context
from newspop_models.scorer import Scorer
from newspop_stream.engine.scoring.model_input import item_table_of
from newspop_stream.rules.item import Item
from newspop_stream.rules.timers import age_of_gain
from newspop_stream.times import SECOND

_DECIMALS = 3


def estimate_gains(changed: Collection[tuple[Item, int]], scorer: Scorer) -> None:
    """Each item comes with the time of its last change."""
    items = []
    ages = []
    for item, at in changed:
        age = age_of_gain(item, at)
        if age is None:
            item.next_hour = 0.0
        else:
            items.append(item)
            ages.append(age)
    if not items:
        return
    predicted = np.array([item.predicted for item in items], dtype=float)
    published = np.array([item.published for item in items]) / SECOND
    trails = Trails.of([item.trail for item in items], np.array(ages, dtype=float), predicted, published)

    def context() -> Context:
        same_title = np.array([item.same_title[1] if item.same_title else 1 for item in items], dtype=float)
        # An item's count already sums all the platforms, so there are no others to tell the model of.
        return Context(item_table_of(items), same_title, np.zeros(len(items)))

    gains = scorer.gains(trails, context).round(_DECIMALS).tolist()
    for item, gain in zip(items, gains, strict=True):
        item.next_hour = gain
