"""Times and durations. Inside newspop both are whole milliseconds; a time counts from the Unix epoch."""

import re
import time
from datetime import UTC, datetime, tzinfo

SECOND = 1000
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
END_OF_TIME = 2**53
"""Later than any real time, and still exact as a float, which is how Redis keeps it."""

# The years 1 and 9999, which bound a `datetime`.
_FIRST_DAY = -719_161 * DAY
_LAST_DAY = 2_932_896 * DAY
_UNITS = {"d": DAY, "h": HOUR, "m": MINUTE, "s": SECOND, "ms": 1}
_DURATION_PART = r"(\d+(?:\.\d+)?)\s*(ms|[dhms])\s*"


def wall_time() -> int:
    return time.time_ns() // 1_000_000


def to_millis(moment: datetime, zone: tzinfo = UTC) -> int:
    """`zone` applies only to a moment that names none."""
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=zone)
    return round(moment.timestamp() * SECOND)


def to_datetime(millis: int) -> datetime:
    """A time beyond the calendar becomes its first or last day."""
    if not _FIRST_DAY <= millis <= _LAST_DAY:
        millis = _FIRST_DAY if millis < 0 else _LAST_DAY
    return datetime.fromtimestamp(millis / SECOND, UTC)


def format_time(millis: int) -> str:
    """
    >>> format_time(1609462243000), format_time(1609462243250)
    ('2021-01-01T00:50:43Z', '2021-01-01T00:50:43.250000Z')
    """
    return to_datetime(millis).isoformat()[: -len("+00:00")] + "Z"


def parse_duration(text: str) -> int:
    """
    >>> parse_duration("48h") == 2 * DAY, parse_duration("1m30s")
    (True, 90000)
    """
    spelled = text.strip().lower()
    if not re.fullmatch(f"(?:{_DURATION_PART})+", spelled):
        raise ValueError(f"{text!r} is not a duration: write a number and d, h, m or s, like 48h")
    return round(sum(float(number) * _UNITS[unit] for number, unit in re.findall(_DURATION_PART, spelled)))


def format_duration(millis: int) -> str:
    """
    >>> format_duration(2 * DAY), format_duration(90 * SECOND)
    ('48h', '90s')
    """
    unit = next(unit for unit in ("h", "m", "s", "ms") if millis % _UNITS[unit] == 0)
    return f"{millis // _UNITS[unit]}{unit}"
