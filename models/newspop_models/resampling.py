"""Resampling towards the rare hits (Moniz and Torgo, section 4).

Each sampler takes dense or sparse features. `under` is the share of the ordinary cases that is kept, and
`over` is how many times as many rare cases there are afterwards. `relevance` is fitted on the values
that are resampled, and defaults to `Relevance()`. Where no case is rare, nothing changes.
"""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.validation import check_X_y

from newspop_models.data.items import Floats, Rows
from newspop_models.relevance import Relevance

Matrix = Any
"""A NumPy array, or a SciPy sparse one."""


class Sampler(BaseEstimator, ABC):
    relevance: Relevance | None
    random_state: int | None

    def fit_resample(self, X: Matrix, y: ArrayLike) -> tuple[Matrix, Floats]:
        settings = self.get_params(deep=False)
        if not 0 < settings.get("under", 1) <= 1:
            raise ValueError(f"under must be above 0 and at most 1, got {settings['under']}")
        if not 1 <= settings.get("over", 1) <= 100:
            raise ValueError(f"over must be from 1 to 100, got {settings['over']}")
        X, values = check_X_y(X, np.asarray(y, dtype=float), accept_sparse="csr", dtype=float)
        self.relevance_ = clone(self.relevance or Relevance()).fit(values)
        is_rare = self.relevance_.is_rare(values)
        if not is_rare.any():
            return X, values
        chance = np.random.default_rng(self.random_state)
        return self._resample(X, values, np.flatnonzero(~is_rare), np.flatnonzero(is_rare), chance)

    @abstractmethod
    def _resample(
        self, X: Matrix, y: Floats, ordinary: Rows, rare: Rows, chance: np.random.Generator
    ) -> tuple[Matrix, Floats]: ...


def _some(rows: Rows, share: float, chance: np.random.Generator) -> Rows:
    """Each row as many whole times as `share` holds, and a random choice of them for the rest."""
    whole, part = divmod(round(len(rows) * share), max(len(rows), 1))
    return np.concatenate([np.tile(rows, whole), chance.choice(rows, part, replace=False)])


def _under_sampled(ordinary: Rows, rare: Rows, share: float, chance: np.random.Generator) -> Rows:
    return np.sort(np.concatenate([_some(ordinary, share, chance), rare]))


class RandomUnderSampler(Sampler):
    """Drop ordinary cases at random.

    >>> X, y = np.zeros((12, 1)), [0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 50, 60]
    >>> len(RandomUnderSampler(under=0.3).fit_resample(X, y)[1])
    7
    """

    def __init__(self, under: float = 0.2, relevance: Relevance | None = None, random_state: int | None = 0):
        self.under = under
        self.relevance = relevance
        self.random_state = random_state

    def _resample(
        self, X: Matrix, y: Floats, ordinary: Rows, rare: Rows, chance: np.random.Generator
    ) -> tuple[Matrix, Floats]:
        rows = _under_sampled(ordinary, rare, self.under, chance)
        return X[rows], y[rows]


class RandomOverSampler(Sampler):
    """Add copies of rare cases, drawn at random with replacement."""

    def __init__(self, over: float = 2.0, relevance: Relevance | None = None, random_state: int | None = 0):
        self.over = over
        self.relevance = relevance
        self.random_state = random_state

    def _resample(
        self, X: Matrix, y: Floats, ordinary: Rows, rare: Rows, chance: np.random.Generator
    ) -> tuple[Matrix, Floats]:
        rows = np.concatenate([np.arange(len(y)), chance.choice(rare, round(len(rare) * (self.over - 1)))])
        return X[rows], y[rows]


class ImportanceSampler(Sampler):
    """Drop and copy cases by their relevance, with no threshold.

    A case of relevance r is dropped with probability `(1 - r) * (1 - under)`, and gets `r * (over - 1)`
    copies on average. So the two ends of the scale fare as they do under the other samplers.
    """

    def __init__(
        self,
        under: float = 0.2,
        over: float = 2.0,
        relevance: Relevance | None = None,
        random_state: int | None = 0,
    ):
        self.under = under
        self.over = over
        self.relevance = relevance
        self.random_state = random_state

    def _resample(
        self, X: Matrix, y: Floats, ordinary: Rows, rare: Rows, chance: np.random.Generator
    ) -> tuple[Matrix, Floats]:
        relevances = self.relevance_(y)
        kept = np.flatnonzero(chance.random(len(y)) >= (1 - relevances) * (1 - self.under))
        copies = chance.choice(len(y), round(relevances.sum() * (self.over - 1)), p=relevances / relevances.sum())
        rows = np.concatenate([kept, copies])
        return X[rows], y[rows]


class Smoter(Sampler):
    """SMOTEr: drop ordinary cases, and add new rare ones between a rare case and one of its `k` nearest.

    Distances are Euclidean, with each feature scaled by its range. A new case lies on the line between
    the two, so weighing their values by inverse distance is the same interpolation.
    """

    def __init__(
        self,
        under: float = 0.2,
        over: float = 2.0,
        k: int = 5,
        relevance: Relevance | None = None,
        random_state: int | None = 0,
    ):
        self.under = under
        self.over = over
        self.k = k
        self.relevance = relevance
        self.random_state = random_state

    def _resample(
        self, X: Matrix, y: Floats, ordinary: Rows, rare: Rows, chance: np.random.Generator
    ) -> tuple[Matrix, Floats]:
        kept = _under_sampled(ordinary, rare, self.under, chance)
        seeds = _some(np.arange(len(rare)), self.over - 1, chance)
        neighbours = self._neighbours(sparse.csr_array(X[rare]))
        partners = neighbours[seeds, chance.integers(neighbours.shape[1], size=len(seeds))]
        way = chance.random(len(seeds))
        # Each row of the result is a weighted sum of rows of X, which keeps a sparse X sparse.
        new = len(kept) + np.arange(len(seeds))
        weights = np.concatenate([np.ones(len(kept)), 1 - way, way])
        # scikit-learn's SVMs and trees refuse 64-bit indices.
        places = (
            np.concatenate([np.arange(len(kept)), new, new], dtype=np.int32),
            np.concatenate([kept, rare[seeds], rare[partners]], dtype=np.int32),
        )
        mix = sparse.csr_array((weights, places), shape=(len(kept) + len(seeds), len(y)))
        return mix @ X, mix @ y

    def _neighbours(self, cases: sparse.csr_array) -> Rows:
        if cases.shape[0] == 1:
            return np.zeros((1, 1), dtype=np.intp)
        ranges = (cases.max(axis=0) - cases.min(axis=0)).toarray().ravel()
        scaled = cases @ sparse.diags_array(1 / np.where(ranges > 0, ranges, 1))
        search = NearestNeighbors(n_neighbors=min(self.k, cases.shape[0] - 1)).fit(scaled)
        nearest: Rows = search.kneighbors(return_distance=False)
        return nearest


class ResampledRegressor(RegressorMixin, BaseEstimator):
    """Resample in `fit` alone, so that in any cross-validation only the training folds are touched."""

    def __init__(self, estimator: Any, sampler: Sampler | None = None) -> None:
        self.estimator = estimator
        self.sampler = sampler

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        if self.sampler is not None:
            X, y = clone(self.sampler).fit_resample(X, y)
        self.estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict(self, X: Matrix) -> Floats:
        predictions: Floats = self.estimator_.predict(X)
        return predictions
