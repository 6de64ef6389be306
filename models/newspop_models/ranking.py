"""Ranking metrics (Moniz and Torgo, section 5.3.2).

Each takes the true counts and the scores of one list of items, or of several as rows, with NaN counts as
padding. The result is the mean over the lists.

The true top 10 are relevant. For NDCG, true ranks 1-10, 11-20 and 21-30 have the grades 3, 2 and 1. Equal
counts share their best rank, and a count of 0 has no grade; a list of nothing else is left out. Equal
scores are put in a random order that is the same every time, so that the order of the input is no help.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import rankdata

from newspop_models.data.items import Rows

SMALLEST_LIST = 11
"""With no more than 10 items, every one would be in the true top 10."""
NOBODY = -1
RANKS_PER_GRADE = 10
_TOP_GRADE = 3

Grades = NDArray[np.int64]


def padded(lists: Sequence[Rows]) -> Rows:
    """Lists of items' rows as one table, with `NOBODY` after the end of each."""
    table = np.full((len(lists), max(map(len, lists), default=0)), NOBODY)
    for row, members in zip(table, lists, strict=True):
        row[: len(members)] = members
    return table


class Rankings:
    """Grades the true counts once, so that several methods' scores can be judged against them.

    >>> counts = np.arange(40, 0, -1)
    >>> Rankings(counts).judge(counts)
    {'map10': 1.0, 'mrr': 1.0, 'ndcg5': 1.0, 'ndcg10': 1.0}
    """

    def __init__(self, counts: ArrayLike) -> None:
        truth = np.atleast_2d(np.asarray(counts, dtype=float))
        self._is_padding = np.isnan(truth)
        ranks = rankdata(-np.where(self._is_padding, -np.inf, truth), method="min", axis=1).astype(np.int64)
        self._grades = np.where(truth > 0, np.maximum(_TOP_GRADE - (ranks - 1) // RANKS_PER_GRADE, 0), 0)
        self._is_judged = self._grades.any(axis=1)
        self._tie_break = np.random.default_rng(0).random(truth.shape)

    def grades_in_order(self, scores: ArrayLike) -> Grades:
        given = np.atleast_2d(np.asarray(scores, dtype=float))
        if given.shape != self._grades.shape:
            raise ValueError(f"scores must have the counts' shape {self._grades.shape}, got {given.shape}")
        order = np.lexsort((self._tie_break, -given, self._is_padding))
        grades: Grades = np.take_along_axis(self._grades, order, axis=1)[self._is_judged]
        return grades

    def judge(self, scores: ArrayLike) -> dict[str, float]:
        grades = self.grades_in_order(scores)
        return {
            "map10": _average_precision(grades, 10),
            "mrr": _reciprocal_rank(grades),
            "ndcg5": _ndcg(grades, 5),
            "ndcg10": _ndcg(grades, 10),
        }


def mean_average_precision(counts: ArrayLike, scores: ArrayLike, k: int = 10) -> float:
    """The precision at each relevant item in the first k, summed, over the most that could be there."""
    return _average_precision(Rankings(counts).grades_in_order(scores), k)


def mean_reciprocal_rank(counts: ArrayLike, scores: ArrayLike) -> float:
    """One over the rank of the first relevant item."""
    return _reciprocal_rank(Rankings(counts).grades_in_order(scores))


def ndcg(counts: ArrayLike, scores: ArrayLike, k: int = 10) -> float:
    """Equations 5 and 6."""
    return _ndcg(Rankings(counts).grades_in_order(scores), k)


def _average_precision(grades: Grades, k: int) -> float:
    relevant = grades == _TOP_GRADE
    first = relevant[:, :k]
    precisions = first.cumsum(axis=1) / np.arange(1, first.shape[1] + 1)
    return _mean((precisions * first).sum(axis=1) / np.minimum(relevant.sum(axis=1), k))


def _reciprocal_rank(grades: Grades) -> float:
    return _mean(1 / (1 + grades.argmax(axis=1)))


def _ndcg(grades: Grades, k: int) -> float:
    gains = 2.0**grades - 1
    discounts = 1 / np.log2(2 + np.arange(min(k, grades.shape[1])))
    best = -np.sort(-gains, axis=1)
    return _mean((gains[:, :k] * discounts).sum(axis=1) / (best[:, :k] * discounts).sum(axis=1))


def _mean(values: NDArray[np.float64]) -> float:
    return float(values.mean()) if len(values) else np.nan
