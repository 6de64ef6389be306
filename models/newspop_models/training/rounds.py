"""Improve a scorer from newly settled items."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from newspop_models.data.items import Floats
from newspop_models.data.training_set import TrainingSet
from newspop_models.popularity.model import Popularity
from newspop_models.scorer import Cutoffs, Model, Scorer
from newspop_models.training.fitting import (
    LEAST_ITEMS_FOR_OWN_CUTOFF,
    calibrated,
    cutoffs_of,
    improvement,
    log_errors,
    with_better_forecaster,
    with_better_hourly,
    without_absurd_counts,
)
from newspop_models.training.schedule import FEWEST_TO_LEARN_FROM, RECENT, WINDOW, LearnerOffsets

_MAX_TEST_SIZE = 300
_MAX_LOG_ERROR = 4


class _Candidate(NamedTuple):
    name: str
    model: Model
    fitted_on: int


class Round:
    """One round of learning. `examples` are the latest of `total` settled items, as many as `offsets.needed`.

    Each candidate is fitted without the very latest items. It replaces the serving part only if its log error
    on those is lower. The items that were held back, and all of a round that promotes nothing, are learned
    from in a later round.

    After `run`, `scorer` and `offsets` are the new ones, and `promoted` says what was replaced.
    """

    def __init__(self, scorer: Scorer, examples: TrainingSet, total: int, offsets: LearnerOffsets) -> None:
        self.scorer = scorer
        self.offsets = offsets
        self.promoted: list[str] = []
        self._examples = without_absurd_counts(examples)
        self._total = total
        self.drift_since = _start_of_drift(self._examples, new=total - offsets.seen)
        """The row from which errors have been larger, if that is a recent one."""

    def run(self) -> None:
        is_refit = self.offsets.is_time_to_refit(self._total)
        self._improve_model(is_refit)
        if is_refit:
            self._improve_hourly()
            self._improve_forecaster()
            self.offsets = self.offsets._replace(refit=self._total)
        self.scorer = replace(self.scorer, cutoffs=self._cutoffs())
        unseen = self._examples.latest(min(RECENT, self._total - self.offsets.forecast))
        self.scorer = calibrated(self.scorer, self._examples.latest(RECENT), unseen)

    def _improve_model(self, is_refit: bool) -> None:
        unseen = min(self._total - self.offsets.model, len(self._examples))
        test = self._examples.latest(min(_MAX_TEST_SIZE, unseen // 2))
        if not len(test):
            return

        def errors(model: Model | None) -> Floats:
            return log_errors(model.predict(test.items) if model else test.trails.predicted, test.counts)

        serving_errors = errors(self.scorer.model)
        best = None
        best_gain = 0.0
        for candidate in self._candidates(is_refit, len(self._examples) - unseen, len(self._examples) - len(test)):
            savings = serving_errors - errors(candidate.model)
            gain = improvement(savings, candidate.fitted_on, self.scorer.model_items, len(test))
            if gain > best_gain:
                best = candidate
                best_gain = gain
        if best:
            self.scorer = replace(self.scorer, model=best.model, model_items=best.fitted_on)
            self.offsets = self.offsets._replace(model=self._total - len(test))
            self.promoted.append(f"predictions {best.name}")

    def _candidates(self, is_refit: bool, first_unseen: int, end: int) -> list[_Candidate]:
        """Models that have learned from the examples before the row `end`."""
        serving = self.scorer.model
        candidates = []
        if isinstance(serving, Popularity):
            new = self._examples.between(first_unseen, end)
            candidates.append(_Candidate("updated", serving.updated(new.items, new.counts), self.scorer.model_items))
        first_rows = {"refitted": max(end - WINDOW, 0) if is_refit else None, "refitted after drift": self.drift_since}
        for name, first in first_rows.items():
            if first is not None and end - first >= FEWEST_TO_LEARN_FROM // 2:
                train = self._examples.between(first, end)
                model = clone(serving or Popularity()).fit(train.items, train.counts)
                candidates.append(_Candidate(name, model, len(train)))
        return candidates

    def _improve_hourly(self) -> None:
        better = with_better_hourly(self.scorer, self._examples, unseen=self._total - self.offsets.refit)
        if better:
            self.scorer = better
            self.promoted.append("gains refitted")

    def _improve_forecaster(self) -> None:
        unseen = self._total - self.offsets.forecast
        self.scorer, end = with_better_forecaster(self.scorer, self._examples, unseen)
        if end:
            self.offsets = self.offsets._replace(forecast=self._total - len(self._examples) + end)
            self.promoted.append("forecasts refitted")

    def _cutoffs(self) -> Cutoffs:
        """A seeded model's cutoffs stand until there are enough items for new ones."""
        old = self.scorer.cutoffs
        if len(self._examples) < LEAST_ITEMS_FOR_OWN_CUTOFF and not np.isnan(old.overall):
            return old
        new = cutoffs_of(self._examples)
        topics = self._examples.items.rows_by_topic()
        kept = {topic: old.by_topic[topic] for topic in topics if topic in old.by_topic}
        return Cutoffs({**kept, **new.by_topic}, new.overall)


def _start_of_drift(examples: TrainingSet, new: int) -> int | None:
    """Watch the errors of the predictions that were really made, with ADWIN (Bifet and Gavaldà, 2007)."""
    from river.drift import ADWIN

    errors = np.abs(np.log1p(examples.trails.predicted) - np.log1p(examples.counts))
    errors = errors.clip(max=_MAX_LOG_ERROR) / _MAX_LOG_ERROR  # ADWIN expects values from 0 to 1.
    first = max(len(examples) - max(RECENT, new), 0)
    detector = ADWIN()
    start = None
    for row in range(first, len(examples)):
        before = detector.estimation
        detector.update(float(errors[row]))
        if detector.drift_detected and detector.estimation > before:
            start = row + 1 - int(detector.width)
    return start
