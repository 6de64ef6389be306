"""An item's gain in the next hour: what the rising board ranks by."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from newspop_models.data.ages import SPAN_ENDS
from newspop_models.data.items import Floats, ItemTable, Rows
from newspop_models.data.trails import Trails
from newspop_models.data.training_set import TrainingSet
from newspop_models.forecast import growth as forecasting
from newspop_models.forecast.pace import HOUR, hourly_pace, next_hour_gains
from newspop_models.trees import MadeOfTrees, boosted_trees

_SHORTEST_SPAN_FOR_A_PACE = 300
_SILENCE_THAT_HALVES = 2 * HOUR
_MAX_SNAPSHOTS = 100_000
_WEIGHT_OF_MEAN_PACE = 600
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
    """What paper 2's model knows besides the trail, with a row for each snapshot."""

    stories: ItemTable
    same_title: Floats
    """How many stories so far have had this title, itself included (the paper's F1)."""
    other_platforms: Floats
    """The count so far on platforms other than the one predicted (F2)."""

    def take(self, rows: Rows) -> "Context":
        return Context(self.stories.take(rows), self.same_title[rows], self.other_platforms[rows])


class HourlyModel(Protocol):
    uses_context: ClassVar[bool]

    def predict(self, snapshots: Trails, context: Callable[[], Context]) -> Floats:
        """The gain in the hour after each snapshot's age, never negative. Every snapshot has some feedback."""


class FadingGain:
    """The gain before anything has been learned, and of items with no feedback.

    The last hour's pace goes on, fading as attention does in `GrowthCurve`, and halving with every two hours
    of silence. An item with no pace yet gains that curve's share of its forecast, or of its prediction.
    """

    uses_context: ClassVar[bool] = False

    def __init__(self, horizon_seconds: float) -> None:
        self.horizon_seconds = horizon_seconds

    def predict(self, snapshots: Trails, context: Callable[[], Context] | None = None) -> Floats:
        curve = forecasting.GrowthCurve(self.horizon_seconds)
        levels = snapshots.predicted.astype(float)
        if len(rows := snapshots.with_feedback()):
            heard = snapshots.take(rows)
            first, last = heard.points[heard.starts, 0], heard.points[heard.ends - 1, 0]
            since = np.maximum(first, last - HOUR)
            passed = np.maximum(curve.share_by(last) - curve.share_by(since), 1e-9)
            by_pace = hourly_pace(heard, HOUR) * (last - since) / HOUR / passed
            level = np.where(last - first >= _SHORTEST_SPAN_FOR_A_PACE, by_pace, curve.predict(heard))
            levels[rows] = level * _left_after_silence(heard)
        shares = curve.share_by(snapshots.ages + HOUR) - curve.share_by(snapshots.ages)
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
    error is squared on a log scale, which ranks better than a Poisson loss, and gives a typical gain: sums run low.
    """

    uses_context: ClassVar[bool] = False

    def fit(self, snapshots: Trails, context: Callable[[], Context] | None, gains: Floats) -> Self:
        rows = np.sort(np.random.default_rng(0).permutation(len(gains))[:_MAX_SNAPSHOTS])
        table, pace = _features(snapshots.take(rows))
        self.trees_ = boosted_trees(table, np.log((1 + gains[rows]) / pace), **_SETTINGS)
        return self

    def predict(self, snapshots: Trails, context: Callable[[], Context] | None = None) -> Floats:
        table, pace = _features(snapshots)
        gains: Floats = np.maximum(pace * np.exp(self.trees_.predict(table).clip(max=20)) - 1, 0)
        return gains


def _left_after_silence(snapshots: Trails) -> Floats:
    shares: Floats = 0.5 ** (
        np.maximum(snapshots.ages - snapshots.points[snapshots.ends - 1, 0], 0) / _SILENCE_THAT_HALVES
    )
    return shares


def _features(snapshots: Trails) -> tuple[Floats, Floats]:
    """The table, and 1 more than the pace that the gain is a multiple of.

    That pace has ten minutes' worth of the item's mean pace in it, which is all that a single reading gives.
    """
    read_at, counts, _ = snapshots.points[snapshots.ends - 1].T
    recent, longer = (hourly_pace(snapshots, seconds) for seconds in (HOUR, 3 * HOUR))
    watched = np.minimum(read_at - snapshots.points[snapshots.starts, 0], HOUR)
    pace = recent + (counts / (read_at / HOUR + 1.5) - recent) * _WEIGHT_OF_MEAN_PACE / (watched + _WEIGHT_OF_MEAN_PACE)
    table = np.column_stack([forecasting.features(snapshots), recent, longer, (1 + recent) / (1 + longer)])
    return table, 1 + pace * _left_after_silence(snapshots)


def hours_of(lessons: TrainingSet, horizon_seconds: float) -> tuple[Trails, Rows, Floats]:
    """Moments to learn from, the lesson that each is of, and the gain in the hour after it.

    They are the ends of the ladder's spans, so they come just after readings and after silences of any length.
    The trail's own points would mislead: one early in its span was kept only because no reading followed it.
    After the last point, the count runs on in a straight line to the final count at the horizon.
    """
    owners = lessons.trails.with_feedback()
    trails = lessons.trails.take(owners)
    sizes = trails.ends - trails.starts
    # Each trail gets one more point, for the horizon.
    ends = np.cumsum(sizes + 1)
    starts = ends - sizes - 1
    items = np.repeat(np.arange(len(owners)), sizes + 1)
    points = trails.points[np.minimum(np.arange(len(items)) + (trails.starts - starts)[items], trails.ends[items] - 1)]
    points[ends - 1, 0] = np.maximum(points[ends - 1, 0], horizon_seconds)
    points[ends - 1, 1] = lessons.counts[owners]
    whole = trails._replace(points=points, starts=starts, ends=ends)

    parts = []
    for then in (whole.at(age) for age in (0, *SPAN_ENDS) if age < horizon_seconds):
        heard = then.with_feedback()
        parts.append((heard, then.ends[heard], then.ages[heard]))
    rows, known, ages = map(np.concatenate, zip(*parts, strict=True))
    moments = whole.take(rows)._replace(ages=ages)
    return moments._replace(ends=known), owners[rows], next_hour_gains(moments)
