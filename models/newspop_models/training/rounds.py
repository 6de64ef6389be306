"""Improve a scorer from newly settled items."""

from dataclasses import replace

import numpy as np
from sklearn.base import clone

from newspop_models.data.items import Floats
from newspop_models.data.training_set import TrainingSet
from newspop_models.model import Model
from newspop_models.popularity.model import Popularity
from newspop_models.scorer import Cutoffs, Scorer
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

_MAX_HELD_BACK = 300


class Round:
    """One round of learning. `lessons` are the latest of `total` settled items, as many as `marks` asked for.

    Each candidate is fitted without the very latest items. It replaces the serving part only if its log error
    on those is lower. The items that were held back, and all of a round that promotes nothing, are learned
    from in a later round.
    """

    def __init__(self, scorer: Scorer, lessons: TrainingSet, total: int, marks: LearnerOffsets) -> None:
        self.scorer, self.marks = scorer, marks
        self.promoted: list[str] = []
        self._lessons, self._total = without_absurd_counts(lessons), total
        self.drift_since = _start_of_drift(self._lessons, total - marks.seen)
        """The row from which errors have been larger, if that is a recent one."""

    def run(self) -> None:
        is_refit = self.marks.is_time_to_refit(self._total)
        self._improve_model(is_refit)
        if is_refit:
            if better := with_better_hourly(self.scorer, self._lessons, self._total - self.marks.refit):
                self.scorer = better
                self.promoted.append("gains refitted")
            self.scorer, fitted_on = with_better_forecaster(
                self.scorer, self._lessons, self._total - self.marks.forecast
            )
            self.marks = self.marks._replace(refit=self._total)
            if fitted_on:
                self.marks = self.marks._replace(forecast=self._total - len(self._lessons) + fitted_on)
                self.promoted.append("forecasts refitted")
        unseen = self._lessons.latest(min(RECENT, self._total - self.marks.forecast))
        self.scorer = calibrated(replace(self.scorer, cutoffs=self._cutoffs()), self._lessons.latest(RECENT), unseen)

    def _improve_model(self, is_refit: bool) -> None:
        serving, lessons = self.scorer.model, self._lessons
        unlearned = min(self._total - self.marks.model, len(lessons))
        test = self._lessons.latest(min(_MAX_HELD_BACK, unlearned // 2))
        end = len(lessons) - len(test)
        if not len(test):
            return

        def errors(model: Model | None) -> Floats:
            return log_errors(model.predict(test.stories) if model else test.trails.predicted, test.counts)

        served, items = errors(serving), self.scorer.model_items
        candidates: dict[str, tuple[Model, int]] = {}
        if isinstance(serving, Popularity):
            news = lessons.between(len(lessons) - unlearned, end)
            candidates["updated"] = serving.updated(news.stories, news.counts), items
        starts = {"refitted": max(end - WINDOW, 0) if is_refit else None, "refitted after drift": self.drift_since}
        for name, first in starts.items():
            if first is not None and end - first >= FEWEST_TO_LEARN_FROM // 2:
                train = lessons.between(first, end)
                candidates[name] = clone(serving or Popularity()).fit(train.stories, train.counts), len(train)
        gains = {
            name: improvement(served - errors(model), size, items, len(test))
            for name, (model, size) in candidates.items()
        }
        if gains and gains[best := max(gains, key=gains.__getitem__)] > 0:
            self.scorer = replace(self.scorer, model=candidates[best][0], model_items=candidates[best][1])
            self.marks = self.marks._replace(model=self._total - len(test))
            self.promoted.append(f"predictions {best}")

    def _cutoffs(self) -> Cutoffs:
        """A seeded model's cutoffs stand until there are enough items for new ones."""
        old = self.scorer.cutoffs
        if len(self._lessons) < LEAST_ITEMS_FOR_OWN_CUTOFF and not np.isnan(old.overall):
            return old
        new = cutoffs_of(self._lessons)
        seen = self._lessons.stories.rows_by_topic()
        return Cutoffs(
            {topic: old.by_topic[topic] for topic in seen if topic in old.by_topic} | dict(new.by_topic), new.overall
        )


def _start_of_drift(lessons: TrainingSet, new: int) -> int | None:
    """Watch the errors of the predictions that were really made, with ADWIN (Bifet and Gavaldà, 2007)."""
    from river.drift import ADWIN

    first = max(len(lessons) - max(RECENT, new), 0)
    errors = np.abs(np.log1p(lessons.trails.predicted) - np.log1p(lessons.counts)).clip(max=4) / 4
    detector, start = ADWIN(), None
    for row in range(first, len(lessons)):
        before = detector.estimation
        detector.update(float(errors[row]))
        if detector.drift_detected and detector.estimation > before:
            start = row + 1 - int(detector.width)
    return start
