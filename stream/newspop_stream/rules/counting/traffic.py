"""Rule 2: where each platform's feedback goes, and how much of it there is, day by day."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from math import inf

from newspop_stream.events import Reading
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.times import DAY

BY_ID = "id"
"""Stands for a site, in feedback that names its item by id. A platform that works so can reach any item."""
_ANYWHERE = "*"
_LEAST_REAL_SHARE = 0.05
# A platform that has only just begun would look small beside a whole week of the others.
_RECENT_DAYS = 2

DailyCounters = Mapping[tuple[int, str], float]
"""By the day since the epoch, and the counter's name."""


def counter_names(platforms: Iterable[str], sites: Collection[str]) -> list[str]:
    """The counters that `Traffic` may read for these platforms and sites."""
    scopes = (_ANYWHERE, BY_ID, *(f"{kind}:{site}" for site in sites for kind in ("heard", "watched")))
    return [f"{scope} {platform}" for platform in platforms for scope in scopes]


class Traffic:
    """The stored daily counters, and what a batch adds to them.

    A reading that is decided again after a conflict is counted twice. That is harmless: only rough shares are used.
    """

    def __init__(self, weights: Mapping[str, float], days_kept: int) -> None:
        self.stored: DailyCounters = {}
        self.gains: dict[tuple[int, str], float] = defaultdict(float)
        self.earliest: dict[tuple[int, str], int] = {}
        """When the first of a day's increments for a site was observed, and the first of its zeros."""
        self._weights = weights
        self._days_kept = days_kept

    def note_gain(self, platform: str, gain: float, at: int) -> None:
        self.gains[at // DAY, f"{_ANYWHERE} {platform}"] += gain

    def note_increment(self, reading: Reading, site: str | None) -> None:
        day = reading.arrival // DAY
        self.note_gain(reading.platform, reading.value, reading.arrival)
        if site == BY_ID:
            self.gains[day, f"{BY_ID} {reading.platform}"] += abs(reading.value)
        elif site:
            self._note_time((day, f"heard:{site} {reading.platform}"), reading.observed)
            if not reading.value:
                self._note_time((day, f"watched:{site} {reading.platform}"), reading.observed)

    def _note_time(self, counter: tuple[int, str], time: int) -> None:
        if time < self.earliest.get(counter, inf):
            self.earliest[counter] = time

    def reached_since(self, platform: str, sites: Iterable[str], now: int) -> float:
        """Since when the platform could reach an item on these sites: `-inf` if it works by id, and `inf` if never."""
        by_id = self._sum(f"{BY_ID} {platform}", self._days_kept, now)
        if by_id > max(_LEAST_REAL_SHARE * self._sum(f"{_ANYWHERE} {platform}", self._days_kept, now), 0):
            return -inf
        return self._first("heard", platform, sites, now)

    def began_watching(self, platform: str, sites: Collection[str], now: int) -> float:
        """When the platform said that it follows these sites, if that is the first we heard of them. Else `-inf`."""
        watched = self._first("watched", platform, sites, now)
        return watched if watched < self.reached_since(platform, sites, now) + CLOCK_SKEW else -inf

    def is_minor(self, platform: str, among: Collection[str], now: int) -> bool:
        """Whether it carries too little of these platforms' counts for its silences to matter."""
        return len(among) > 1 and all(
            self._volume(platform, days, now) < _LEAST_REAL_SHARE * sum(self._volume(p, days, now) for p in among)
            for days in (_RECENT_DAYS, self._days_kept)
        )

    def oldest_day(self, now: int) -> int:
        return now // DAY - self._days_kept

    def _volume(self, platform: str, days: int, now: int) -> float:
        return self._weights.get(platform, 1.0) * max(self._sum(f"{_ANYWHERE} {platform}", days, now), 0)

    def _sum(self, name: str, days: int, now: int) -> float:
        counters = [(day, name) for day in _last_days(days, now)]
        return sum(self.stored.get(counter, 0) + self.gains.get(counter, 0) for counter in counters)

    def _first(self, kind: str, platform: str, sites: Iterable[str], now: int) -> float:
        counters = [(day, f"{kind}:{site} {platform}") for site in sites for day in _last_days(self._days_kept, now)]
        return min((times.get(c, inf) for times in (self.stored, self.earliest) for c in counters), default=inf)


def _last_days(days: int, now: int) -> range:
    """Today, and so many before."""
    return range(now // DAY - days, now // DAY + 1)
