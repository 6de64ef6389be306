"""How much a count matters, from 0 for the ordinary to 1 for a rare hit."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.interpolate import PchipInterpolator
from scipy.optimize import brentq
from sklearn.base import BaseEstimator

from newspop_models.data.items import Floats


class Relevance(BaseEstimator):
    """The relevance function of Moniz and Torgo (section 3.2), after Ribeiro.

    It rises along a cubic Hermite curve from 0 at the median to 1 at the box plot's upper whisker, which
    reaches `coef` times the box's height above it. With no outliers the whisker is the maximum. Where
    most values are equal, so that there is no box, the whisker is that of the values above the median.
    With one value only, nothing is relevant.

    `control_points`, pairs of a value and its relevance, replace the box plot. A case is rare from
    `cutoff_` on, the value whose relevance is `threshold`.

    >>> relevance = Relevance().fit([0, 1, 2, 2, 3, 4, 6, 90])
    >>> relevance([2, 4.25, 90]).tolist(), round(relevance.cutoff_, 2)
    ([0.0, 0.5, 1.0], 5.31)
    """

    def __init__(
        self,
        threshold: float = 0.9,
        coef: float = 1.5,
        control_points: Sequence[tuple[float, float]] | None = None,
    ) -> None:
        self.threshold = threshold
        self.coef = coef
        self.control_points = control_points

    def fit(self, y: ArrayLike) -> Self:
        if not 0 < self.threshold <= 1:
            raise ValueError(f"threshold must be above 0 and at most 1, got {self.threshold}")
        if not self.coef >= 0:
            raise ValueError(f"coef must be 0 or more, got {self.coef}")
        given = self.control_points
        self.points_ = _box_plot_points(y, self.coef) if given is None else _checked_points(given)
        values, relevances = self.points_.T
        # Level ends, so that the curve leaves its first point and meets its last one flat.
        span = np.ptp(values) or abs(values[0]) + 1
        self._curve = PchipInterpolator([values[0] - span, *values, values[-1] + span], np.pad(relevances, 1, "edge"))
        reached = np.flatnonzero(relevances >= self.threshold)
        if len(reached) == 0 or reached[0] == 0:
            self.cutoff_ = -np.inf if len(reached) else np.inf
        elif relevances[reached[0]] == self.threshold:
            self.cutoff_ = float(values[reached[0]])
        else:
            low, high = values[reached[0] - 1 : reached[0] + 1]
            self.cutoff_ = float(brentq(lambda value: self._curve(value) - self.threshold, low, high))
        return self

    def __call__(self, y: ArrayLike) -> Floats:
        relevances: Floats = self._curve(np.clip(np.asarray(y, dtype=float), *self.points_[[0, -1], 0]))
        return relevances.clip(0, 1)

    def is_rare(self, y: ArrayLike) -> NDArray[np.bool_]:
        rare: NDArray[np.bool_] = np.asarray(y) >= self.cutoff_
        return rare


def _box_plot_points(y: ArrayLike, coef: float) -> Floats:
    values = np.sort(np.asarray(y, dtype=float).ravel())
    if len(values) == 0 or not np.isfinite(values).all():
        raise ValueError("y must hold at least one value, and only finite ones")
    median = np.median(values)
    if median == values[-1]:
        return np.array([[median, 0.0]])
    whisker = _upper_whisker(values, coef)
    if whisker <= median:
        whisker = _upper_whisker(values[values > median], coef)
    return np.array([[median, 0.0], [whisker, 1.0]])


def _upper_whisker(ordered: Floats, coef: float) -> float:
    """By Tukey's hinges, as in R: the medians of the two halves, which share the middle value."""
    half = (len(ordered) + 1) // 2
    lower, upper = np.median(ordered[:half]), np.median(ordered[-half:])
    return float(ordered[ordered <= upper + coef * (upper - lower)][-1])


def _checked_points(given: Sequence[tuple[float, float]]) -> Floats:
    points = np.array(sorted(map(tuple, given)), dtype=float)
    if points.shape[1:] != (2,) or len(points) < 2 or not np.isfinite(points).all():
        raise ValueError(f"control_points must be two or more (value, relevance) pairs, got {given}")
    steps = np.diff(points, axis=0)
    if (steps[:, 0] == 0).any() or (steps[:, 1] < 0).any() or points[0, 1] < 0 or points[-1, 1] > 1:
        raise ValueError(f"control_points need distinct values, and relevances that rise within 0 to 1: {given}")
    return points
