"""Forecasts: an item's count at the horizon, from its feedback so far."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numba import njit

from newspop_models.data.ages import AGE, COUNT, NO_POSITION, POSITION
from newspop_models.data.items import Floats, Rows
from newspop_models.data.trails import Trails
from newspop_models.trees import MadeOfTrees, boosted_trees

_DAY = 86_400
_WEEKDAY_OF_EPOCH = 3
_MAX_LOG_GROWTH = 3
_MAX_TRAILS = 80_000
_TRAILS_PER_TREE = 200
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


class Features(NamedTuple):
    """What the trees know of a trail. Stored models depend on the order. Ratios of counts have 1 added to both."""

    age: float
    silence: float
    """The time since the latest reading."""
    silent_share_of_age: float
    earlier_points: float
    latest_count: float
    mean_pace: float
    first_age: float
    first_count: float
    growth_since_first: float
    growth_since_halfway: float
    """Since the item was half as old as at its latest reading."""
    pace: float
    """The gain per hour between the last two points."""
    pace_over_count: float
    acceleration: float
    position: float
    position_change: float
    positions_below_best: float
    first_position: float
    time_of_day: float
    day_of_week: float
    predicted: float
    predicted_over_count: float


_FEATURE_COUNT = len(Features._fields)


class Forecaster(Protocol):
    def predict(self, trails: Trails) -> Floats:
        """Each item's count at the horizon, never below its count so far. Every trail has some feedback."""


class GrowthCurve:
    """The forecast before anything has been learned.

    Attention is taken to fade exponentially, with a time constant of an eighth of the horizon. The count so far
    then implies a final level. The prediction is mixed in as if it were a tenth of the item's life. Half of the
    time since the last reading counts as having passed with no gain.

    >>> trails = Trails.of([[3600, 40, -1]], ages=np.full(1, 3600.0), predicted=np.full(1, 5.0), published=np.zeros(1))
    >>> GrowthCurve(horizon_seconds=48 * 3600).predict(trails).round()
    array([175.])
    """

    def __init__(self, horizon_seconds: float) -> None:
        self.horizon_seconds = horizon_seconds

    def predict(self, trails: Trails) -> Floats:
        read_at, counts, _ = trails.points[trails.ends - 1].T
        level = (counts + 0.1 * trails.predicted) / (self.share_by(read_at) + 0.1)
        forecasts: Floats = counts + level * (1 - self.share_by((read_at + trails.ages) / 2))
        return forecasts

    def share_by(self, ages: Floats) -> Floats:
        """The share of its final count that an item has by each age."""
        shares: Floats = np.expm1(-8 * np.minimum(ages / self.horizon_seconds, 1)) / np.expm1(-8)
        return shares

    def state(self) -> dict[str, Any]:
        return {"horizon_seconds": self.horizon_seconds}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)


class BoostedGrowth(MadeOfTrees):
    """Forecasts an item's count at the horizon from its trail, with boosted trees on `Features`.

    The trees predict how much log(1 + count) has yet to grow, not the count itself. So the forecast is never below
    the count so far, and an item can be forecast to outdo all that the trees were fitted on.

    >>> counts = np.arange(100.0, 200.0)
    >>> trails = Trails.of([[3600, n, -1] for n in counts], np.full(100, 3600.0), np.ones(100), np.zeros(100))
    >>> model = BoostedGrowth().fit(trails, final_counts=2 * counts)
    >>> (model.predict(trails) / counts).mean().round(1).item()
    2.0
    """

    def fit(self, trails: Trails, final_counts: Floats) -> Self:
        # Young items have the most growth ahead and matter most, so theirs are the trails to keep.
        priority = np.random.default_rng(0).random(len(final_counts)) * (trails.ages + 3600)
        rows = np.sort(np.argsort(priority)[:_MAX_TRAILS])
        sample = trails.take(rows)
        growth = np.maximum(np.log1p(final_counts[rows]) - np.log1p(sample.counts()), _LEAST_GROWTH)
        trees = int(np.clip(len(rows) / _TRAILS_PER_TREE, 40, 140))
        self.trees_ = boosted_trees(features(sample), growth, max_iter=trees, **_SETTINGS)
        return self

    def predict(self, trails: Trails) -> Floats:
        counts = trails.counts()
        growth = np.exp(self.trees_.predict(features(trails)).clip(max=_MAX_LOG_GROWTH))
        forecasts: Floats = counts + (1 + counts) * np.expm1(growth)
        return forecasts


def features(trails: Trails) -> Floats:
    """A row of `Features` for each trail."""
    table: Floats = _features(*trails)
    return table


@njit(cache=True, nogil=True)
def _features(points: Floats, starts: Rows, ends: Rows, ages: Floats, predicted: Floats, published: Floats) -> Floats:
    table = np.empty((len(ages), _FEATURE_COUNT))
    for row in range(len(ages)):
        first = starts[row]
        last = ends[row] - 1
        second_last = max(last - 1, first)
        third_last = max(last - 2, first)
        read_at, count, position = points[last]

        halfway = last
        while halfway > first and points[halfway, AGE] > read_at / 2:
            halfway -= 1
        best_position = position
        for point in range(first, last):
            other = points[point, POSITION]
            if other != NO_POSITION and (best_position == NO_POSITION or other < best_position):
                best_position = other

        age = max(ages[row], read_at)
        now = published[row] + age
        pace = _hourly_gain(points, second_last, last)
        earlier_pace = _hourly_gain(points, third_last, second_last)
        table[row] = Features(
            age=age,
            silence=age - read_at,
            silent_share_of_age=(age - read_at) / (age + 60),
            earlier_points=float(last - first),
            latest_count=count,
            mean_pace=(1 + count) / (read_at + 1800),
            first_age=points[first, AGE],
            first_count=points[first, COUNT],
            growth_since_first=(1 + count) / (1 + points[first, COUNT]),
            growth_since_halfway=(1 + count) / (1 + points[halfway, COUNT]),
            pace=pace,
            pace_over_count=pace / (1 + count),
            acceleration=(1 + max(pace, 0.0)) / (1 + max(earlier_pace, 0.0)),
            position=position,
            position_change=position - points[second_last, POSITION],
            positions_below_best=position - best_position,
            first_position=points[first, POSITION],
            time_of_day=now % _DAY,
            day_of_week=(now / _DAY + _WEEKDAY_OF_EPOCH) % 7,
            predicted=predicted[row],
            predicted_over_count=(1 + predicted[row]) / (1 + count),
        )
    return table


@njit(inline="always")
def _hourly_gain(points: Floats, start: int, end: int) -> float:
    seconds = max(points[end, AGE] - points[start, AGE], 60.0)
    gain: float = (points[end, COUNT] - points[start, COUNT]) * 3600 / seconds
    return gain
