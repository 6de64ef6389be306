"""What was known of items at certain ages: the input of a forecast."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from newspop_models.data.ages import POINT_SIZE, Trail
from newspop_models.data.items import Floats, Rows


class Trails(NamedTuple):
    """Snapshot i knows `points[starts[i] : ends[i]]`, which is empty if there was no feedback. Times are in seconds."""

    points: Floats
    """Rows of an age, a count and a position."""
    starts: Rows
    ends: Rows
    ages: Floats
    predicted: Floats
    published: Floats

    @classmethod
    def of(cls, trails: Sequence[Trail], ages: Floats, predicted: Floats, published: Floats) -> "Trails":
        bounds = np.cumsum([0, *map(len, trails)])
        points = np.fromiter(chain.from_iterable(trails), float, bounds[-1]).reshape(-1, POINT_SIZE)
        return cls(points, bounds[:-1] // POINT_SIZE, bounds[1:] // POINT_SIZE, ages, predicted, published)

    def take(self, rows: Rows) -> "Trails":
        return Trails(self.points, *(column[rows] for column in self[1:]))  # type: ignore[arg-type]

    def at(self, age: float) -> "Trails":
        """The same items, knowing only what they knew at this age."""
        known = np.concatenate([[0], np.cumsum(self.points[:, 0] <= age)])
        return self._replace(
            ends=self.starts + known[self.ends] - known[self.starts], ages=np.full(len(self.ages), float(age))
        )

    def with_feedback(self) -> Rows:
        return np.flatnonzero(self.ends > self.starts)

    def counts(self) -> Floats:
        """The count so far, which is 0 with no feedback."""
        counts, rows = np.zeros(len(self.ages)), self.with_feedback()
        counts[rows] = self.points[self.ends[rows] - 1, 1]
        return counts
