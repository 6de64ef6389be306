"""Fit a scorer's parts. A new forecaster or hourly model must beat the old one on the latest items."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np
from sklearn.base import clone

from newspop_models.data.items import Floats
from newspop_models.data.trails import Trails
from newspop_models.data.training_set import TrainingSet
from newspop_models.forecast.growth import BoostedGrowth
from newspop_models.forecast.next_hour import BoostedGain, Context, FadingGain, hours_of
from newspop_models.popularity.model import Popularity
from newspop_models.relevance import Relevance
from newspop_models.scorer import Cutoffs, Scorer
from newspop_models.training.schedule import RECENT, WINDOW

LEAST_ITEMS_FOR_OWN_CUTOFF = 100
_LEAST_SNAPSHOTS = 300
_CAP_IN_HIGH_COUNTS = 10


def fit_scorer(lessons: TrainingSet, horizon_seconds: float, estimator: Any = None, hourly: Any = None) -> Scorer:
    """Fit from scratch. `estimator` stands in for the default model, and `hourly` for that of the next hour's gain."""
    lessons = without_absurd_counts(lessons)
    model = clone(estimator or Popularity()).fit(lessons.stories, lessons.counts)
    lessons = lessons.predicted_as(model.held_out_ if hasattr(model, "held_out_") else model.predict(lessons.stories))
    scorer = replace(Scorer.unlearned(horizon_seconds, model), cutoffs=cutoffs_of(lessons), model_items=len(lessons))
    scorer, _ = with_better_forecaster(scorer, lessons, len(lessons))
    if hourly is None:
        scorer = with_better_hourly(scorer, lessons, len(lessons)) or scorer
    elif len((hours := _hours(lessons, horizon_seconds))[2]) < _LEAST_SNAPSHOTS:
        raise ValueError("a model of the next hour's gain needs a recording with more feedback before the horizon")
    else:
        scorer = replace(scorer, hourly=hourly.fit(*hours))
    return calibrated(scorer, lessons.latest(RECENT), lessons.latest(_held_back_from_forecaster(lessons)))


def log_errors(scores: Floats, counts: Floats) -> Floats:
    errors: Floats = (np.log1p(scores) - np.log1p(counts)) ** 2
    return errors


def improvement(savings: Floats, fitted_on: int, serving_fitted_on: int, tested_on: int) -> float:
    """The mean fall in error. A candidate from far fewer items loses two standard errors, or luck could promote it."""
    is_thin = 2 * fitted_on < min(serving_fitted_on, WINDOW)
    return float(savings.mean() - is_thin * 2 * savings.std() / np.sqrt(tested_on))


def _held_back_from_forecaster(lessons: TrainingSet) -> int:
    return min(RECENT, len(lessons) // 4)


def with_better_forecaster(scorer: Scorer, lessons: TrainingSet, unseen: int) -> tuple[Scorer, int]:
    """Also says on how many of the lessons the new forecaster was fitted, which is 0 if there is none."""
    end = len(lessons) - min(_held_back_from_forecaster(lessons), unseen)
    train = lessons.between(end - WINDOW, end).moments(scorer.horizon_seconds)
    test, counts = lessons.between(end, len(lessons)).moments(scorer.horizon_seconds)
    if len(train[1]) < _LEAST_SNAPSHOTS or not len(counts):
        return scorer, 0
    candidate, items = BoostedGrowth().fit(*train), min(end, WINDOW)
    savings = log_errors(scorer.forecaster.predict(test), counts) - log_errors(candidate.predict(test), counts)
    if improvement(savings, items, scorer.forecaster_items, len(lessons) - end) <= 0:
        return scorer, 0
    return replace(scorer, forecaster=candidate, forecaster_items=items), end


def with_better_hourly(scorer: Scorer, lessons: TrainingSet, unseen: int) -> Scorer | None:
    """The candidate is of the kind that serves, so a choice of the paper's model stands."""
    end = len(lessons) - min(_held_back_from_forecaster(lessons), unseen)
    train, (*test, gains) = (
        _hours(lessons.between(*span), scorer.horizon_seconds) for span in ((end - WINDOW, end), (end, len(lessons)))
    )
    if len(train[2]) < _LEAST_SNAPSHOTS or not len(gains):
        return None
    kind: Any = BoostedGain if isinstance(scorer.hourly, FadingGain) else type(scorer.hourly)
    serving: Any = scorer.hourly
    candidate = kind().fit(*train)
    savings = log_errors(serving.predict(*test), gains) - log_errors(candidate.predict(*test), gains)
    is_better = improvement(savings, min(end, WINDOW), scorer.forecaster_items, len(lessons) - end) > 0
    return replace(scorer, hourly=candidate) if is_better else None


def _hours(lessons: TrainingSet, horizon_seconds: float) -> tuple[Trails, Callable[[], Context], Floats]:
    snapshots, rows, gains = hours_of(lessons, horizon_seconds)

    def context() -> Context:
        seen: dict[str, Iterator[int]] = defaultdict(lambda: count(1))
        same_title = np.array([next(seen[title.casefold()]) for title in lessons.stories.title], dtype=float)
        return Context(lessons.stories, same_title, np.zeros(len(lessons))).take(rows)

    return snapshots, context, gains


def calibrated(scorer: Scorer, recent: TrainingSet, unseen: TrainingSet) -> Scorer:
    """`recent` hold predictions that were made before their counts were known; `unseen` are new to the forecaster."""
    uncertainty = scorer.uncertainty
    at_publication = recent.trails._replace(ends=recent.trails.starts)
    for snapshots, counts in ((at_publication, recent.counts), unseen.moments(scorer.horizon_seconds)):
        uncertainty = uncertainty.calibrated(scorer.scores(snapshots), counts)
    return replace(scorer, uncertainty=uncertainty)


def cutoffs_of(lessons: TrainingSet) -> Cutoffs:
    """Where the rare hits begin, by paper 1's relevance function and its threshold of 0.9."""
    by_topic = {
        topic: Relevance().fit(lessons.counts[rows]).cutoff_
        for topic, rows in lessons.stories.rows_by_topic().items()
        if len(rows) >= LEAST_ITEMS_FOR_OWN_CUTOFF
    }
    overall = Relevance().fit(lessons.counts).cutoff_
    return Cutoffs(
        {t: cutoff for t, cutoff in by_topic.items() if np.isfinite(cutoff)},
        overall if np.isfinite(overall) else np.nan,
    )


def without_absurd_counts(lessons: TrainingSet) -> TrainingSet:
    positive = lessons.counts[lessons.counts > 0]
    if not len(positive):
        return lessons
    # Among few counts, the 99th percentile says little of how high a true one can be.
    factor = _CAP_IN_HIGH_COUNTS if len(positive) >= 100 else _CAP_IN_HIGH_COUNTS**3
    return replace(lessons, counts=np.minimum(lessons.counts, factor * np.quantile(positive, 0.99, method="lower")))
