"""M5P: a tree with a linear model in each leaf (Quinlan, 1992; Wang and Witten, 1997)."""

from typing import Any, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from newspop_models.data.items import Floats, Rows
from newspop_models.paper2.growing import Grown, Levels, grow
from newspop_models.paper2.node_models import fit_node
from newspop_models.trees import LEAF, Trees

_LEAST_VARIANCE = 0.05**2
_NEGLIGIBLE_ERROR = 1e-5
_SMOOTHING = 15
_COST_OF_A_PARAMETER = 2
_PENALTY_WITH_TOO_FEW_ROWS = 10.0


class M5P(RegressorMixin, BaseEstimator):
    """Each node gets a linear model of the features tested below it, and replaces its subtree if that is no worse.

    Errors are first multiplied by (n + 2v) / (n - v), for n rows and v parameters. Smoothing then blends each
    leaf's model with those above it. The settings are WEKA's defaults, and a row of weight 2 counts as two rows.

    >>> X = np.arange(400.0)[:, None]
    >>> M5P(smoothed=False).fit(X, np.abs(X[:, 0] - 200)).predict([[-100], [500]]).round()
    array([300., 300.])
    """

    def __init__(self, pruned: bool = True, smoothed: bool = True) -> None:
        self.pruned = pruned
        self.smoothed = smoothed

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        table, target = validate_data(self, X, y, dtype=float, order="C", y_numeric=True)
        weights = np.ones(len(target)) if sample_weight is None else np.asarray(sample_weight, dtype=float)
        if weights.shape != target.shape or not ((weights >= 0).all() and 0 < weights.sum() < np.inf):
            raise ValueError("sample_weight needs a weight for each row, none negative and not all zero")
        table, target, weights = (part[weights > 0] for part in (table, target.astype(float), weights))
        levels = Levels.of(table)
        mean = np.average(target, weights=weights)
        grown = grow(table, levels, target, weights, _LEAST_VARIANCE, is_m5=True)
        models, sizes, is_leaf = _fit_nodes(grown, levels, target - mean, weights, self.pruned)
        tree, kept = grown.pruned(is_leaf, np.zeros(len(is_leaf)))
        is_leaf = is_leaf[kept]
        models = models[kept]
        if self.smoothed:
            _smooth(models, sizes[kept], tree.right, is_leaf)
        self.leaves_ = Trees.join([tree._replace(value=np.where(is_leaf, np.cumsum(is_leaf) - 1, tree.value))])
        self.coef_ = models[is_leaf, :-1]
        self.intercept_ = models[is_leaf, -1] + mean - self.coef_ @ levels.least
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return self.predict_unchecked(validate_data(self, X, dtype=float, reset=False))

    def predict_unchecked(self, X: Floats) -> Floats:
        leaves = self.leaves_.predict(X).astype(np.intp)
        predictions: Floats = np.einsum("ij,ij->i", X, self.coef_[leaves]) + self.intercept_[leaves]
        return predictions

    def state(self) -> dict[str, Any]:
        return {"leaves": self.leaves_, "coef": self.coef_, "intercept": self.intercept_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.leaves_ = state["leaves"]
        model.coef_ = state["coef"]
        model.intercept_ = state["intercept"]
        size, model.n_features_in_ = model.coef_.shape
        nodes = model.leaves_.state()
        numbers = nodes["values"][nodes["links"][:, 0] < 0]
        is_whole = len(nodes["roots"]) == 1 and np.array_equal(numbers, np.arange(size))
        is_finite = np.isfinite(model.coef_).all() and np.isfinite(model.intercept_).all()
        if not (is_whole and is_finite and model.intercept_.shape == (size,)):
            raise ValueError("the arrays do not describe a model tree")
        return model


@njit(cache=True, nogil=True)
def _fit_nodes(grown: Grown, levels: Levels, y: Floats, weights: Floats, prune: bool) -> tuple[Floats, Floats, Any]:
    """From the leaves up: each node's model, its weight, and whether it becomes a leaf.

    A node's sums of products are its children's added up, so they wait on a stack. Features are measured
    from their least values.
    """
    nodes = len(grown.feature)
    one = len(levels.least)  # The column of the constant 1, after the features.
    models = np.zeros((nodes, one + 1))
    is_leaf = grown.feature == LEAF
    sizes, errors, parameters = np.zeros((3, nodes))
    products = np.zeros((grown.depth.max() + 1, one + 2, one + 2))
    is_tested = np.zeros((len(products), one), np.bool_)
    top = -1
    negligible = _NEGLIGIBLE_ERROR * np.sqrt((weights * y**2).sum() / weights.sum())
    for node in range(nodes - 1, -1, -1):
        if is_leaf[node]:
            top += 1
            is_tested[top] = False
            _sum_products(levels, grown.order[grown.first[node] : grown.end[node]], y, weights, products[top])
        else:
            top -= 1
            _add(products[top].ravel(), products[top + 1].ravel())
            is_tested[top] |= is_tested[top + 1]
            is_tested[top, grown.feature[node]] = True
        size = sizes[node] = products[top, one, one]
        errors[node], parameters[node] = fit_node(products[top], np.flatnonzero(is_tested[top]), models[node])
        if prune and not is_leaf[node]:
            left = node + 1
            right = grown.right[node]
            subtree_error = errors[left] + errors[right]
            subtree_parameters = parameters[left] + parameters[right] + 1
            bar = max(_penalised(size, subtree_error, subtree_parameters), negligible)
            is_leaf[node] = _penalised(size, errors[node], parameters[node]) <= bar
            if not is_leaf[node]:
                errors[node] = subtree_error
                parameters[node] = subtree_parameters
    return models, sizes, is_leaf


@njit(inline="always")
def _add(sums: Floats, more: Floats) -> None:
    for index in range(len(sums)):
        sums[index] += more[index]


@njit(cache=True, nogil=True)
def _sum_products(levels: Levels, rows: Rows, y: Floats, weights: Floats, products: Floats) -> None:
    products.ravel()[:] = 0
    columns = np.empty(len(products), np.intp)
    values = np.empty(len(products))
    for row in rows:
        size = 0
        for level in levels.entries[levels.row_starts[row] : levels.row_starts[row + 1]]:
            columns[size] = levels.column[level]
            values[size] = levels.value[level] - levels.least[columns[size]]
            size += 1
        # The constant 1 and the target follow the features.
        columns[size] = len(products) - 2
        values[size] = 1
        columns[size + 1] = len(products) - 1
        values[size + 1] = y[row]
        for i in range(size + 2):
            for j in range(i, size + 2):
                products[columns[i], columns[j]] += weights[row] * values[i] * values[j]


@njit(inline="always")
def _penalised(size: float, squared_error: float, parameters: float) -> float:
    factor = _PENALTY_WITH_TOO_FEW_ROWS
    if size > parameters:
        factor = (size + _COST_OF_A_PARAMETER * parameters) / (size - parameters)
    return float(np.sqrt(squared_error / size) * factor)


@njit(cache=True, nogil=True)
def _smooth(models: Floats, sizes: Floats, right: Rows, is_leaf: Any) -> None:
    """At each step up from a leaf, a model p from n rows becomes (n p + 15 q) / (n + 15) with its parent's q."""
    parents = np.zeros(len(models), np.intp)
    for node in np.flatnonzero(~is_leaf):
        parents[node + 1] = parents[right[node]] = node
    for leaf in np.flatnonzero(is_leaf):
        node = leaf
        while node:
            models[leaf] += (models[parents[node]] - models[leaf]) * (_SMOOTHING / (sizes[node] + _SMOOTHING))
            node = parents[node]
