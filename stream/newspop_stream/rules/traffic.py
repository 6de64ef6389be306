"""Rule 2: where each platform's feedback goes, and how much of it there is, day by day."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from newspop_stream.times import DAY

BY_ID = "id"
"""Stands for a site, in feedback that names its item by id. Such a platform can reach any item."""
_VOLUME = "*"
_LEAST_REAL_SHARE = 0.05
# A platform that has only just begun would look small beside a whole week of the others.
_RECENT_DAYS = 2

DailyCounters = Mapping[tuple[int, str], float]
"""By the day since the epoch, and the counter's name."""


def counter_names(platforms: Iterable[str], sites: Collection[str]) -> list[str]:
    """All that `Traffic` may ask about these."""
    return [f"{site} {platform}" for platform in platforms for site in (_VOLUME, BY_ID, *sites)]


class Traffic:
    """What a conflict has decided twice is counted twice, which a share can bear."""

    def __init__(self, weights: Mapping[str, float], days_kept: int) -> None:
        self.stored: DailyCounters = {}
        self.added: dict[tuple[int, str], float] = defaultdict(float)
        self._weights = weights
        self._days_kept = days_kept

    def note_reach(self, platform: str, site: str, at: int) -> None:
        self.added[at // DAY, f"{site} {platform}"] = 1

    def note_gain(self, platform: str, gain: float, at: int) -> None:
        self.added[at // DAY, f"{_VOLUME} {platform}"] += gain

    def reaches(self, platform: str, sites: Iterable[str], now: int) -> bool:
        """Whether it has lately sent increments by id, or for a link on one of these sites."""
        return any(self._sum(f"{site} {platform}", self._days_kept, now) for site in (BY_ID, *sites))

    def is_minor(self, platform: str, among: Collection[str], now: int) -> bool:
        """Whether it carries too little of these platforms' counts for its silences to matter."""
        return len(among) > 1 and all(
            self._volume(platform, days, now) < _LEAST_REAL_SHARE * sum(self._volume(p, days, now) for p in among)
            for days in (_RECENT_DAYS, self._days_kept)
        )

    def oldest_day(self, now: int) -> int:
        return now // DAY - self._days_kept

    def _volume(self, platform: str, days: int, now: int) -> float:
        return self._weights.get(platform, 1.0) * max(self._sum(f"{_VOLUME} {platform}", days, now), 0)

    def _sum(self, name: str, days: int, now: int) -> float:
        """Over today and so many days before."""
        counters = [(day, name) for day in range(now // DAY - days, now // DAY + 1)]
        return sum(self.stored.get(counter, 0) + self.added.get(counter, 0) for counter in counters)
