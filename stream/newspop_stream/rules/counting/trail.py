"""Partitions are read in no set order, but a trail must say what had arrived by each age."""

from bisect import bisect_right
from collections.abc import Callable

from newspop_models.data.ages import NO_POSITION, POINT_SIZE, Trail, extend_trail
from newspop_stream.rules.counting.counts import DECIMALS


def known_at(trail: Trail, age: int) -> Trail:
    return trail[: POINT_SIZE * bisect_right(trail[::POINT_SIZE], age)]


def count_at(trail: Trail, age: int) -> float:
    return known[-2] if (known := known_at(trail, age)) else 0


def is_in_order(trail: Trail, age: int, count_before: float) -> bool:
    """Whether no later reading has been taken. One from beyond the horizon shows only in the count."""
    return age >= trail[-POINT_SIZE] and count_before == trail[-2] if trail else not count_before


def with_reading(trail: Trail, age: int, position: float | None, before: float, after: float, total: float) -> Trail:
    """Put a reading in one platform's trail. It took the count from `before` to `after`; an increment's `total` is 0.

    >>> with_reading([60, 1, -1, 3600, 5, -1], 600, None, before=5, after=7, total=0)
    [60, 1, -1, 600, 3, -1, 3600, 7, -1]
    >>> with_reading([60, 1, -1, 3600, 5, -1], 600, None, before=5, after=5, total=4)
    [60, 1, -1, 600, 4, -1, 3600, 5, -1]
    """
    if is_in_order(trail, age, before):
        extend_trail(trail := trail.copy(), age, after, position)
        return trail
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
        then, count, place = points[start : start + POINT_SIZE]
        count = max(round(count + gain_at(int(then)), DECIMALS), 0)
        extend_trail(mended, int(then), count, None if place == NO_POSITION else place)
    return mended
