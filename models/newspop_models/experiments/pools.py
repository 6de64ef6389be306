"""The items on offer at each time step, as a news aggregator would hold them (section 6.3)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from newspop_models.data.items import Floats, Rows
from newspop_models.ranking import SMALLEST_LIST, padded

POOL_SIZE = 100


class Pools(NamedTuple):
    times: Floats
    members: Rows
    """The items' rows for each step, padded with `NOBODY`."""


def _pools(steps: Sequence[tuple[float, Rows]]) -> Pools:
    full = [(time, members) for time, members in steps if len(members) >= SMALLEST_LIST]
    return Pools(np.array([time for time, _ in full]), padded([members for _, members in full]))


def pools_from_positions(times: Floats, rows: Rows, positions: Floats, step: float) -> Pools:
    """The best-placed 100 of the items that were seen on a page during each step."""
    order = np.lexsort((positions, times // step))
    steps = np.split(order, np.flatnonzero(np.diff(times[order] // step)) + 1) if len(order) else []
    pools = []
    for seen in steps:
        best_first = list(dict.fromkeys(rows[seen].tolist()))
        pools.append((times[seen].max(), np.array(best_first[:POOL_SIZE])))
    return _pools(pools)


def pools_from_window(published: Floats, window: float, step: float, seed: int) -> Pools:
    """At each step, 100 items drawn at random from those in the window. `published` is in order."""
    rng = np.random.default_rng(seed)
    # Only the steps within a window after some publication have any items.
    steps_with_news = np.unique(np.ceil(published / step))
    steps_in_window = np.arange(np.ceil(window / step))
    times = np.unique(steps_with_news[:, None] + steps_in_window) * step
    times = times[times <= published[-1]]
    firsts, ends = np.searchsorted(published, [times - window, times], side="right")
    return _pools(
        [
            (time, first + rng.choice(end - first, min(end - first, POOL_SIZE), replace=False))
            for time, first, end in zip(times, firsts, ends, strict=True)
        ]
    )
