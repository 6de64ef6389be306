"""Settled items, as arrays: what there is to learn from and to be judged on."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from newspop_models.data.ages import FORECAST_AGES
from newspop_models.data.items import Floats, ItemTable
from newspop_models.data.trails import Trails

AGES = (0, *FORECAST_AGES)


@dataclass(frozen=True)
class TrainingSet:
    stories: ItemTable
    counts: Floats
    """At the horizon."""
    trails: Trails
    """Each item's whole trail, and what was predicted for it."""
    held: Floats
    """By item and by each of `AGES`: the score, low, high and chance of a hit that it had then."""

    def __len__(self) -> int:
        return len(self.counts)

    def take(self, rows: ArrayLike) -> Self:
        chosen = np.asarray(rows, dtype=np.intp)
        return type(self)(self.stories.take(chosen), self.counts[chosen], self.trails.take(chosen), self.held[chosen])

    def between(self, first: int, end: int) -> Self:
        return self.take(np.arange(max(first, 0), min(end, len(self))))

    def latest(self, size: int) -> Self:
        return self.between(len(self) - size, len(self))

    def predicted_as(self, predicted: Floats) -> Self:
        return replace(self, trails=self.trails._replace(predicted=predicted))

    def moments(self, horizon_seconds: float) -> tuple[Trails, Floats]:
        """A snapshot for each time that the items were forecast, at a reading or at a rung, and its final count."""
        trails = self.trails
        sizes = trails.ends - trails.starts
        owners = np.repeat(np.arange(len(self)), sizes)
        at_readings = trails.take(owners)
        ends = at_readings.starts + 1 + np.arange(len(owners)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
        parts = [(at_readings._replace(ends=ends, ages=trails.points[ends - 1, 0]), owners)]
        for at_rung in (trails.at(age) for age in FORECAST_AGES if age < horizon_seconds):
            parts.append((at_rung.take(rows := at_rung.with_feedback()), rows))
        columns = map(np.concatenate, zip(*(snapshots[1:] for snapshots, _ in parts), strict=True))
        return Trails(trails.points, *columns), self.counts[np.concatenate([rows for _, rows in parts])]
