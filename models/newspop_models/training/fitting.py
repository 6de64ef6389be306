"""Fit a scorer's parts. A new forecaster or hourly model must beat the old one on the latest items."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from newspop_models.data.fields import folded
from newspop_models.data.items import Floats
from newspop_models.data.trails import Trails
from newspop_models.data.training_set import TrainingSet
from newspop_models.forecast.growth import BoostedGrowth
from newspop_models.forecast.next_hour import BoostedGain, Context, FadingGain, hourly_examples
from newspop_models.popularity.model import Popularity
from newspop_models.relevance import Relevance
from newspop_models.scorer import Cutoffs, Scorer
from newspop_models.training.schedule import RECENT, WINDOW

LEAST_ITEMS_FOR_OWN_CUTOFF = 100
_LEAST_TRAILS = 300
_CAP_IN_HIGH_COUNTS = 10
_LEAST_COUNTS_FOR_CAP = 100


class _HourlyData(NamedTuple):
    """The arguments of an hourly model's `fit`."""

    trails: Trails
    context: Callable[[], Context]
    gains: Floats


def fit_scorer(examples: TrainingSet, horizon_seconds: float, estimator: Any = None, hourly: Any = None) -> Scorer:
    """Fit from scratch. `estimator` stands in for the default model, and `hourly` for that of the next hour's gain."""
    examples = without_absurd_counts(examples)
    model = clone(estimator or Popularity()).fit(examples.items, examples.counts)
    # The forecaster must not learn to trust predictions that were made with the answers at hand.
    predicted = model.held_out_ if hasattr(model, "held_out_") else model.predict(examples.items)
    examples = examples.with_predictions(predicted)

    scorer = Scorer.unlearned(horizon_seconds, model)
    scorer = replace(scorer, cutoffs=cutoffs_of(examples), model_items=len(examples))
    scorer, _ = with_better_forecaster(scorer, examples, unseen=len(examples))
    if hourly is None:
        scorer = with_better_hourly(scorer, examples, unseen=len(examples)) or scorer
    else:
        data = _hourly_data(examples, horizon_seconds)
        if len(data.gains) < _LEAST_TRAILS:
            raise ValueError("a model of the next hour's gain needs a recording with more feedback before the horizon")
        scorer = replace(scorer, hourly=hourly.fit(*data))
    return calibrated(scorer, recent=examples.latest(RECENT), unseen=examples.latest(_test_size(examples)))


def log_errors(scores: Floats, counts: Floats) -> Floats:
    errors: Floats = (np.log1p(scores) - np.log1p(counts)) ** 2
    return errors


def improvement(savings: Floats, fitted_on: int, serving_fitted_on: int, tested_on: int) -> float:
    """The mean of `savings`, which are the serving model's errors less the candidate's.

    A candidate that was fitted on far fewer items loses two standard errors, or luck could promote it.
    """
    has_few_items = 2 * fitted_on < min(serving_fitted_on, WINDOW)
    handicap = 2 * savings.std() / np.sqrt(tested_on) if has_few_items else 0.0
    return float(savings.mean() - handicap)


def with_better_forecaster(scorer: Scorer, examples: TrainingSet, unseen: int) -> tuple[Scorer, int]:
    """The scorer with a new forecaster, and the row before which that was fitted; or else as it is, and 0.

    The serving forecaster has not seen the latest `unseen` examples, so only those make a fair test.
    """
    train, test = _split(examples, unseen)
    train_trails, train_counts = train.forecast_examples(scorer.horizon_seconds)
    test_trails, test_counts = test.forecast_examples(scorer.horizon_seconds)
    if len(train_counts) < _LEAST_TRAILS or not len(test_counts):
        return scorer, 0
    candidate = BoostedGrowth().fit(train_trails, train_counts)
    serving_errors = log_errors(scorer.forecaster.predict(test_trails), test_counts)
    candidate_errors = log_errors(candidate.predict(test_trails), test_counts)
    if improvement(serving_errors - candidate_errors, len(train), scorer.forecaster_items, len(test)) <= 0:
        return scorer, 0
    return replace(scorer, forecaster=candidate, forecaster_items=len(train)), len(examples) - len(test)


