"""Rule 2: what it means when a platform says nothing.

Nobody tells us that a platform is down, so we infer it. For each platform we keep the hours in which it
had a reading for any item. A silence is an outage when it is far longer than the silences that this
platform has every day, so a small site's quiet nights and a daily batch job are not outages.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import NamedTuple

from newspop_stream.events import MAX_PLATFORMS
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.rules.counts import Tally
from newspop_stream.rules.settings import Rules
from newspop_stream.times import DAY, HOUR

LONGEST_LULL_HOURS = 3
HOURS_THAT_SHOW_A_RHYTHM = 3
_MEMORY_BEYOND_WINDOW = 4 * DAY

Heard = tuple[str, bool, int]
"""A platform, whether it sent totals or increments, and an hour since the epoch in which it did."""


class _Record(NamedTuple):
    hours: list[int]
    outages: list[tuple[int, int]]


def oldest_hour_kept(now: int, rules: Rules) -> int:
    return (now - rules.window - _MEMORY_BEYOND_WINDOW) // HOUR


class Activity:
    """When each platform was heard, and since when we have listened."""

    def __init__(self, heard: Iterable[Heard], since: int, rules: Rules) -> None:
        self.since = since
        self.newly_heard: set[Heard] = set()
        self._rules = rules
        self._hours: dict[tuple[str, bool], set[int]] = defaultdict(set)
        self._records: dict[tuple[str, bool, int], _Record] = {}
        for platform, is_total, hour in heard:
            self._hours[platform, is_total].add(hour)

    def hear(self, platform: str, is_total: bool, observed: int) -> None:
        hours = self._hours.get((platform, is_total))
        if hours is None:
            if len(self._hours) >= 2 * MAX_PLATFORMS:
                return
            hours = self._hours[platform, is_total]
        if (hour := observed // HOUR) not in hours:
            hours.add(hour)
            self.newly_heard.add((platform, is_total, hour))
            self._records.clear()

    def silence_means_zero(self, published: int, now: int) -> bool:
        """Whether some platform of increments was live from publication to the horizon."""
        return any(
            record.hours and self._listened_from(record, published) and not self._outages_of_item(record, published)
            for _, record in self._records_of_increments(now)
        )

    def cut_short(self, tallies: Mapping[str, Tally], published: int, now: int) -> bool:
        """Whether the item's count is partial."""
        for platform, tally in tallies.items():
            if not self._rules.weights.get(platform, 1.0):
                continue
            if tally.total is None:
                if not self._listened_from(self._record(platform, False, now), published):
                    return True
            elif self._total_cut_short(platform, tally, published, now):
                return True
        first_hour, last_hour = published // HOUR, (published + self._rules.horizon) // HOUR
        return any(
            len(record.hours) >= HOURS_THAT_SHOW_A_RHYTHM
            and self._outages_of_item(record, published)
            and (platform not in tallies or tallies[platform].total is None)
            and any(first_hour <= hour <= last_hour for hour in record.hours)
            for platform, record in self._records_of_increments(now)
        )

    def _total_cut_short(self, platform: str, tally: Tally, published: int, now: int) -> bool:
        """An outage began when the item's next reading was due, and no reading followed."""
        record = self._record(platform, True, now)
        if len(record.hours) < HOURS_THAT_SHOW_A_RHYTHM:
            return False
        pace = (tally.observed - published) // tally.totals
        overdue = tally.observed + max(HOUR, 2 * pace)
        return any(tally.observed < start <= overdue for start, _ in self._outages_of_item(record, published))

    def _listened_from(self, record: _Record, published: int) -> bool:
        """We were reading by then, or the platform has since sent increments from an earlier hour."""
        return self.since <= published + CLOCK_SKEW or any(hour < published // HOUR for hour in record.hours[:1])

    def _outages_of_item(self, record: _Record, published: int) -> list[tuple[int, int]]:
        horizon = published + self._rules.horizon
        return [(start, end) for start, end in record.outages if min(end, horizon) - max(start, published) > HOUR]

    def _records_of_increments(self, now: int) -> list[tuple[str, _Record]]:
        return [
            (platform, self._record(platform, False, now))
            for platform, is_total in self._hours
            if not is_total and self._rules.weights.get(platform, 1.0)
        ]

    def _record(self, platform: str, is_total: bool, now: int) -> _Record:
        last = now // HOUR
        if (record := self._records.get((platform, is_total, last))) is None:
            oldest = oldest_hour_kept(last * HOUR, self._rules) + 1
            hours = sorted(hour for hour in self._hours.get((platform, is_total), ()) if oldest <= hour <= last)
            first = min([max(self.since // HOUR, oldest), *hours[:1]])
            record = self._records[platform, is_total, last] = _Record(hours, _outages(hours, first, last))
        return record


def _outages(hours: list[int], first: int, last: int) -> list[tuple[int, int]]:
    gaps = [(before, after) for before, after in pairwise([first, *hours, last]) if after > before]
    lengths = sorted((after - before for before, after in gaps), reverse=True)
    # A silence is usual if one as long comes at least every other day.
    rank = max(1, (last - first) // 48)
    usual = lengths[rank] if rank < len(lengths) else 0
    longest_lull = max(LONGEST_LULL_HOURS, 2 * usual)
    return [((before + 1) * HOUR, after * HOUR) for before, after in gaps if after - before > longest_lull]
