"""Forecasts: an item's count at the horizon, from its feedback so far."""

from typing import Any, Protocol, Self

import numpy as np
from numba import njit

from newspop_models.data.ages import NO_POSITION
from newspop_models.data.items import Floats, Rows
from newspop_models.data.trails import Trails
from newspop_models.trees import MadeOfTrees, boosted_trees

_FEATURES = 21
_MAX_SNAPSHOTS = 80_000
_SNAPSHOTS_PER_TREE = 200
_LEAST_GROWTH = 1e-6
# The Poisson loss has the trees work on a log scale, so that an item that is done is forecast to stay put.
_SETTINGS = {
    "loss": "poisson",
    "learning_rate": 0.09,
    "max_depth": 5,
    "max_leaf_nodes": 16,
    "min_samples_leaf": 40,
    "l2_regularization": 30,
    "max_features": 0.35,
}


class Forecaster(Protocol):
    def predict(self, snapshots: Trails) -> Floats:
        """Never below the count so far. Every snapshot has some feedback."""


class GrowthCurve:
    """The forecast before anything has been learned.

    Attention is taken to fade exponentially, with a time constant of an eighth of the horizon. The count so far
    then implies a final level. The prediction is mixed in as if it were a tenth of the item's life. Half of the
    time since the last reading counts as having passed with no gain.
    """

    def __init__(self, horizon_seconds: float) -> None:
        self.horizon_seconds = horizon_seconds

    def predict(self, snapshots: Trails) -> Floats:
        read_at, counts, _ = snapshots.points[snapshots.ends - 1].T
        level = (counts + 0.1 * snapshots.predicted) / (self.share_by(read_at) + 0.1)
        forecasts: Floats = counts + level * (1 - self.share_by((read_at + snapshots.ages) / 2))
        return forecasts

    def share_by(self, ages: Floats) -> Floats:
        shares: Floats = np.expm1(-8 * np.minimum(ages / self.horizon_seconds, 1)) / np.expm1(-8)
        return shares

    def state(self) -> dict[str, Any]:
        return {"horizon_seconds": self.horizon_seconds}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)


class BoostedGrowth(MadeOfTrees):
    """Boosted trees that predict how much the log count has yet to grow."""

    def fit(self, snapshots: Trails, final_counts: Floats) -> Self:
        # Young items have the most growth ahead and matter most, so theirs are the snapshots to keep.
        priority = np.random.default_rng(0).random(len(final_counts)) * (snapshots.ages + 3600)
        rows = np.sort(np.argsort(priority)[:_MAX_SNAPSHOTS])
        sample = snapshots.take(rows)
        growth = np.maximum(np.log1p(final_counts[rows]) - np.log1p(sample.counts()), _LEAST_GROWTH)
        trees = int(np.clip(len(rows) / _SNAPSHOTS_PER_TREE, 40, 140))
        self.trees_ = boosted_trees(features(sample), growth, max_iter=trees, **_SETTINGS)
        return self

    def predict(self, snapshots: Trails) -> Floats:
        counts, growth = snapshots.counts(), np.exp(self.trees_.predict(features(snapshots)).clip(max=3))
        forecasts: Floats = counts + (1 + counts) * np.expm1(growth)
        return forecasts


def features(snapshots: Trails) -> Floats:
    table: Floats = _features(*snapshots)
    return table


@njit(cache=True, nogil=True)
def _features(points: Floats, starts: Rows, ends: Rows, ages: Floats, predicted: Floats, published: Floats) -> Floats:
    table = np.empty((len(ages), _FEATURES))
    for row in range(len(ages)):
        first, last = starts[row], ends[row] - 1
        read_at, count, position = points[last]
        age = max(ages[row], read_at)
        before, earlier, halfway = max(last - 1, first), max(last - 2, first), last
        while halfway > first and points[halfway, 0] > read_at / 2:
            halfway -= 1
        best_position = position
        for point in range(first, last):
            if points[point, 2] != NO_POSITION and not NO_POSITION != best_position < points[point, 2]:
                best_position = points[point, 2]
        pace = _hourly_gain(points, before, last)
        now = published[row] + age
        table[row] = (
            age,
            age - read_at,
            (age - read_at) / (age + 60),
            float(last - first),
            count,
            (1 + count) / (read_at + 1800),
            points[first, 0],
            points[first, 1],
            (1 + count) / (1 + points[first, 1]),
            (1 + count) / (1 + points[halfway, 1]),
            pace,
            pace / (1 + count),
            (1 + max(pace, 0.0)) / (1 + max(_hourly_gain(points, earlier, before), 0.0)),
            position,
            position - points[before, 2],
            position - best_position,
            points[first, 2],
            now % 86_400,
            (now / 86_400 + 3) % 7,
            predicted[row],
            (1 + predicted[row]) / (1 + count),
        )
    return table


@njit(inline="always")
def _hourly_gain(points: Floats, start: int, end: int) -> float:
    gain: float = (points[end, 1] - points[start, 1]) * 3600 / max(points[end, 0] - points[start, 0], 60.0)
    return gain
