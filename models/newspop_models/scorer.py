"""All that is learned, in one piece: the prediction, the forecast, their uncertainty and what counts as a hit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Any, NamedTuple, Self

import numpy as np

from newspop_models.data.items import Floats
from newspop_models.data.trails import Trails
from newspop_models.forecast.growth import Forecaster, GrowthCurve
from newspop_models.forecast.next_hour import Context, FadingGain, HourlyModel
from newspop_models.forecast.uncertainty import Scores, Uncertainty
from newspop_models.model import Model


class Estimates(NamedTuple):
    score: Floats
    low: Floats
    high: Floats
    p_hit: Floats


@dataclass(frozen=True)
class Cutoffs:
    """The count from which an item is a rare hit."""

    by_topic: Mapping[str, float] = field(default_factory=dict)
    overall: float = nan

    def of(self, topics: Sequence[Sequence[str]]) -> Floats:
        """An item is a hit if it is one in any of its topics."""
        known, overall = self.by_topic, self.overall
        if not known:
            return np.full(len(topics), overall)
        return np.array([known.get(own[0], overall) if len(own) == 1 else self._least(own) for own in topics])

    def _least(self, topics: Sequence[str]) -> float:
        return min([self.by_topic.get(topic, self.overall) for topic in topics], default=self.overall)


@dataclass(frozen=True)
class Scorer:
    horizon_seconds: float
    model: Model | None
    """None until there is one: the caller then brings its own predictions."""
    forecaster: Forecaster
    uncertainty: Uncertainty
    cutoffs: Cutoffs
    hourly: HourlyModel
    model_items: int = 0
    forecaster_items: int = 0
    """How many items each was fitted on."""

    @classmethod
    def unlearned(cls, horizon_seconds: float, model: Model | None = None) -> Self:
        return cls(
            horizon_seconds,
            model,
            GrowthCurve(horizon_seconds),
            Uncertainty.unlearned(),
            Cutoffs(),
            FadingGain(horizon_seconds),
        )

    def scores(self, snapshots: Trails) -> Scores:
        """The forecast where there is feedback, and the prediction elsewhere."""
        scores = snapshots.predicted.copy()
        if len(rows := snapshots.with_feedback()):
            scores[rows] = self.forecaster.predict(snapshots.take(rows))
        return Scores(scores, snapshots.counts(), snapshots.ages, snapshots.ends > snapshots.starts)

    def estimate(self, snapshots: Trails, topics: Sequence[Sequence[str]]) -> Estimates:
        scored = self.scores(snapshots)
        return Estimates(scored.scores, *self.uncertainty.around(scored, self.cutoffs.of(topics)))

    def gains(self, snapshots: Trails, context: Callable[[], Context]) -> Floats:
        """In the next hour."""
        rows = snapshots.with_feedback()
        is_any_unheard = len(rows) < len(snapshots.ages)
        gains = FadingGain(self.horizon_seconds).predict(snapshots) if is_any_unheard else np.empty(len(rows))
        if len(rows):
            gains[rows] = self.hourly.predict(snapshots.take(rows), lambda: context().take(rows))
        return gains

    def state(self) -> dict[str, Any]:
        overall = None if np.isnan(self.cutoffs.overall) else self.cutoffs.overall
        return {
            "horizon_seconds": self.horizon_seconds,
            "model": self.model,
            "forecaster": self.forecaster,
            "hourly": self.hourly,
            "items": [self.model_items, self.forecaster_items],
            "uncertainty": self.uncertainty.state(),
            "cutoffs": [self.cutoffs.by_topic, overall],
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        by_topic, overall = state["cutoffs"]
        learned = state["model"], state["forecaster"], Uncertainty.from_state(state["uncertainty"])
        cutoffs = Cutoffs(by_topic, nan if overall is None else overall)
        horizon = float(state["horizon_seconds"])
        return cls(horizon, *learned, cutoffs, state.get("hourly") or FadingGain(horizon), *state["items"])
