"""Fitted trees as plain arrays: they can be stored without pickle, and are quick on a batch of any size."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from newspop_models.data.items import Floats

LEAF = -1
Unsigned = NDArray[np.uint32]
# A step down a tree waits for the one before it, so the processor is given several walks at once.
_CASES_AT_ONCE = 16


class Tree(NamedTuple):
    """Children come after their parent. A case goes left if its feature is at most the node's value."""

    feature: NDArray[np.integer[Any]]
    """`LEAF` for a leaf."""
    value: Floats
    """A split's threshold, or a leaf's output."""
    left: NDArray[np.integer[Any]]
    right: NDArray[np.integer[Any]]


class Trees:
    """The sum of several trees' outputs."""

    def __init__(self, roots: NDArray[np.int32], links: NDArray[np.int32], values: Floats) -> None:
        """`links` has a row for each node: its feature, and its left and right child."""
        self._roots = np.ascontiguousarray(roots, dtype=np.int32)
        self._links = np.ascontiguousarray(links, dtype=np.int32)
        self._values = np.ascontiguousarray(values, dtype=float)
        # The compiled walk checks no index, and these arrays may come from a file.
        splits = np.flatnonzero(self._links[:, 0] >= 0)
        children = self._links[splits, 1:]
        roots_exist = ((self._roots >= 0) & (self._roots < len(values))).all()
        children_come_later = ((children > splits[:, None]) & (children < len(values))).all()
        if not (self._links.shape == (len(values), 3) and roots_exist and children_come_later):
            raise ValueError("the arrays do not describe trees")
        self._width = int(self._links[:, 0].max(initial=0)) + 1
        # For the walk, a leaf leads to itself, and indices have no sign that the compiled code would have to check.
        itself = np.arange(len(values))[:, None]
        self._features = self._links[:, 0].clip(0).astype(np.uint32)
        self._children = np.where(self._links[:, :1] >= 0, self._links[:, 1:], itself).astype(np.uint32).ravel()
        self._depths = _heights(self._children)[self._roots]

    @classmethod
    def join(cls, trees: Iterable[Tree]) -> Self:
        parts = list(trees)
        roots = np.cumsum([0, *(len(tree.value) for tree in parts[:-1])])
        links = [
            np.column_stack([tree.feature, tree.left + root, tree.right + root])
            for tree, root in zip(parts, roots, strict=True)
        ]
        return cls(roots, np.concatenate(links), np.concatenate([tree.value for tree in parts]))

    def predict(self, X: NDArray[np.floating[Any]]) -> Floats:
        if X.shape[1] < self._width:
            raise ValueError(f"the trees need {self._width} features, got {X.shape[1]}")
        sums: Floats = _walk(
            self._roots, self._depths, self._features, self._children, self._values, np.ascontiguousarray(X)
        )
        return sums

    def state(self) -> dict[str, Any]:
        return {"roots": self._roots, "links": self._links, "values": self._values}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)


class MadeOfTrees:
    """Gives `state` and `from_state` to a model whose only fitted part is `trees_`."""

    trees_: Trees

    def state(self) -> dict[str, Any]:
        return {"trees": self.trees_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.trees_ = state["trees"]
        if not isinstance(model.trees_, Trees):
            raise ValueError(f"{cls.__name__} is made of trees")
        return model


class TreeVote:
    """A scikit-learn decision tree or forest for two classes, kept as arrays once it is fitted."""

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def fit(self, X: Floats, y: NDArray[np.bool_]) -> Self:
        members = getattr(self.estimator.fit(X, y), "estimators_", [self.estimator])
        self.trees_ = Trees.join(
            Tree(
                np.where(tree.children_left < 0, LEAF, tree.feature),
                np.where(tree.children_left < 0, tree.value[:, 0, 1] / len(members), tree.threshold),
                tree.children_left,
                tree.children_right,
            )
            for tree in (member.tree_ for member in members)
        )
        return self

    def decision_function(self, X: Floats) -> Floats:
        return tree_margins(self.trees_, X)


def tree_margins(trees: Trees, X: Floats) -> Floats:
    """The share of the vote, less a half. It is rounded, so that an even vote is exactly 0."""
    return (trees.predict(X.astype(np.float32)) - 0.5).round(9)


def boosted_trees(X: Floats, y: Floats, **settings: Any) -> Trees:
    """Fit scikit-learn's histogram gradient boosting, on one thread so that every machine gets the same trees."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    with threadpool_limits(1):
        fitted = HistGradientBoostingRegressor(early_stopping=False, random_state=0, **settings).fit(X, y)
    # scikit-learn has no public way to these trees; a test holds our predictions to its own.
    trees = [Tree(np.array([LEAF]), fitted._baseline_prediction.ravel(), np.zeros(1, int), np.zeros(1, int))]
    for nodes in (predictor.nodes for [predictor] in fitted._predictors):
        is_leaf = nodes["is_leaf"].astype(bool)
        values = np.where(is_leaf, nodes["value"], nodes["num_threshold"])
        trees.append(Tree(np.where(is_leaf, LEAF, nodes["feature_idx"]), values, nodes["left"], nodes["right"]))
    return Trees.join(trees)


@njit(cache=True, nogil=True)
def _heights(children: Unsigned) -> NDArray[np.int32]:
    heights = np.zeros(len(children) // 2, np.int32)
    for node in range(len(heights) - 1, -1, -1):
        if children[2 * node] != node:
            heights[node] = 1 + max(heights[children[2 * node]], heights[children[2 * node + 1]])
    return heights


@njit(cache=True, nogil=True)
def _walk(
    roots: NDArray[np.int32],
    depths: NDArray[np.int32],
    features: Unsigned,
    children: Unsigned,
    values: Floats,
    X: Floats,
) -> Floats:
    sums = np.zeros(len(X))
    nodes = np.empty(_CASES_AT_ONCE, np.uint32)
    for first in range(0, len(X), _CASES_AT_ONCE):
        cases = X[first : first + _CASES_AT_ONCE]
        totals = sums[first : first + _CASES_AT_ONCE]
        for tree in range(len(roots)):
            nodes[:] = roots[tree]
            for _ in range(depths[tree]):
                for i in range(len(cases)):
                    node = nodes[i]
                    goes_right = cases[i, features[node]] > values[node]
                    nodes[i] = children[np.uint64(2) * node + np.uint64(goes_right)]
            for i in range(len(cases)):
                totals[i] += values[nodes[i]]
    return sums
