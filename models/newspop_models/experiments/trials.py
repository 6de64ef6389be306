"""The three experiments of Moniz and Torgo (section 6), each as a list of trials.

Items must be in order of publication. Times are in seconds.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.metrics import root_mean_squared_error

from newspop_models.data.items import Floats, Rows
from newspop_models.experiments.pools import Pools
from newspop_models.paper1.hits import hit_metrics
from newspop_models.ranking import NOBODY, SMALLEST_LIST, Rankings, padded
from newspop_models.relevance import Relevance
from newspop_models.utility import f1_phi, precision_phi, recall_phi, rmse_phi

TRAIN_SHARE = 0.5
TEST_SHARE = 0.25
SMALLEST_TRAINING_SET = 20
_SECONDS_PER_DAY = 86_400
_NO_COUNT = "time"
"""The model whose scores only rank."""

Metrics = dict[str, float]


class Trial(NamedTuple):
    train: Rows
    test: Rows
    judge: Callable[[Mapping[str, Floats]], dict[str, Metrics]]
    """From each model's scores for the test items to its metrics."""


@dataclass(frozen=True)
class MonteCarlo:
    """Each repeat picks a point at random, trains on the half before it, and tests on the quarter after it."""

    horizon: float
    repeats: int = 50
    seed: int = 0

    def spans(self, size: int) -> Iterator[tuple[int, int, int]]:
        """Where training starts, where testing starts, and where it ends."""
        train = int(size * TRAIN_SHARE)
        test = int(size * TEST_SHARE)
        if test:
            origins = np.random.default_rng(self.seed).integers(train, size - test + 1, self.repeats)
            yield from ((origin - train, origin, origin + test) for origin in origins.tolist())

    def settled(self, published: Floats, first: int, test_starts: float) -> Rows:
        """The rows from `first` on whose count was known when the test began."""
        return np.arange(first, np.searchsorted(published, test_starts - self.horizon, side="right"))

    def splits(self, published: Floats) -> Iterator[tuple[Rows, Rows]]:
        for first, origin, end in self.spans(len(published)):
            train = self.settled(published, first, published[origin])
            if len(train) >= SMALLEST_TRAINING_SET:
                yield train, np.arange(origin, end)


def prediction_trials(published: Floats, counts: Floats, method: MonteCarlo, relevance: Relevance) -> list[Trial]:
    """Tables 4 and 5. What is rare is decided on each trial's training items."""
    return [
        Trial(train, test, partial(_judge_predictions, counts[test], clone(relevance).fit(counts[train])))
        for train, test in method.splits(published)
    ]


def _judge_predictions(counts: Floats, relevance: Relevance, scores: Mapping[str, Floats]) -> dict[str, Metrics]:
    def judge(predicted: Floats) -> Metrics:
        by_utility = (rmse_phi, precision_phi, recall_phi, f1_phi)
        rmse = float(root_mean_squared_error(counts, predicted))
        utilities = {metric.__name__: metric(counts, predicted, relevance) for metric in by_utility}
        return {"rmse": rmse} | utilities | hit_metrics(counts, predicted, relevance)._asdict()

    return {
        name: dict.fromkeys(judge(counts), np.nan) if name == _NO_COUNT else judge(predicted)
        for name, predicted in scores.items()
    }


def ranking_trials(published: Floats, counts: Floats, method: MonteCarlo) -> list[Trial]:
    """Table 6: the test items of each day, in UTC, are one list."""
    trials = []
    for train, test in method.splits(published):
        day_starts = np.flatnonzero(np.diff(published[test] // _SECONDS_PER_DAY)) + 1
        days = [day for day in np.split(np.arange(len(test)), day_starts) if len(day) >= SMALLEST_LIST]
        if days:
            lists = padded(days)
            trials.append(Trial(train, test, partial(_judge_lists, counts[test], lists, np.zeros(lists.shape, bool))))
    return trials


def pool_trials(published: Floats, counts: Floats, method: MonteCarlo, pools: Pools, window: float) -> list[Trial]:
    """Tables 7 and 8: the split is over time steps, and an item past its horizon scores its observed count."""
    trials = []
    for first, origin, end in method.spans(len(pools.times)):
        oldest = int(np.searchsorted(published, pools.times[first] - window))
        train = method.settled(published, oldest, pools.times[origin])
        if len(train) >= SMALLEST_TRAINING_SET:
            members = pools.members[origin:end]
            test = np.unique(members[members != NOBODY])
            lists = np.where(members == NOBODY, NOBODY, np.searchsorted(test, members))
            is_observed = published[members] + method.horizon <= pools.times[origin:end, None]
            trials.append(Trial(train, test, partial(_judge_lists, counts[test], lists, is_observed)))
    return trials


def _judge_lists(
    counts: Floats, lists: Rows, is_observed: np.ndarray, scores: Mapping[str, Floats]
) -> dict[str, Metrics]:
    rankings = Rankings(np.where(lists == NOBODY, np.nan, counts[lists]))
    return {
        name: rankings.judge(np.where(is_observed & (name != _NO_COUNT), counts[lists], predicted[lists]))
        for name, predicted in scores.items()
    }
