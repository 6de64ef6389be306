"""Times and numbers as people write them. These run only where pydantic's own fast parsers give up."""

import re
from datetime import UTC, datetime

from dateutil import parser

from newspop_stream.times import HOUR, SECOND

# pydantic draws the line between epoch seconds and milliseconds at the same place.
_LARGEST_EPOCH_SECONDS = 2e10
_LONGEST_TIME = 100
_RFC_2822_ZONES = {
    "UT": 0, "UTC": 0, "GMT": 0, "Z": 0,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
# dateutil reads GMT+2 the POSIX way, as two hours behind, which no writer of a date means.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\s*\([^()]*\)$")
_LEAP_YEAR_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
_GROUPED_NUMBER = re.compile(r"[+-]?\d{1,3}([, '’\u00a0\u202f])\d{3}(?:\1\d{3})*(?:\.\d+)?")
_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")


def read_time(value: object) -> datetime:
    """Read RFC 2822 and other spellings, but never guess.

    >>> read_time("Tue, 05 Jan 2021 10:00:00 EST").isoformat()
    '2021-01-05T10:00:00-05:00'
    >>> read_time("01/02/2021 10:00")
    Traceback (most recent call last):
    ValueError: could be day/month or month/day; write it like 2021-02-01
    """
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError("is not a time")
    try:
        if isinstance(value, str) and not re.fullmatch(r"\d{1,3}|\d{9,13}", value.strip()):
            return _read_date(value.strip())
        epoch = float(value)
        return datetime.fromtimestamp(epoch / SECOND if epoch > _LARGEST_EPOCH_SECONDS else epoch, UTC)
    except (parser.ParserError, ArithmeticError, OSError):
        raise ValueError("is not a time in ISO 8601, RFC 2822, or epoch seconds or milliseconds") from None


def _read_date(text: str) -> datetime:
    if len(text) > _LONGEST_TIME or re.fullmatch(r"\d{4,7}(\.\d+)?", text):
        raise parser.ParserError(text)
    text = _ZONE_BEFORE_OFFSET.sub("", text)
    year_first = bool(re.match(r"\d{4}", text))
    first, second = (
        parser.parse(text, default=default, dayfirst=day_first and not year_first, tzinfos=_zone_offset)
        for default, day_first in zip(_LEAP_YEAR_DATES, (False, True), strict=True)
    )
    if first == second:
        first.utcoffset()  # Raises on an offset of a day or more.
        return first
    if (first.year, first.month, first.day) == (second.year, second.day, second.month):
        raise ValueError(f"could be day/month or month/day; write it like {second.date()}")
    raise ValueError("lacks a year, a month or a day")


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if name is None or offset is not None:
        return offset
    if name not in _RFC_2822_ZONES:
        raise ValueError(f"has the unknown zone {name}; write an offset like +01:00")
    return _RFC_2822_ZONES[name] * HOUR // SECOND


def read_number(value: object) -> float:
    """Read a number that came as text.

    >>> read_number("12"), read_number("1 234"), read_number("1,234,567"), read_number("2,5")
    (12.0, 1234.0, 1234567.0, 2.5)
    """
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value  # It is out of range, which the schema says next.
    if not isinstance(value, str):
        raise ValueError("is not a number")
    try:
        return float(value)
    except ValueError:
        text = value.strip().replace("−", "-")
    if _AMBIGUOUS_NUMBER.fullmatch(text):
        raise ValueError("has a comma that could mark thousands or decimals; write it without one")
    grouped = _GROUPED_NUMBER.fullmatch(text)
    try:
        return float(text.replace(grouped[1], "") if grouped else text.replace(",", "."))
    except ValueError:
        raise ValueError("is not a number") from None
