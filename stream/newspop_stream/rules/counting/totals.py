"""Rule 1 for one counter: which of its totals stands, and whether it has started again.

All that is kept is a least or a greatest of something, so the order of the readings does not matter.
"""

from msgspec import Struct

# A fall from 9 to 2 is a few readers who changed their minds.
_LEAST_MAGNITUDE_THAT_COLLAPSES = (16).bit_length()


class RunningTotal(Struct, omit_defaults=True, gc=False):
    total: float | None = None
    """The one that was observed nearest to the horizon."""
    observed: int = 0
    """When that total was observed."""
    peak: float = 0
    magnitudes: dict[int, tuple[int, int]] = {}
    """For each power of two, when a total of that size was first and last observed. Kept from the second total on."""
    has_collapsed: bool = False


def add_total(counter: RunningTotal, total: float, observed: int, horizon: int) -> None:
    """`horizon` is a time."""
    if counter.total is not None:
        if not counter.magnitudes:
            _watch_for_collapse(counter, counter.total, counter.observed)
        _watch_for_collapse(counter, total, observed)
        if _merit(total, observed, horizon) <= _merit(counter.total, counter.observed, horizon):
            return
    counter.total = total
    counter.observed = observed


def count_of(counter: RunningTotal) -> float:
    return counter.peak if counter.has_collapsed else counter.total or 0


def peak_of(counter: RunningTotal) -> float:
    return max(counter.peak, counter.total or 0)


def _merit(total: float, observed: int, horizon: int) -> tuple[bool, int, float, int]:
    return total > 0, -abs(observed - horizon), total, observed


def _watch_for_collapse(counter: RunningTotal, total: float, observed: int) -> None:
    """A counter has collapsed if a total lies two powers of two below an earlier one. A 0 is only a broken reading."""
    if total <= 0:
        return
    if total > counter.peak:
        counter.peak = total
    magnitude = int(total).bit_length()
    first, last = counter.magnitudes.get(magnitude, (observed, observed))
    counter.magnitudes[magnitude] = min(first, observed), max(last, observed)
    for other, (first, last) in counter.magnitudes.items():
        fell_to_this = first < observed and _is_collapse(other, magnitude)
        fell_from_this = observed < last and _is_collapse(magnitude, other)
        if fell_to_this or fell_from_this:
            counter.has_collapsed = True


def _is_collapse(earlier: int, later: int) -> bool:
    return earlier >= later + 2 and earlier >= _LEAST_MAGNITUDE_THAT_COLLAPSES
