"""All that is learned, in one piece: the prediction, the forecast, their uncertainty and what counts as a hit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from math import nan
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from newspop_models.data.items import Floats, ItemTable
from newspop_models.data.trails import Trails
from newspop_models.forecast.growth import Forecaster, GrowthCurve
from newspop_models.forecast.next_hour import Context, FadingGain, HourlyModel
from newspop_models.forecast.uncertainty import Scores, Uncertainty


class Model(Protocol):
    """Predicts from the item alone, before it has any feedback."""

    def predict(self, items: ItemTable, /) -> Floats:
        """Each item's count at the horizon, never negative."""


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
        """The cutoff of each item, from its topics. An item is a hit if it is one in any of them."""
        by_topic = self.by_topic
        overall = self.overall
        if not by_topic:
            return np.full(len(topics), overall)
        return np.array([by_topic.get(own[0], overall) if len(own) == 1 else self._lowest(own) for own in topics])

    def _lowest(self, topics: Sequence[str]) -> float:
        return min([self.by_topic.get(topic, self.overall) for topic in topics], default=self.overall)


@dataclass(frozen=True)
class Scorer:
    """The models that serve together. It is what a model file for news holds, and what a round of learning replaces.

    `model` predicts an item's count once, at publication. The caller keeps that prediction with the item's trail,
    from which `estimate` gives the score, and `gains` the next hour's gain.

    >>> scorer = Scorer.unlearned(horizon_seconds=48 * 3600)
    >>> trail = [3600, 40, -1]  # A count of 40 after an hour, and no position.
    >>> trails = Trails.of([trail, []], ages=np.full(2, 3600.0), predicted=np.full(2, 5.0), published=np.zeros(2))
    >>> scorer.estimate(trails, topics=[["economy"], ["sport"]]).score.round()
    array([175.,   5.])
    """

    horizon_seconds: float
    model: Model | None
    """None until there is one: the caller then brings its own predictions."""
    forecaster: Forecaster
    uncertainty: Uncertainty
    cutoffs: Cutoffs
    hourly: HourlyModel
    model_items: int = 0
    """How many items the model was fitted on."""
    forecaster_items: int = 0
    """Likewise the forecaster."""

    @classmethod
    def unlearned(cls, horizon_seconds: float, model: Model | None = None) -> Self:
        return cls(
            horizon_seconds=horizon_seconds,
            model=model,
            forecaster=GrowthCurve(horizon_seconds),
            uncertainty=Uncertainty.unlearned(),
            cutoffs=Cutoffs(),
            hourly=FadingGain(horizon_seconds),
        )

    def scores(self, trails: Trails) -> Scores:
        """The forecast where there is feedback, and the prediction elsewhere."""
        scores = trails.predicted.copy()
        rows = trails.with_feedback()
        if len(rows):
            scores[rows] = self.forecaster.predict(trails.take(rows))
        return Scores(scores, trails.counts(), trails.ages, has_feedback=trails.ends > trails.starts)

    def estimate(self, trails: Trails, topics: Sequence[Sequence[str]]) -> Estimates:
        scored = self.scores(trails)
        low, high, p_hit = self.uncertainty.around(scored, self.cutoffs.of(topics))
        return Estimates(scored.scores, low, high, p_hit)

    def gains(self, trails: Trails, context: Callable[[], Context]) -> Floats:
        """Each item's gain in the next hour. `context` is called only if the hourly model needs it."""
        gains = np.empty(len(trails.ages))
        rows = trails.with_feedback()
        if len(rows):
            gains[rows] = self.hourly.predict(trails.take(rows), lambda: context().take(rows))
        if len(rows) < len(gains):
            others = trails.without_feedback()
            gains[others] = FadingGain(self.horizon_seconds).predict(trails.take(others))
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
        horizon_seconds = float(state["horizon_seconds"])
        by_topic, overall = state["cutoffs"]
        model_items, forecaster_items = state["items"]
        return cls(
            horizon_seconds=horizon_seconds,
            model=state["model"],
            forecaster=state["forecaster"],
            uncertainty=Uncertainty.from_state(state["uncertainty"]),
            cutoffs=Cutoffs(by_topic, nan if overall is None else overall),
            hourly=state.get("hourly") or FadingGain(horizon_seconds),
            model_items=model_items,
            forecaster_items=forecaster_items,
        )
