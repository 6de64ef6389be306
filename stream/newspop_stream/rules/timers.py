"""An item's timer: when it is looked at again without an event, and what happens then.

- `forecast`, before the horizon: at each forecast age its score and its gain in the next hour are estimated again.
  The gain is, even with forecasts off, and also once an hour has passed with no reading.
- `settle`, at the horizon: its count becomes its score.
- `close`, after the grace: it is queued for learning.
- `leave`, at the end of the window: it is removed.
"""

from bisect import bisect_left, bisect_right

from newspop_models.data.ages import FORECAST_AGES, POINT_SIZE
from newspop_stream.rules.item import Item, age_at, is_settled, leaves_at
from newspop_stream.rules.settings import Rules
from newspop_stream.times import HOUR, SECOND

_FORECAST_MILLIS = [age * SECOND for age in FORECAST_AGES]


def set_forecast_timer(item: Item, earliest: int, rules: Rules) -> None:
    """For the first time, from `earliest` on, that calls for a new estimate. If none is left, the item is to settle."""
    horizon = item.published + rules.horizon
    due = horizon
    if item.trail:
        next_age = bisect_left(_FORECAST_MILLIS, earliest - item.published)
        if next_age < len(_FORECAST_MILLIS):
            due = item.published + _FORECAST_MILLIS[next_age]
    lapse = _gain_lapses_at(item)
    if earliest <= lapse < due:
        due = lapse
    if due < horizon:
        item.timer = "forecast"
        item.due = due
    else:
        item.timer = "settle"
        item.due = max(horizon, earliest)


def set_close_timer(item: Item, now: int, rules: Rules) -> None:
    """Wait out the grace. An item that comes near its end, or after, gets its own, for its feedback to follow."""
    grace_ends = item.published + rules.horizon + rules.grace
    item.timer = "close"
    item.due = grace_ends if now + _least_wait(rules) <= grace_ends else min(now + rules.grace, leaves_at(item, rules))


def set_leave_timer(item: Item, rules: Rules) -> None:
    item.timer = "leave"
    item.due = leaves_at(item, rules)


def came_too_late(item: Item, rules: Rules) -> bool:
    """Whether it must leave the window while its feedback may still be on the way."""
    return item.arrived + _least_wait(rules) > leaves_at(item, rules)


def _least_wait(rules: Rules) -> int:
    """How long an old item's feedback may take to follow it, as when a recording is published: 1 h by default."""
    return rules.grace // 6


def forecast_age_that_is_due(item: Item) -> int | None:
    """The forecast age that the item's timer is set for. None if the timer is only for its gain."""
    if item.state == "forecast" and item.due - item.published in _FORECAST_MILLIS:
        return age_at(item, item.due)
    return None


def age_of_estimate(item: Item, now: int) -> int:
    """The age to forecast from: that of the last forecast age, reading, arrival or edit, whichever is latest.

    It is not simply the age now, which would depend on the order in which the partitions were read.
    """
    passed = bisect_right(FORECAST_AGES, age_at(item, now))
    last_forecast_age = FORECAST_AGES[passed - 1] if passed else 0
    last_reading = int(item.trail[-POINT_SIZE])
    last_news = age_at(item, max(item.arrived, item.revised))
    return max(last_forecast_age, last_reading, last_news)


def age_of_gain(item: Item, now: int) -> int | None:
    """The age to estimate the next hour's gain from.

    None if no gain is expected: the item has settled, or has had no feedback in its first hour with us.
    """
    if is_settled(item):
        return None
    lapse = _gain_lapses_at(item)
    if not item.trail:
        return age_at(item, item.arrived) if now < lapse else None
    age = age_of_estimate(item, now)
    return age if now < lapse else max(age, age_at(item, lapse))


def _gain_lapses_at(item: Item) -> int:
    """An hour after its last reading, or after its arrival if it has had none."""
    if item.trail:
        return item.published + int(item.trail[-POINT_SIZE]) * SECOND + HOUR
    return item.arrived + HOUR
