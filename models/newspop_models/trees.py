"""Fitted trees as plain arrays: they can be stored without pickle, and are quick on a batch of any size."""

from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import NDArray

from newspop_models.stories import Floats

LEAF = -1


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
        starts_inside = ((self._roots >= 0) & (self._roots < len(values))).all()
        leads_on = ((children > splits[:, None]) & (children < len(values))).all()
        if not (self._links.shape == (len(values), 3) and starts_inside and leads_on):
            raise ValueError("the arrays do not describe trees")
        self._width = int(self._links[:, 0].max(initial=LEAF)) + 1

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
        sums: Floats = _walk(self._roots, self._links, self._values, np.ascontiguousarray(X))
        return sums

    def state(self) -> dict[str, Any]:
        return {"roots": self._roots, "links": self._links, "values": self._values}


@njit(cache=True, nogil=True)
def _walk(roots: NDArray[np.int32], links: NDArray[np.int32], values: Floats, X: Floats) -> Floats:
    sums = np.zeros(len(X))
    for root in roots:
        for case in range(len(X)):
            node = root
            while (feature := links[node, 0]) >= 0:
                node = links[node, 1 + (X[case, feature] > values[node])]
            sums[case] += values[node]
    return sums
