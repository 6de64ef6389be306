"""An item's gain in the next hour: what the rising board ranks by."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from newspop_models.data.ages import AGE, COUNT, SPAN_ENDS
from newspop_models.data.items import Floats, ItemTable, Rows
from newspop_models.data.trails import Trails
from newspop_models.data.training_set import TrainingSet
from newspop_models.forecast import growth
from newspop_models.forecast.pace import HOUR, hourly_pace, next_hour_gains
from newspop_models.trees import MadeOfTrees, boosted_trees

_SHORTEST_SPAN_FOR_A_PACE = 300
_SILENCE_THAT_HALVES = 2 * HOUR
_MAX_TRAILS = 100_000
_MEAN_PACE_SECONDS = 600
_MAX_LOG_MULTIPLE = 20
# Added to an item's age, so that a very early reading does not imply a huge pace.
_PRIOR_HOURS = 1.5
_SETTINGS = {
    "max_iter": 100,
    "learning_rate": 0.15,
    "max_depth": 5,
    "max_leaf_nodes": 24,
    "min_samples_leaf": 40,
    "l2_regularization": 5,
    "max_features": 0.35,
}


class Context(NamedTuple):
    """What paper 2's model knows besides the trail, with a row for each trail."""

    items: ItemTable
    same_title: Floats
    """How many items so far have had this title, itself included (the paper's F1)."""
    other_platforms: Floats
    """The count so far on platforms other than the one predicted (F2)."""

    def take(self, rows: Rows) -> "Context":
        return Context(self.items.take(rows), self.same_title[rows], self.other_platforms[rows])


class HourlyModel(Protocol):
    uses_context: ClassVar[bool]

    def predict(self, trails: Trails, context: Callable[[], Context]) -> Floats:
        """The gain in the hour after each trail's age, never negative. Every trail has some feedback."""


class FadingGain:
    """The gain before anything has been learned, and of items with no feedback.

    The last hour's pace goes on, fading as attention does in `GrowthCurve`, and halving with every two hours
    of silence. An item with no pace yet gains that curve's share of its forecast, or of its prediction.
    """

    uses_context: ClassVar[bool] = False

    def __init__(self, horizon_seconds: float) -> None:
        self.horizon_seconds = horizon_seconds

    def predict(self, trails: Trails, context: Callable[[], Context] | None = None) -> Floats:
        curve = growth.GrowthCurve(self.horizon_seconds)
        levels = trails.predicted.astype(float)
        rows = trails.with_feedback()
        if len(rows):
            levels[rows] = _final_levels(trails.take(rows), curve)
        shares = curve.share_by(trails.ages + HOUR) - curve.share_by(trails.ages)
        gains: Floats = np.maximum(levels * shares, 0)
        return gains

    def state(self) -> dict[str, Any]:
        return {"horizon_seconds": self.horizon_seconds}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        if not (horizon := float(state["horizon_seconds"])) > 0:
            raise ValueError(f"the horizon must be positive, got {horizon}")
        return cls(horizon)


class BoostedGain(MadeOfTrees):
    """Boosted trees that predict the gain as a multiple of the recent pace.

    Trees predict nothing beyond what they have seen, but a multiple still tells the fastest risers apart. The
    error is squared on a log scale, which ranks better than a Poisson loss, and gives a typical gain.
    So a sum of predictions underestimates the total.

    >>> paces = np.arange(100.0, 200.0)
    >>> steady = [[0, 0, -1, 3600, pace, -1] for pace in paces]
    >>> trails = Trails.of(steady, ages=np.full(100, 3600.0), predicted=np.ones(100), published=np.zeros(100))
    >>> model = BoostedGain().fit(trails, context=None, gains=paces / 2)
    >>> (model.predict(trails) / paces).mean().round(1).item()
    0.5
    """

    uses_context: ClassVar[bool] = False

    def fit(self, trails: Trails, context: Callable[[], Context] | None, gains: Floats) -> Self:
        rows = np.sort(np.random.default_rng(0).permutation(len(gains))[:_MAX_TRAILS])
        table, pace = _features(trails.take(rows))
        self.trees_ = boosted_trees(table, np.log((1 + gains[rows]) / pace), **_SETTINGS)
        return self

    def predict(self, trails: Trails, context: Callable[[], Context] | None = None) -> Floats:
        table, pace = _features(trails)
        gains: Floats = np.maximum(pace * np.exp(self.trees_.predict(table).clip(max=_MAX_LOG_MULTIPLE)) - 1, 0)
        return gains


