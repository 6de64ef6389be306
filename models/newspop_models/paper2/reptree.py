"""REPTree: a regression tree with reduced-error pruning and back-fitting."""

from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from newspop_models.data.items import Floats
from newspop_models.paper2.growing import Grown, Levels, grow
from newspop_models.trees import LEAF, Trees

_LEAST_VARIANCE = 1e-3
_FOLDS = 3


class RepTree(RegressorMixin, BaseEstimator):
    """Grown on two thirds of the rows, and cut back wherever that does not raise the error on the other third.

    Each leaf then predicts the mean of all the rows that reach it.

    >>> X = np.arange(60.0)[:, None]
    >>> RepTree().fit(X, 5 * (X[:, 0] > 30)).predict([[10], [50]]).round()
    array([0., 5.])
    """

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        table, target = validate_data(self, X, y, dtype=float, order="C", y_numeric=True)
        target = target.astype(float)
        shuffled = check_random_state(self.random_state).permutation(len(target))
        held, growing = np.split(shuffled, [len(target) // _FOLDS])
        known = table[growing]
        grown = grow(known, Levels.of(known), target[growing], np.ones(len(known)), _LEAST_VARIANCE, is_m5=False)
        tree, _ = grown.pruned(*_prune(grown, target[growing], table[held], target[held]))
        self.trees_ = Trees.join([tree])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.trees_.predict(validate_data(self, X, dtype=float, reset=False))


@njit(cache=True, nogil=True)
def _prune(grown: Grown, y: Floats, held_X: Floats, held_y: Floats) -> tuple[Any, Floats]:
    """Which nodes become leaves, and each node's mean over both sets."""
    sizes = (grown.end - grown.first).astype(np.float64)
    sums = np.array([y[grown.order[grown.first[node] : grown.end[node]]].sum() for node in range(len(sizes))])
    means = sums / sizes
    errors = np.zeros(len(sizes))
    for row, truth in enumerate(held_y):
        node = 0
        while True:
            errors[node] += (truth - means[node]) ** 2
            sums[node] += truth
            sizes[node] += 1
            if grown.feature[node] == LEAF:
                break
            node = node + 1 if held_X[row, grown.feature[node]] <= grown.threshold[node] else grown.right[node]
    is_leaf = grown.feature == LEAF
    for node in np.flatnonzero(~is_leaf)[::-1]:
        below = errors[node + 1] + errors[grown.right[node]]
        is_leaf[node] = errors[node] <= below
        errors[node] = min(errors[node], below)
    return is_leaf, sums / sizes
