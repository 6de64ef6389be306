"""Counts between the points of a trail, and how fast they have been rising."""

import numpy as np
from numba import njit

from newspop_models.data.items import Floats, Rows
from newspop_models.data.trails import Trails

HOUR = 3600
_SHORTEST_SPAN = 60


def counts_at(snapshots: Trails, ages: Floats) -> Floats:
    """On a straight line between the points that each snapshot knows, and level outside them.

    >>> twice = Trails.of([[0, 10, -1, 100, 20, -1]] * 2, *np.zeros((3, 2)))
    >>> counts_at(twice, np.array([50.0, 500.0]))
    array([15., 20.])
    """
    counts: Floats = _counts_at(snapshots.points, snapshots.starts, snapshots.ends, np.asarray(ages, dtype=float))
    return counts


def next_hour_gains(whole_trails: Trails) -> Floats:
    """What came after each age, so never a feature. A count that fell gained nothing."""
    before, after = (counts_at(whole_trails, whole_trails.ages + ahead) for ahead in (0, HOUR))
    return np.maximum(after - before, 0)


def hourly_pace(snapshots: Trails, seconds: float) -> Floats:
    """The gain per hour over so long up to the latest reading, or since the first. With one reading it is 0."""
    read_at, counts, _ = snapshots.points[snapshots.ends - 1].T
    since = np.maximum(read_at - seconds, snapshots.points[snapshots.starts, 0])
    gains = np.maximum(counts - counts_at(snapshots, since), 0)
    paces: Floats = gains * HOUR / np.maximum(read_at - since, _SHORTEST_SPAN)
    return paces


@njit(cache=True, nogil=True)
def _counts_at(points: Floats, starts: Rows, ends: Rows, ages: Floats) -> Floats:
    counts = np.empty(len(ages))
    for row in range(len(ages)):
        after = starts[row] + np.searchsorted(points[starts[row] : ends[row], 0], ages[row], side="right")
        before, after = max(after - 1, starts[row]), min(after, ends[row] - 1)
        span = points[after, 0] - points[before, 0]
        share = (ages[row] - points[before, 0]) / span if span > 0 else 0.0
        counts[row] = points[before, 1] + share * (points[after, 1] - points[before, 1])
    return counts
