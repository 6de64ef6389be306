"""From the stream's records to the models' arrays, and to the estimates of items that the engine does not hold."""

from collections.abc import Mapping, Sequence

import numpy as np

from newspop_models.data.ages import NO_POSITION, Trail
from newspop_models.data.items import Floats, ItemTable
from newspop_models.data.trails import Trails
from newspop_models.data.training_set import AGES, TrainingSet
from newspop_models.scorer import Estimates, Scorer
from newspop_stream.engine.outputs import Example
from newspop_stream.events import News
from newspop_stream.rules import cold_start
from newspop_stream.rules.item import Item
from newspop_stream.times import SECOND

_ESTIMATE_SIZE = len(Estimates._fields)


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


def estimate_news(
    scorer: Scorer,
    news: Sequence[News],
    counts: Sequence[float | None] | None = None,
    cold_start_counters: Mapping[str, int] | None = None,
) -> list[tuple[float, float, float, float]]:
    """The score, low, high and `p_hit` that the engine would give each event.

    `counts` has each one's count at its arrival, or None. The counters are needed if the scorer has no model.
    """
    items = item_table_of(news)
    if scorer.model:
        predicted = scorer.model.predict(items)
    else:
        predicted = np.array([cold_start.predict(event, event.published, cold_start_counters or {}) for event in news])
    ages = np.zeros(len(news))
    trails: list[Trail] = [[] for _ in news]
    for row, count in enumerate(counts or ()):
        if count is not None:
            age = max(news[row].arrival - news[row].published, 0) // SECOND
            ages[row] = age
            trails[row] = [age, count, NO_POSITION]
    estimates = scorer.estimate(Trails.of(trails, ages, predicted, items.published), items.topics)
    return list(zip(*(column.tolist() for column in estimates), strict=True))


def training_set_of(examples: Sequence[Example]) -> TrainingSet:
    items = item_table_of(examples)
    trails = Trails.of(
        [example.trail for example in examples],
        ages=np.zeros(len(examples)),
        predicted=np.array([example.predicted for example in examples], dtype=float),
        published=items.published,
    )
    counts = np.array([example.count for example in examples], dtype=float)
    return TrainingSet(items, counts, trails, _past_estimates(examples))


def _past_estimates(examples: Sequence[Example]) -> Floats:
    # An example lists its past estimates, each after the age at which it was made.
    entries = [(row, *entry) for row, example in enumerate(examples) for entry in example.past_estimates]
    rows, ages, estimates = np.split(np.array(entries).reshape(-1, 2 + _ESTIMATE_SIZE), [1, 2], axis=1)
    table = np.full((len(examples), len(AGES), _ESTIMATE_SIZE), np.nan)
    table[rows.ravel().astype(int), np.searchsorted(AGES, ages.ravel())] = estimates
    # An item that was not forecast at an age kept the estimate that it had.
    for column in range(1, len(AGES)):
        table[:, column] = np.where(np.isnan(table[:, column]), table[:, column - 1], table[:, column])
    return table