def _final_levels(trails: Trails, curve: growth.GrowthCurve) -> Floats:
    """The height of the growth curve on which each item would have had its last hour's gain."""
    first_read_at = trails.points[trails.starts, AGE]
    read_at = trails.points[trails.ends - 1, AGE]
    since = np.maximum(first_read_at, read_at - HOUR)
    share_of_curve = np.maximum(curve.share_by(read_at) - curve.share_by(since), 1e-9)
    by_pace = hourly_pace(trails, HOUR) * (read_at - since) / HOUR / share_of_curve
    has_pace = read_at - first_read_at >= _SHORTEST_SPAN_FOR_A_PACE
    return np.where(has_pace, by_pace, curve.predict(trails)) * _share_left_after_silence(trails)


def _share_left_after_silence(trails: Trails) -> Floats:
    silence = np.maximum(trails.ages - trails.points[trails.ends - 1, AGE], 0)
    shares: Floats = 0.5 ** (silence / _SILENCE_THAT_HALVES)
    return shares


def _features(trails: Trails) -> tuple[Floats, Floats]:
    """The trees' features, and 1 + the smoothed pace. The gain is predicted as a multiple of that.

    The pace is smoothed with ten minutes of the item's mean pace, which is all that a single reading gives.
    """
    last_hour = hourly_pace(trails, HOUR)
    last_three_hours = hourly_pace(trails, 3 * HOUR)
    acceleration = (1 + last_hour) / (1 + last_three_hours)
    table = np.column_stack([growth.features(trails), last_hour, last_three_hours, acceleration])

    read_at, counts, _ = trails.points[trails.ends - 1].T
    mean_pace = counts / (read_at / HOUR + _PRIOR_HOURS)
    seconds_observed = np.minimum(read_at - trails.points[trails.starts, AGE], HOUR)
    pace = last_hour + (mean_pace - last_hour) * _MEAN_PACE_SECONDS / (seconds_observed + _MEAN_PACE_SECONDS)
    return table, 1 + pace * _share_left_after_silence(trails)


def hourly_examples(examples: TrainingSet, horizon_seconds: float) -> tuple[Trails, Rows, Floats]:
    """Trails at many ages, the row in `examples` of each, and its gain in the hour that followed.

    The ages are fixed, at `SPAN_ENDS`. The trail's own points would be a biased sample: a trail keeps the last
    reading of each span, so a point that is early in its span is always followed by silence.
    """
    item_rows = examples.trails.with_feedback()
    whole = _extended_to(horizon_seconds, examples.trails.take(item_rows), examples.counts[item_rows])
    ages = [age for age in (0, *SPAN_ENDS) if age < horizon_seconds]
    at_each_age = [whole.at(age) for age in ages]
    rows = np.tile(np.arange(len(item_rows)), len(ages))
    known = whole.take(rows)._replace(
        ends=np.concatenate([trails.ends for trails in at_each_age]),
        ages=np.concatenate([trails.ages for trails in at_each_age]),
    )
    with_feedback = known.with_feedback()
    known = known.take(with_feedback)
    rows = rows[with_feedback]
    gains = next_hour_gains(known._replace(ends=whole.ends[rows]))
    return known, item_rows[rows], gains


def _extended_to(horizon_seconds: float, trails: Trails, final_counts: Floats) -> Trails:
    """Each trail gets a copy of its last point, moved to the horizon and the final count."""
    sizes = trails.ends - trails.starts + 1
    ends = np.cumsum(sizes)
    starts = ends - sizes
    trail_of_point = np.repeat(np.arange(len(sizes)), sizes)
    old_indices = np.arange(len(trail_of_point)) + (trails.starts - starts)[trail_of_point]
    points = trails.points[np.minimum(old_indices, trails.ends[trail_of_point] - 1)]
    points[ends - 1, AGE] = np.maximum(points[ends - 1, AGE], horizon_seconds)
    points[ends - 1, COUNT] = final_counts
    return trails._replace(points=points, starts=starts, ends=ends)
