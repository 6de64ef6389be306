"""Dates as feeds spell them, in their own languages."""

import re
from collections import defaultdict
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from babel import Locale, UnknownLocaleError

from newspop.sources.feeds.settings import Parsing
from newspop_models.data.spellings import DATE_ORDER, Style, read_time
from newspop_stream.times import to_millis

_WORD = r"[^\s\d.,:/+-]+"
_DAY_MONTH_YEAR = re.compile(
    r"(?<![\d:])(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?[ -](?:de )?"
    rf"(?P<month>{_WORD})\.?,?[ -](?:de )?"
    r"(?P<year>\d{4}|\d\d)(?![\d:])(?P<rest>.*)"
)
_MONTH_DAY_YEAR = re.compile(rf"(?P<month>{_WORD})\.? (?P<day>\d\d?),? (?P<year>\d{{4}})(?P<rest>.*)")
_WEEKDAY = re.compile(r"^[^\d,]+, ?")
_BEFORE_TIME = re.compile(r"^\D+")
_YEAR_MONTH_DAY = re.compile(r"(\d{4}) ?[年년] ?(\d\d?) ?[月월] ?(\d\d?) ?[日일]")
# For feeds that name no language, or the wrong one.
_COMMON_LANGUAGES = "es pt fr de it nl sv da nb fi pl cs ro hu tr id ru uk el"
# Only names that mean one thing. Those of RFC 2822 are known to read_time.
_ZONES = {
    "WET": "+0000", "WEST": "+0100", "BST": "+0100", "CET": "+0100", "CEST": "+0200", "MEZ": "+0100", "MESZ": "+0200",
    "EET": "+0200", "EEST": "+0300", "MSK": "+0300", "SAST": "+0200", "HKT": "+0800", "SGT": "+0800", "JST": "+0900",
    "KST": "+0900", "AWST": "+0800", "AEST": "+1000", "AEDT": "+1100", "NZST": "+1200", "NZDT": "+1300", "BRT": "-0300",
}  # fmt: skip
_ZONE = re.compile(rf"(?<=[\dM] )(?:{'|'.join(_ZONES)})$")
_NAME_AFTER_TIME = re.compile(
    r"(\d:\d\d(?:\.\d+)?(?: ?[AP]\.?M\b\.?)?+) ?(\[?[^\W\d](?:[^\d,+-]|-(?!\d))*)", re.IGNORECASE
)


def read_date(text: str, language: str, parsing: Parsing) -> int:
    """Raises ValueError rather than guess. Weekdays are passed over: an Italian Tuesday looks like March.

    >>> read_date("mar, 15 nov 2022 01:00:00 CET", "it", Parsing())
    1668470400000
    """
    text = _YEAR_MONTH_DAY.sub(r"\1-\2-\3 ", " ".join(text.split()))
    text = _ZONE.sub(lambda zone: _ZONES[zone[0]], text)
    text = _with_month_as_number(text, language)
    style = Style({DATE_ORDER: parsing.date_order} if parsing.date_order else {})
    millis = to_millis(read_time(_WEEKDAY.sub("", text), style), parsing.zone)
    if millis <= 0:
        raise ValueError("stands for no date")
    return millis


def read_date_in_unknown_zone(text: str, language: str, parsing: Parsing) -> int:
    """Take it for the user's own zone, unless it is named like Europe/Paris. That is wrong by hours at most.

    >>> read_date_in_unknown_zone("Tue, 15 Nov 2022 00:00:00 MEST", "en", Parsing())
    1668470400000
    """
    text = " ".join(text.split())
    found = _NAME_AFTER_TIME.search(text)
    name = found[2].strip(" []") if found else ""
    if "/" in name and name in _zone_names():
        parsing = parsing._replace(zone=ZoneInfo(name))
    return read_date(_NAME_AFTER_TIME.sub(r"\1 ", text, count=1), language, parsing)


_zone_names = cache(available_timezones)


def _with_month_as_number(text: str, language: str) -> str:
    for pattern in (_DAY_MONTH_YEAR, _MONTH_DAY_YEAR):
        date = pattern.search(text)
        month = _month(date["month"], language) if date else None
        if date and month:
            return _iso(date["year"], month, date["day"], date["rest"])
    return text


def _iso(year: str, month: int, day: str, rest: str) -> str:
    century = "" if len(year) == 4 else "20" if year < "70" else "19"
    return f"{century}{year}-{month:02}-{day:0>2} {_BEFORE_TIME.sub('', rest)}"


def _month(name: str, language: str) -> int | None:
    name = name.casefold()
    return _months("en").get(name) or _months(language).get(name) or _months_anywhere().get(name)


@lru_cache(maxsize=256)
def _months(language: str) -> dict[str, int]:
    try:
        months = Locale.parse(re.split(r"[^a-z]", language.lower())[0]).months
    except (ValueError, UnknownLocaleError):
        return {}
    names = {
        name.casefold().rstrip("."): number
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in months[context][width].items()
    }
    return _unambiguous([(name[:size], number) for name, number in names.items() for size in (3, 4)]) | names


@cache
def _months_anywhere() -> dict[str, int]:
    return _unambiguous([pair for language in _COMMON_LANGUAGES.split() for pair in _months(language).items()])


def _unambiguous(pairs: list[tuple[str, int]]) -> dict[str, int]:
    meanings = defaultdict(set)
    for name, number in pairs:
        meanings[name].add(number)
    return {name: numbers.pop() for name, numbers in meanings.items() if len(numbers) == 1}
