"""Settled items, as arrays: what the models learn from, and are judged on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from newspop_models.data.ages import AGE, FORECAST_AGES
from newspop_models.data.items import Floats, ItemTable
from newspop_models.data.trails import Trails

AGES = (0, *FORECAST_AGES)


@dataclass(frozen=True)
class TrainingSet:
    """A row for each example, in the order in which the items settled."""

    items: ItemTable
    counts: Floats
    """At the horizon."""
    trails: Trails
    """Each item's whole trail, and what was predicted for it."""
    past_estimates: Floats
    """By item and by each of `AGES`: the score, low, high and chance of a hit that it had then."""

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, rows: ArrayLike) -> Self:
        chosen = np.asarray(rows, dtype=np.intp)
        return type(self)(
            items=self.items.take(chosen),
            counts=self.counts[chosen],
            trails=self.trails.take(chosen),
            past_estimates=self.past_estimates[chosen],
        )

    def between(self, first: int, end: int) -> Self:
        return self.take(np.arange(max(first, 0), min(end, len(self))))

    def latest(self, size: int) -> Self:
        return self.between(len(self) - size, len(self))

    def with_predictions(self, predicted: Floats) -> Self:
        return replace(self, trails=self.trails._replace(predicted=predicted))

    def forecast_examples(self, horizon_seconds: float) -> tuple[Trails, Floats]:
        """The trails as they were whenever an item was forecast, and the final count that followed each.

        An item with feedback is forecast at each of its readings, and at each forecast age.
        """
        trails = self.trails
        sizes = trails.ends - trails.starts
        item_rows = np.repeat(np.arange(len(self)), sizes)
        number_in_trail = np.arange(len(item_rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        readings = trails.starts[item_rows] + number_in_trail

        rows = [item_rows]
        ends = [readings + 1]
        ages = [trails.points[readings, AGE]]
        for age in FORECAST_AGES:
            if age < horizon_seconds:
                at_age = trails.at(age)
                with_feedback = at_age.with_feedback()
                rows.append(with_feedback)
                ends.append(at_age.ends[with_feedback])
                ages.append(at_age.ages[with_feedback])

        item_rows = np.concatenate(rows)
        examples = trails.take(item_rows)._replace(ends=np.concatenate(ends), ages=np.concatenate(ages))
        return examples, self.counts[item_rows]
