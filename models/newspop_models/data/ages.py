"""Forecast ages, and trails. All ages are in seconds.

An item's trail is its time series of counts, from which it is forecast at each reading and at each forecast age.
"""

from bisect import bisect_left

_MINUTE = 60
_HOUR = 3600

FORECAST_AGES = (15 * _MINUTE, 30 * _MINUTE, *(hours * _HOUR for hours in (1, 2, 3, 6, 12, 24, 36, 48, 96, 192)))
SPAN_ENDS = sorted(
    {
        *FORECAST_AGES,
        *(minutes * _MINUTE for minutes in (2, 5, 10, 20, 45, 90, 150)),
        *(hours * _HOUR for hours in (4, 5, 8, 10, 15, 18, 21, 30, 42, 60, 72, 144)),
    }
)
"""These ages divide an item's life into spans, which are longer the older it is."""

NO_POSITION = -1
POINT_SIZE = 3
AGE, COUNT, POSITION = range(POINT_SIZE)
"""The fields of a point."""

Trail = list[float]
"""An age, a count and a position for each point, one point after another."""


def extend_trail(trail: Trail, age: int, count: float, position: float | None) -> None:
    """Only the latest point of each span of ages is kept, so a trail stays short however dense the readings.

    No span crosses a forecast age. So a finished trail still shows what was known at each forecast age and at each
    of its points, and a model that learns from it sees just what it will see live.

    >>> trail = []
    >>> for age, count in [(10, 1), (20, 2), (3600, 9)]:
    ...     extend_trail(trail, age, count, None)
    >>> trail
    [20, 2, -1, 3600, 9, -1]
    """
    if trail and bisect_left(SPAN_ENDS, age) == bisect_left(SPAN_ENDS, trail[-POINT_SIZE]):
        # A reading with no position leaves that of the point which it replaces.
        trail[-POINT_SIZE:] = (age, count, trail[-1] if position is None else position)
    else:
        trail += (age, count, NO_POSITION if position is None else position)
