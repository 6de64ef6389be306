"""Put readings in a trail: an item's time series of counts, as a flat list of age, count, position, age, ...

A trail says what had arrived by each age. Partitions are read in no set order, so a reading may belong in its middle.
"""

from bisect import bisect_right
from collections.abc import Callable

from newspop_models.data.ages import NO_POSITION, POINT_SIZE, Trail, extend_trail
from newspop_stream.rules.counting.counts import DECIMALS

_LAST_AGE = -POINT_SIZE
_LAST_COUNT = -POINT_SIZE + 1


def known_at(trail: Trail, age: int) -> Trail:
    """The points up to this age, inclusive."""
    ages = trail[::POINT_SIZE]
    return trail[: POINT_SIZE * bisect_right(ages, age)]


def count_at(trail: Trail, age: int) -> float:
    known = known_at(trail, age)
    return known[_LAST_COUNT] if known else 0


def is_in_order(trail: Trail, age: int, count_before: float) -> bool:
    """Whether no later reading has been taken. One from beyond the horizon shows only in the count."""
    if not trail:
        return not count_before
    return age >= trail[_LAST_AGE] and count_before == trail[_LAST_COUNT]


def with_reading(trail: Trail, age: int, position: float | None, before: float, after: float, total: float) -> Trail:
    """Put a reading in one platform's trail. It took the count from `before` to `after`; an increment's `total` is 0.

    >>> with_reading([60, 1, -1, 3600, 5, -1], 600, None, before=5, after=7, total=0)
    [60, 1, -1, 600, 3, -1, 3600, 7, -1]
    >>> with_reading([60, 1, -1, 3600, 5, -1], 600, None, before=5, after=5, total=4)
    [60, 1, -1, 600, 4, -1, 3600, 5, -1]
    """
    if is_in_order(trail, age, before):
        extended = trail.copy()
        extend_trail(extended, age, after, position)
        return extended
    gain = after - before
    if total and age in trail[::POINT_SIZE]:
        total = max(total, count_at(trail, age))
    first_gain = total - count_at(trail, age) if total else gain
    return with_point(trail, age, position, lambda then: first_gain if then == age else gain)


def with_point(trail: Trail, age: int, position: float | None, gain_at: Callable[[int], float]) -> Trail:
    """Add a point at this age, and raise the counts from there on."""
    mended = known_at(trail, age)
    points = [age, count_at(trail, age), NO_POSITION if position is None else position, *trail[len(mended) :]]
    for start in range(0, len(points), POINT_SIZE):
        then, count, position_then = points[start : start + POINT_SIZE]
        count = max(round(count + gain_at(int(then)), DECIMALS), 0)
        extend_trail(mended, int(then), count, None if position_then == NO_POSITION else position_then)
    return mended
