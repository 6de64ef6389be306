"""Counts between the points of a trail, and how fast they have been rising."""

import numpy as np
from numba import njit

from newspop_models.data.ages import AGE, COUNT
from newspop_models.data.items import Floats, Rows
from newspop_models.data.trails import Trails

HOUR = 3600
_SHORTEST_SPAN = 60


def counts_at(trails: Trails, ages: Floats) -> Floats:
    """Each trail's count at its age in `ages`: interpolated between its points, and level outside them.

    >>> twice = Trails.of([[0, 10, -1, 100, 20, -1]] * 2, *np.zeros((3, 2)))
    >>> counts_at(twice, np.array([50.0, 500.0]))
    array([15., 20.])
    """
    counts: Floats = _counts_at(trails.points, trails.starts, trails.ends, np.asarray(ages, dtype=float))
    return counts


def next_hour_gains(whole_trails: Trails) -> Floats:
    """The gain in the hour after each trail's age. It looks ahead, so it is a target and never a feature."""
    before = counts_at(whole_trails, whole_trails.ages)
    after = counts_at(whole_trails, whole_trails.ages + HOUR)
    return np.maximum(after - before, 0)


def hourly_pace(trails: Trails, seconds: float) -> Floats:
    """The gain per hour in the `seconds` before the latest reading, or since the first. With one reading it is 0."""
    read_at, counts, _ = trails.points[trails.ends - 1].T
    since = np.maximum(read_at - seconds, trails.points[trails.starts, AGE])
    gains = np.maximum(counts - counts_at(trails, since), 0)
    paces: Floats = gains * HOUR / np.maximum(read_at - since, _SHORTEST_SPAN)
    return paces


@njit(cache=True, nogil=True)
def _counts_at(points: Floats, starts: Rows, ends: Rows, ages: Floats) -> Floats:
    counts = np.empty(len(ages))
    for row in range(len(ages)):
        after = starts[row] + np.searchsorted(points[starts[row] : ends[row], AGE], ages[row], side="right")
        before = max(after - 1, starts[row])
        after = min(after, ends[row] - 1)
        span = points[after, AGE] - points[before, AGE]
        share = (ages[row] - points[before, AGE]) / span if span > 0 else 0.0
        counts[row] = points[before, COUNT] + share * (points[after, COUNT] - points[before, COUNT])
    return counts
