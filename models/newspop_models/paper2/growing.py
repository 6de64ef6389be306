"""Grow a full regression tree, as M5 or as REPTree does. Each prunes it in its own module."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from scipy import sparse

from newspop_models.data.items import Floats, Rows
from newspop_models.trees import LEAF, Tree

_SMALLEST_TO_SPLIT = 4
_ROUNDING = 1e-10


class Levels(NamedTuple):
    """A sparse form of a table. A level is a distinct value of a column, and levels are numbered across all columns.

    A row lists only its levels above their column's least value, so rare key phrases cost next to nothing.
    """

    row_starts: Rows
    entries: Rows
    column: Rows
    value: Floats
    """Each level's column and value."""
    least: Floats

    @classmethod
    def of(cls, X: Floats) -> "Levels":
        least = X.min(axis=0)
        columns = np.ascontiguousarray(X.T)
        rows = [np.flatnonzero(column > low) for column, low in zip(columns, least, strict=True)]
        found = [np.unique(column[above], return_inverse=True) for column, above in zip(columns, rows, strict=True)]
        sizes = [len(values) for values, _ in found]
        entries = np.concatenate(
            [first + ranks for first, (_, ranks) in zip(np.cumsum([0, *sizes]), found, strict=False)]
        )
        table = sparse.csc_array((entries, np.concatenate(rows), np.cumsum([0, *map(len, rows)])), X.shape).tocsr()
        values = np.concatenate([values for values, _ in found])
        return cls(table.indptr.astype(np.intp), table.data, np.repeat(np.arange(len(sizes)), sizes), values, least)


class Grown(NamedTuple):
    """Nodes are numbered depth first, so a left child is the node after its parent."""

    feature: Rows
    threshold: Floats
    right: Rows
    depth: Rows
    first: Rows
    end: Rows
    order: Rows
    """A node holds the rows `order[first:end]`."""

    def pruned(self, is_leaf: Any, outputs: Floats) -> tuple[Tree, Rows]:
        """The tree that stops at these nodes, and the nodes that it keeps."""
        kept = _reachable(self.right, is_leaf)
        ends_here = is_leaf[kept]
        right = np.searchsorted(kept, self.right[kept])
        features = np.where(ends_here, LEAF, self.feature[kept])
        values = np.where(ends_here, outputs[kept], self.threshold[kept])
        return Tree(features, values, np.arange(1, len(kept) + 1), right), kept


def grow(X: Floats, levels: Levels, y: Floats, weights: Floats, least_variance: float, *, is_m5: bool) -> Grown:
    """A node is split if its variance is above `least_variance`, a share of the whole set's."""
    variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    return Grown(*_grow(X, levels, y, weights, least_variance * variance, is_m5))


@njit(cache=True, nogil=True)
def _grow(X: Floats, levels: Levels, y: Floats, weights: Floats, least_variance: float, is_m5: bool) -> Any:
    most = 2 * len(y)
    feature = np.full(most, LEAF)
    threshold = np.zeros(most)
    order = np.arange(len(y))
    right, depth, first, end = np.zeros((4, most), np.intp)
    sums = np.zeros((len(levels.value), 3))
    seen = np.empty(len(levels.value), np.intp)
    # Each node still to be made: its first row, its end, its depth, and its parent if it is a right child.
    waiting = [(0, len(y), 0, -1)]
    size = 0
    while waiting:
        node = size
        size += 1
        first[node], end[node], depth[node], parent = waiting.pop()
        if parent >= 0:
            right[parent] = node
        rows = order[first[node] : end[node]]
        column, cut = _best_split(levels, rows, y, weights, least_variance, is_m5, sums, seen)
        if column == LEAF:
            continue
        goes_left = 0
        for index, row in enumerate(rows):
            if X[row, column] <= cut:
                rows[index], rows[goes_left] = rows[goes_left], row
                goes_left += 1
        if not is_m5 and min(goes_left, len(rows) - goes_left) < _SMALLEST_TO_SPLIT / 2:
            continue
        feature[node] = column
        threshold[node] = cut
        waiting.append((first[node] + goes_left, end[node], depth[node] + 1, node))
        waiting.append((first[node], first[node] + goes_left, depth[node] + 1, -1))
    return feature[:size], threshold[:size], right[:size], depth[:size], first[:size], end[:size], order


@njit(cache=True, nogil=True)
def _best_split(
    levels: Levels, rows: Rows, y: Floats, weights: Floats, least_variance: float, is_m5: bool, sums: Floats, seen: Rows
) -> tuple[int, float]:
    """`sums` and `seen` are scratch space: each level's weight, sum and sum of squares, and the levels met."""
    weight = mean = squares = 0.0
    for row in rows:
        weight += weights[row]
        mean += weights[row] * y[row]
    mean /= weight
    for row in rows:
        squares += weights[row] * (y[row] - mean) ** 2
    if weight < _SMALLEST_TO_SPLIT or squares <= weight * max(least_variance, (_ROUNDING * mean) ** 2):
        return LEAF, 0.0

    met = 0
    for row in rows:
        own = weights[row]
        deviation = y[row] - mean
        for entry in range(levels.row_starts[row], levels.row_starts[row + 1]):
            level = levels.entries[entry]
            if sums[level, 0] == 0:
                seen[met] = level
                met += 1
            sums[level, 0] += own
            sums[level, 1] += own * deviation
            sums[level, 2] += own * deviation**2
    seen[:met].sort()

    # M5 leaves more than a fifth of the node on each side.
    smallest = max(weight // 5, 1) + 1 if is_m5 else 1.0
    best = np.inf if is_m5 else 1 - _ROUNDING
    best_column = LEAF
    best_cut = 0.0
    start = 0
    while start < met:
        column = levels.column[seen[start]]
        stop = start
        left = weight
        left_sum = 0.0
        left_squares = squares
        while stop < met and levels.column[seen[stop]] == column:
            left -= sums[seen[stop], 0]
            left_sum -= sums[seen[stop], 1]
            left_squares -= sums[seen[stop], 2]
            stop += 1
        below = levels.least[column]
        for index in range(start, stop):
            level = seen[index]
            if smallest <= left <= weight - smallest:
                impurity = _impurity(left / weight, (left_squares - left_sum**2 / left) / squares, is_m5)
                right_error = squares - left_squares - left_sum**2 / (weight - left)
                impurity += _impurity(1 - left / weight, right_error / squares, is_m5)
                if impurity < best - _ROUNDING:
                    halfway = below / 2 + levels.value[level] / 2
                    best = impurity
                    best_column = column
                    best_cut = halfway if halfway < levels.value[level] else below
            left += sums[level, 0]
            left_sum += sums[level, 1]
            left_squares += sums[level, 2]
            sums[level, 0] = sums[level, 1] = sums[level, 2] = 0
            below = levels.value[level]
        start = stop
    return best_column, best_cut


@njit(inline="always")
def _impurity(share_of_weight: float, share_of_error: float, is_m5: bool) -> float:
    """Of one side, where the node's is 1. REPTree weighs variances, and WEKA's M5 their fifth roots."""
    if share_of_error < _ROUNDING:
        return 0.0
    return float(share_of_weight * (share_of_error / share_of_weight) ** 0.2) if is_m5 else share_of_error


@njit(cache=True, nogil=True)
def _reachable(right: Rows, is_leaf: Any) -> Rows:
    is_reached = np.zeros(len(right), np.bool_)
    is_reached[0] = True
    for node in range(len(right)):
        if is_reached[node] and not is_leaf[node]:
            is_reached[node + 1] = is_reached[right[node]] = True
    return np.flatnonzero(is_reached)
