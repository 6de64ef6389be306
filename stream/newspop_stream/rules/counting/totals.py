"""Rule 1 for one counter: which of its totals stands, and whether it has started again.

Only minimums and maximums are kept, so the order of the readings does not matter.
"""

from msgspec import Struct

_MAGNITUDES_OF_A_COLLAPSE = 2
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
    """The greatest stands: any total before a 0, then the nearest to the horizon, the larger, and the later."""
    return total > 0, -abs(observed - horizon), total, observed


def _watch_for_collapse(counter: RunningTotal, total: float, observed: int) -> None:
    """A counter has collapsed if a total lies two powers of two below an earlier one. A 0 is only a broken reading."""
    if total <= 0:
        return
    if total > counter.peak:
        counter.peak = total
    magnitude = int(total).bit_length()
    magnitudes = counter.magnitudes
    first, last = magnitudes.get(magnitude, (observed, observed))
    if observed < first:
        first = observed
    if observed > last:
        last = observed
    magnitudes[magnitude] = (first, last)
    for other, (first, last) in magnitudes.items():
        if other >= magnitude + _MAGNITUDES_OF_A_COLLAPSE:
            if first < observed and other >= _LEAST_MAGNITUDE_THAT_COLLAPSES:
                counter.has_collapsed = True  # It fell to this total.
        elif observed < last and magnitude >= max(other + _MAGNITUDES_OF_A_COLLAPSE, _LEAST_MAGNITUDE_THAT_COLLAPSES):
            counter.has_collapsed = True  # It fell from this total, which was read late.
