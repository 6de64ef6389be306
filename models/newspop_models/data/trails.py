"""The trails of many items, as arrays: the input of a forecast."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from newspop_models.data.ages import AGE, COUNT, POINT_SIZE, Trail
from newspop_models.data.items import Floats, Rows


class Trails(NamedTuple):
    """Each row is what was known of an item at one age. Times are in seconds.

    Row i has the points `points[starts[i] : ends[i]]`, and none if the item had no feedback. Rows may share points,
    so that one item at many ages takes little memory.

    >>> trail = [60, 2, -1, 3600, 9, -1]
    >>> trails = Trails.of([trail, []], ages=np.full(2, 4000.0), predicted=np.ones(2), published=np.zeros(2))
    >>> trails.counts(), trails.at(900).counts()
    (array([9., 0.]), array([2., 0.]))
    """

    points: Floats
    """Each is an age, a count and a position."""
    starts: Rows
    ends: Rows
    ages: Floats
    predicted: Floats
    """The count that was predicted at publication."""
    published: Floats

    @classmethod
    def of(cls, trails: Sequence[Trail], ages: Floats, predicted: Floats, published: Floats) -> "Trails":
        bounds = np.cumsum([0, *map(len, trails)])
        points = np.fromiter(chain.from_iterable(trails), float, bounds[-1]).reshape(-1, POINT_SIZE)
        return cls(points, bounds[:-1] // POINT_SIZE, bounds[1:] // POINT_SIZE, ages, predicted, published)

    def take(self, rows: Rows) -> "Trails":
        return Trails(
            self.points, self.starts[rows], self.ends[rows], self.ages[rows], self.predicted[rows], self.published[rows]
        )

    def at(self, age: float) -> "Trails":
        """The same items at this age, without their later points."""
        known_before = np.concatenate([[0], np.cumsum(self.points[:, AGE] <= age)])
        sizes = known_before[self.ends] - known_before[self.starts]
        return self._replace(ends=self.starts + sizes, ages=np.full(len(self.ages), float(age)))

    def with_feedback(self) -> Rows:
        return np.flatnonzero(self.ends > self.starts)

    def without_feedback(self) -> Rows:
        return np.flatnonzero(self.ends == self.starts)

    def counts(self) -> Floats:
        """The count so far, which is 0 with no feedback."""
        counts = np.zeros(len(self.ages))
        rows = self.with_feedback()
        counts[rows] = self.points[self.ends[rows] - 1, COUNT]
        return counts
