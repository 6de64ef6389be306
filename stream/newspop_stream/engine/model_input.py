"""Hand items to the models."""

from collections.abc import Sequence

import numpy as np

from newspop_models.data.items import ItemTable
from newspop_models.data.trails import Trails
from newspop_models.data.training_set import AGES, TrainingSet
from newspop_stream.engine.outputs import Example
from newspop_stream.events import News
from newspop_stream.rules.item import Item
from newspop_stream.times import SECOND


def item_table_of(items: Sequence[News | Item | Example], published: Sequence[int] | None = None) -> ItemTable:
    """`published` stands in for the items' own times."""
    return ItemTable(
        title=[item.title for item in items],
        headline=[item.headline or "" for item in items],
        source=[item.source or "" for item in items],
        url=[item.url or "" for item in items],
        topics=[item.topics for item in items],
        published=np.array(published or [item.published for item in items], dtype=float) / SECOND,
    )


def training_set_of(examples: Sequence[Example]) -> TrainingSet:
    stories = item_table_of(examples)
    predicted, counts = np.array([(e.predicted, e.count) for e in examples], dtype=float).reshape(-1, 2).T.copy()
    trails = Trails.of([example.trail for example in examples], np.zeros(len(examples)), predicted, stories.published)
    held = np.full((len(examples), len(AGES), 4), np.nan)
    kept = np.array([(row, *entry) for row, e in enumerate(examples) for entry in e.held]).reshape(-1, 6)
    held[kept[:, 0].astype(int), np.searchsorted(AGES, kept[:, 1])] = kept[:, 2:]
    # An item that was not forecast at a rung still held what it had before.
    for age in range(1, len(AGES)):
        held[:, age] = np.where(np.isnan(held[:, age]), held[:, age - 1], held[:, age])
    return TrainingSet(stories, counts, trails, held)
