"""Times and numbers as people write them. These are slow, so callers try a strict parser first."""

import re
from collections.abc import Mapping
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from dateutil import parser

# From 1970010100 on, epoch seconds look like compact times. Those that the present has nearly reached stay epochs.
LAST_CERTAIN_EPOCH = max(datetime.fromtimestamp(1970010100, UTC), datetime.now(UTC) + timedelta(days=365))

_EPOCH = datetime.fromtimestamp(0, UTC)
# Other lengths are seldom epochs: a year, a spreadsheet's day, .NET ticks.
_MICROSECONDS_BY_DIGITS: dict[int, int | Decimal] = {
    9: 10**6,
    10: 10**6,
    12: 1000,
    13: 1000,
    16: 1,
    19: Decimal("0.001"),
}
_DIGITS = re.compile(r"(-?)(\d+)(?:[.,](\d+))?")
_COMPACT_TIME = re.compile(
    r"(?P<day>(?:18|19|20)\d{6})"
    r"(?:[Tt _-]?(?P<clock>(?:\d\d){1,2}|\d{6}(?:[.,]\d+|\d{2,3}|\d{6})?))?"
    r"(?P<zone> ?(?:[A-Za-z]+|(?:GMT|UTC)?[+-]\d\d?(?::?\d\d)?))?"
)
_RECENT_YEARS = range(2010, 2040)
_NOT_A_TIME = "is not a time in ISO 8601, RFC 2822, or epoch seconds or milliseconds"
_LONGEST_TIME = 100
_RFC_2822_ZONES = {
    "UT": 0, "UTC": 0, "GMT": 0, "Z": 0,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
# dateutil reads GMT+2 the POSIX way, as two hours behind, which no writer of a date means.
_ZONE_BEFORE_OFFSET = re.compile(r"(?:GMT|UTC)(?=[+-]\d)|\s*\([^()]*\)$")
_LEAP_YEAR_DATES = (datetime(2000, 1, 1), datetime(2004, 3, 2))  # noqa: DTZ001
_YEAR_LAST = re.compile(r"(?<![\d:./-])(\d\d?)([./ -])(\d\d?)\2(?:\d\d){1,2}(?![\d:])")
_THOUSANDS_OR_DECIMALS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_GROUPED_NUMBER = re.compile(r"[+-]?\d{1,3}([., '’\u00a0\u202f])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_PLAIN_SIGNS = str.maketrans("−－．，", "--.,")
_MARKS = {".": "point", ",": "comma"}
_OTHER_MARK = {".": "comma", ",": "point"}
_ABBREVIATED = re.compile(r"(?P<digits>[+-]?[\d.,'’\s]*\d)(?P<space>\s*+)(?P<unit>[^\d\s+]*+)\s*+\+?")
_UNIT_NAMES = {
    1: "",
    10**3: "k thousand tsd tausend mil mila tys tis тыс тис rb ribu 千 천 ألف",
    10**4: "万 萬 만",
    10**5: "lakh lakhs लाख",
    10**6: "m mm mn mi mio mln milj mil. mill million millions millionen millones milhões млн jt juta مليون",
    10**7: "cr crore crores करोड़",
    10**8: "亿 億 억",
    10**9: "b bn billion md mrd mld млрд",
}
_UNITS = {name: size for size, names in _UNIT_NAMES.items() for name in names.split(" ")}

DATE_ORDER = "date-order"
DECIMAL_MARK = "decimal-mark"


class Style:
    """Decides how 01/02/2021 and 1,234 are read. It goes by the user's options; a subclass learns from a file."""

    def __init__(self, given: Mapping[str, str]) -> None:
        self.given = given
        """The date order is dmy or mdy, and the decimal mark is point or comma."""

    def observe(self, question: str, answer: str, text: str) -> None:
        """Called for each text that can be read in only one way, and so shows the date order or decimal mark."""

    def answer(self, question: str, text: str, usual: str | None = None) -> str | None:
        """The date order or decimal mark for an ambiguous text, or None if it is not known."""
        return self.given.get(question, usual)


UNKNOWN_STYLE = Style({})


def read_time(value: object, style: Style = UNKNOWN_STYLE) -> datetime:
    """Read RFC 2822 and other spellings, but never guess.

    >>> read_time("Tue, 05 Jan 2021 10:00:00 EST").isoformat()
    '2021-01-05T10:00:00-05:00'
    >>> read_time(2021010510).isoformat()
    '2021-01-05T10:00:00'
    >>> read_time("01/02/2021 10:00")
    Traceback (most recent call last):
    ValueError: could be day/month or month/day; write it like 2021-02-01
    """
    if isinstance(value, datetime):
        return value
    if isinstance(value, bool) or not isinstance(value, str | int | float | date):
        raise ValueError("is not a time")
    text = f"{Decimal(str(value)):f}" if isinstance(value, float) else str(value).strip()
    if len(text) > _LONGEST_TIME:
        raise ValueError(_NOT_A_TIME)
    try:
        if re.fullmatch(r"\d{1,3}", text) or (not isinstance(value, str | date) and abs(value) < 1000):
            return _EPOCH + timedelta(seconds=float(text))
        return _read_digits(text) or _read_compact(text) or _read_date(text, style)
    except (parser.ParserError, ArithmeticError, OSError):
        raise ValueError(_NOT_A_TIME) from None


def _read_digits(text: str) -> datetime | None:
    """A bare number is an epoch, whose length gives its unit, or a compact time."""
    number = _DIGITS.fullmatch(text)
    if not number:
        return None
    sign, whole, fraction = number.groups("")
    whole = str(int(whole))  # Full-width digits become plain.
    epoch = None
    if len(whole) in _MICROSECONDS_BY_DIGITS:
        microseconds = Decimal(f"{sign}{whole}.{fraction}") * _MICROSECONDS_BY_DIGITS[len(whole)]
        epoch = _EPOCH + timedelta(microseconds=int(microseconds))
    # As milliseconds, a compact time of 12 digits falls in 1976.
    if epoch and epoch < LAST_CERTAIN_EPOCH and (len(whole) != 12 or epoch.year != 1976):
        return epoch
    moment = _read_compact(text if fraction.strip("0") else sign + whole) or epoch
    if moment:
        return moment
    if re.fullmatch(r"[3-5]\d{4}", whole):
        raise ValueError("looks like a spreadsheet's day number; format the column as dates before saving")
    raise ValueError(_NOT_A_TIME)


def _read_compact(text: str) -> datetime | None:
    """A time without separators, from 20210105 to 20210105T100000.250+0100."""
    compact = _COMPACT_TIME.fullmatch(text)
    if not compact:
        return None
    clock = re.sub("[.,]", "", compact["clock"] or "").ljust(7, "0")
    try:
        moment = datetime.fromisoformat(f"{compact['day']}T{clock[:6]}.{clock[6:]}")
    except ValueError as error:
        if int(text[:4]) in _RECENT_YEARS:
            raise ValueError(f"looks like a time without separators, but its {error}") from None
        return None
    if compact["zone"]:
        return _parsed(_ZONE_BEFORE_OFFSET.sub("", f"{moment} {compact['zone']}"), day_first=False)
    return moment


def _read_date(text: str, style: Style) -> datetime:
    text = _ZONE_BEFORE_OFFSET.sub("", text)
    if year_last := _YEAR_LAST.search(text):
        return _read_year_last(text, int(year_last[1]), int(year_last[3]), style)
    year_first = bool(re.match(r"\d{4}", text))
    first = _parsed(text, day_first=False)
    second = _parsed(text, day_first=not year_first, default=_LEAP_YEAR_DATES[1])
    if first == second:
        return first
    if (first.year, first.month, first.day) == (second.year, second.day, second.month):
        raise _either_order(second)
    raise ValueError("lacks a year, a month or a day")


def _read_year_last(text: str, first: int, second: int, style: Style) -> datetime:
    if first != second and 1 <= first <= 12 and 1 <= second <= 12:
        order = style.answer(DATE_ORDER, text)
        moment = _parsed(text, day_first=order != "mdy")
        if order is None:
            raise _either_order(moment)
        return moment
    moment = _parsed(text, day_first=12 < first <= 31)
    if first != second and {moment.day, moment.month} == {first, second}:
        style.observe(DATE_ORDER, "dmy" if moment.day == first else "mdy", text)
    return moment


def _parsed(text: str, *, day_first: bool, default: datetime = _LEAP_YEAR_DATES[0]) -> datetime:
    moment = parser.parse(text, default=default, dayfirst=day_first, tzinfos=_zone_offset)
    moment.utcoffset()  # Raises on an offset of a day or more.
    return moment


def _either_order(moment: datetime) -> ValueError:
    return ValueError(f"could be day/month or month/day; write it like {moment.date()}")


def _zone_offset(name: str | None, offset: int | None) -> int | None:
    if name is None or offset is not None:
        return offset
    if name not in _RFC_2822_ZONES:
        raise ValueError(f"has the unknown zone {name}; write an offset like +01:00")
    return _RFC_2822_ZONES[name] * 3600


def read_number(value: object, style: Style = UNKNOWN_STYLE) -> float:
    """Read a number that came as text.

    >>> read_number("12"), read_number("1 234"), read_number("1,234,567"), read_number("2,5")
    (12.0, 1234.0, 1234567.0, 2.5)
    >>> read_number("15.5K"), read_number("1,2 Mio."), read_number("500+")
    (15500.0, 1200000.0, 500.0)
    """
    if isinstance(value, str):
        return float(value) if value.isdecimal() else _read_spelled_number(value, style)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value  # It is out of range, which the schema says next.
    raise ValueError("is not a number")


def _read_spelled_number(text: str, style: Style) -> float:
    text = text.translate(_PLAIN_SIGNS).strip()
    abbreviated = _ABBREVIATED.fullmatch(text)
    if not abbreviated or abbreviated["digits"] == text or abbreviated["unit"] in (".", ","):
        return _read_separated(text, text, style)
    size = _unit_size(abbreviated)
    number = _read_separated(abbreviated["digits"], text, style)
    # In floats, 4.1 times a million is 4099999.9999999995.
    return float(Decimal(str(number)) * size)


def _unit_size(abbreviated: re.Match[str]) -> int:
    """Two units differ by language. Each is read only where it is spelled as in the language that we take it for."""
    unit = abbreviated["unit"].casefold()
    if unit not in _UNITS:
        unit = unit.removesuffix(".")
    has_point = "." in abbreviated["digits"]
    if unit == "mil" and (has_point or not abbreviated["space"]):
        raise ValueError("could be thousands, as in Spanish, or millions, as in English; write it in full")
    if unit == "b" and not has_point and (abbreviated["space"] or "," in abbreviated["digits"]):
        raise ValueError("could be thousands, as in Turkish, or billions, as in English; write it in full")
    if unit in ("t", "tn"):
        raise ValueError("could be thousands, as in Danish and Swedish, or trillions, as in English; write it in full")
    if unit not in _UNITS:
        raise ValueError("is not a number")
    return _UNITS[unit]


def _read_separated(text: str, cell: str, style: Style) -> float:
    """`text` is the part of the `cell` that has the digits and their separators."""
    if either := _THOUSANDS_OR_DECIMALS.fullmatch(text):
        mark = either[1]
        if (decimal := style.answer(DECIMAL_MARK, cell, "point" if mark == "." else None)) is None:
            raise ValueError(f"has a {_MARKS[mark]} that could mark thousands or decimals; write it without one")
        return float(text.replace(mark, "." if decimal == _MARKS[mark] else ""))
    grouped = _GROUPED_NUMBER.fullmatch(text)
    separator = grouped[1] if grouped and not text.lstrip("+-").startswith("0") else ""
    plain = text.replace(separator, "")
    try:
        number = float(plain.replace(",", "."))
    except ValueError:
        raise ValueError("is not a number") from None
    if decimal := "point" if "." in plain else "comma" if "," in plain else _OTHER_MARK.get(separator):
        style.observe(DECIMAL_MARK, decimal, cell)
    return number
