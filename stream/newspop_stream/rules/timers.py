"""When an item is looked at again before its horizon, and the age that its estimates are then made for.

Its score is forecast again at each rung of the ladder. Its gain in the next hour is too, even with forecasts off,
and also when that hour has passed with no reading.
"""

from bisect import bisect_left, bisect_right

from newspop_models.data.ages import FORECAST_AGES, POINT_SIZE
from newspop_stream.rules.item import Item, age_at, is_settled
from newspop_stream.rules.settings import Rules
from newspop_stream.times import HOUR, SECOND

_RUNG_MILLIS = [rung * SECOND for rung in FORECAST_AGES]


def plan_waking(item: Item, earliest: int, rules: Rules) -> None:
    """The first such time from `earliest` on, or else the horizon."""
    due = horizon = item.published + rules.horizon
    if item.trail and (rung := bisect_left(_RUNG_MILLIS, earliest - item.published)) < len(FORECAST_AGES):
        due = min(due, item.published + _RUNG_MILLIS[rung])
    if earliest <= (lapse := _gain_lapses_at(item)) < due:
        due = lapse
    item.step, item.due = ("forecast", due) if due < horizon else ("settle", max(horizon, earliest))


def rung_that_is_due(item: Item) -> int | None:
    """None if it wakes only for its gain."""
    return age_at(item, item.due) if item.state == "forecast" and item.due - item.published in _RUNG_MILLIS else None


def age_of_estimate(item: Item, now: int) -> int:
    """The age of the latest thing that called for a forecast, in whatever order the partitions were read."""
    passed = bisect_right(FORECAST_AGES, age_at(item, now))
    rung = FORECAST_AGES[passed - 1] if passed else 0
    return max(rung, int(item.trail[-POINT_SIZE]), age_at(item, max(item.arrived, item.revised)))


def age_of_gain(item: Item, now: int) -> int | None:
    """None if no gain is expected: it has settled, or has had no feedback in its first hour with us."""
    if is_settled(item):
        return None
    has_lapsed = now >= (lapse := _gain_lapses_at(item))
    if not item.trail:
        return None if has_lapsed else age_at(item, item.arrived)
    return max(age_of_estimate(item, now), age_at(item, lapse) * has_lapsed)


def _gain_lapses_at(item: Item) -> int:
    return HOUR + (item.published + int(item.trail[-POINT_SIZE]) * SECOND if item.trail else item.arrived)