def with_better_hourly(scorer: Scorer, examples: TrainingSet, unseen: int) -> Scorer | None:
    """Likewise, or None. The candidate is of the kind that serves, so a choice of the paper's model stands."""
    train, test = _split(examples, unseen)
    train_data = _hourly_data(train, scorer.horizon_seconds)
    trails, context, gains = _hourly_data(test, scorer.horizon_seconds)
    if len(train_data.gains) < _LEAST_TRAILS or not len(gains):
        return None
    kind: Any = BoostedGain if isinstance(scorer.hourly, FadingGain) else type(scorer.hourly)
    candidate = kind().fit(*train_data)
    serving_errors = log_errors(scorer.hourly.predict(trails, context), gains)
    candidate_errors = log_errors(candidate.predict(trails, context), gains)
    is_better = improvement(serving_errors - candidate_errors, len(train), scorer.forecaster_items, len(test)) > 0
    return replace(scorer, hourly=candidate) if is_better else None


def _test_size(examples: TrainingSet) -> int:
    return min(RECENT, len(examples) // 4)


def _split(examples: TrainingSet, unseen: int) -> tuple[TrainingSet, TrainingSet]:
    """Examples to fit on, and the later ones to test on."""
    end = len(examples) - min(_test_size(examples), unseen)
    return examples.between(end - WINDOW, end), examples.between(end, len(examples))


def _hourly_data(examples: TrainingSet, horizon_seconds: float) -> _HourlyData:
    trails, rows, gains = hourly_examples(examples, horizon_seconds)

    def context() -> Context:
        same_title = _same_title_so_far(examples.items.title)
        return Context(examples.items, same_title, other_platforms=np.zeros(len(examples))).take(rows)

    return _HourlyData(trails, context, gains)


def _same_title_so_far(titles: Iterable[str]) -> Floats:
    """
    >>> _same_title_so_far(["Café opens", "Rates rise", "CAFE\u0301 OPENS"])
    array([1., 1., 2.])
    """
    seen: Counter[str] = Counter()
    counts = []
    for title in map(folded, titles):
        seen[title] += 1
        counts.append(seen[title])
    return np.array(counts, dtype=float)


def calibrated(scorer: Scorer, recent: TrainingSet, unseen: TrainingSet) -> Scorer:
    """The scorer with its uncertainty measured again: that of predictions on `recent`, and of forecasts on `unseen`.

    The predictions in `recent` were made before their counts were known, and `unseen` is new to the forecaster.
    """
    at_publication = recent.trails._replace(ends=recent.trails.starts)
    uncertainty = scorer.uncertainty.calibrated(scorer.scores(at_publication), recent.counts)
    trails, counts = unseen.forecast_examples(scorer.horizon_seconds)
    uncertainty = uncertainty.calibrated(scorer.scores(trails), counts)
    return replace(scorer, uncertainty=uncertainty)


def cutoffs_of(examples: TrainingSet) -> Cutoffs:
    """Where the rare hits begin, by paper 1's relevance function and its threshold of 0.9."""
    by_topic = {}
    for topic, rows in examples.items.rows_by_topic().items():
        if len(rows) >= LEAST_ITEMS_FOR_OWN_CUTOFF:
            cutoff = Relevance().fit(examples.counts[rows]).cutoff_
            if np.isfinite(cutoff):
                by_topic[topic] = cutoff
    overall = Relevance().fit(examples.counts).cutoff_
    return Cutoffs(by_topic, overall if np.isfinite(overall) else np.nan)


def without_absurd_counts(examples: TrainingSet) -> TrainingSet:
    """Counts are capped at a multiple of the 99th percentile, so that one wrong reading cannot spoil a model."""
    positive = examples.counts[examples.counts > 0]
    if not len(positive):
        return examples
    # Among few counts, the 99th percentile says little of how high a true one can be.
    factor = _CAP_IN_HIGH_COUNTS if len(positive) >= _LEAST_COUNTS_FOR_CAP else _CAP_IN_HIGH_COUNTS**3
    cap = factor * np.quantile(positive, 0.99, method="lower")
    return replace(examples, counts=np.minimum(examples.counts, cap))
