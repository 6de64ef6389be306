"""Rule 2: what it means when a platform says nothing.

Nobody tells us that a platform is down, so we infer it. For each platform we keep the hours in which it
had a reading for any item. A silence is an outage when it is far longer than the silences that this
platform has every day, so a small site's quiet nights and a daily batch job are not outages. Only the
platforms that could reach an item say anything about it, and a minor one among them has no outages.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from itertools import pairwise
from math import inf
from typing import NamedTuple

from newspop_stream.events import MAX_PLATFORMS, Reading
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.rules.counting.counts import Tally, counters_of
from newspop_stream.rules.counting.traffic import Traffic
from newspop_stream.rules.settings import Rules
from newspop_stream.times import DAY, HOUR

LONGEST_LULL_HOURS = 3
HOURS_THAT_SHOW_A_RHYTHM = 3
_MEMORY_BEYOND_WINDOW = 4 * DAY
# The hours in which feedback was lost are kept like those of a platform, under a name that none can have.
_LOST = ("", False)

Heard = tuple[str, bool, int]
"""A platform, whether it sent totals or increments, and an hour since the epoch in which it did."""


class _History(NamedTuple):
    """The hours in which one platform was heard, in order, and the start and end time of each of its outages."""

    hours: list[int]
    outages: list[tuple[int, int]]


def oldest_hour_kept(now: int, rules: Rules) -> int:
    return (now - rules.window - _MEMORY_BEYOND_WINDOW) // HOUR


class Activity:
    """When each platform was heard, and since when we have listened."""

    def __init__(self, heard: Iterable[Heard], since: int, rules: Rules) -> None:
        self.since = since
        self.newly_heard: set[Heard] = set()
        self.traffic = Traffic(rules.weights, (rules.window + _MEMORY_BEYOND_WINDOW) // DAY)
        self._rules = rules
        self._hours: dict[tuple[str, bool], set[int]] = defaultdict(set)
        self._histories: dict[tuple[str, bool, int], _History] = {}
        for platform, is_total, hour in heard:
            self._hours[platform, is_total].add(hour)
        self._lost_hours = self._hours.pop(_LOST, set())

    @property
    def platforms(self) -> set[tuple[str, bool]]:
        """Pairs of a platform and whether it sends totals. One that sends both kinds is there twice."""
        return set(self._hours)

    def hear(self, reading: Reading, site: str | None) -> None:
        """Note that the reading's platform was live. `site` is that of the reading's link, or `BY_ID`."""
        platform = reading.platform
        hours = self._hours.get((platform, reading.is_total))
        if hours is None:
            if len(self._hours) >= 2 * MAX_PLATFORMS:
                return
            hours = self._hours[platform, reading.is_total]
        hour = reading.observed // HOUR
        if hour not in hours:
            hours.add(hour)
            self.newly_heard.add((platform, reading.is_total, hour))
            self._histories.clear()
        if not reading.is_total:
            self.traffic.note_increment(reading, site)

    def note_loss(self, start: int, end: int) -> None:
        """Some of the feedback that arrived in this span will never be read."""
        hours = range(max(start // HOUR, oldest_hour_kept(end, self._rules)), end // HOUR + 1)
        self._lost_hours.update(hours)
        self.newly_heard.update((*_LOST, hour) for hour in hours)

    def _has_loss(self, published: int) -> bool:
        horizon = published + self._rules.horizon
        return any(published // HOUR <= hour <= horizon // HOUR for hour in self._lost_hours)

    def silence_means_zero(self, sites: Collection[str], published: int, now: int) -> bool:
        """Whether some platform of increments could reach the item, and was live from publication to the horizon."""
        if self._has_loss(published):
            return False
        platforms = self._platforms_of_increments()
        for platform in platforms:
            history = self._history(platform, False, now)
            if (
                history.hours
                and self._listened_from(history, published)
                and not self._outages_of_item(history, published)
                and self.traffic.reached_since(platform, sites, now) <= published + LONGEST_LULL_HOURS * HOUR
                and not self.traffic.is_minor(platform, platforms, now)
            ):
                return True
        return False

    def cut_short(self, tallies: Mapping[str, Tally], sites: Collection[str], published: int, now: int) -> bool:
        """Whether feedback for the item was missed. `tallies` are those that have a weight."""
        for platform, tally in tallies.items():
            if not tally.totals and not self._listened_from(self._history(platform, False, now), published):
                return True
        histories = {
            platform: self._history(platform, False, now)
            for platform in self._platforms_of_increments()
            if platform in tallies or self.traffic.reached_since(platform, sites, now) < inf
        }
        if self._has_loss(published) and not all(tally.totals for tally in tallies.values()):
            return True
        horizon = published + self._rules.horizon
        interrupted = []
        for platform in {*tallies, *histories}:
            if platform in tallies and tallies[platform].totals:
                is_cut_short = self._total_cut_short(platform, tallies[platform], published, now)
            else:
                is_cut_short = platform in histories and (
                    self._increments_cut_short(histories[platform], published)
                    or published + HOUR < self.traffic.began_watching(platform, sites, now) < horizon
                )
            if is_cut_short:
                interrupted.append(platform)
        return not all(self.traffic.is_minor(platform, {*tallies, *histories}, now) for platform in interrupted)

    def _increments_cut_short(self, history: _History, published: int) -> bool:
        first_hour = published // HOUR
        last_hour = (published + self._rules.horizon) // HOUR
        return (
            len(history.hours) >= HOURS_THAT_SHOW_A_RHYTHM
            and bool(self._outages_of_item(history, published))
            and any(first_hour <= hour <= last_hour for hour in history.hours)
        )

    def _total_cut_short(self, platform: str, tally: Tally, published: int, now: int) -> bool:
        """Whether an outage began when the item's next reading was due, and no reading followed."""
        history = self._history(platform, True, now)
        outages = self._outages_of_item(history, published)
        if not outages or len(history.hours) < HOURS_THAT_SHOW_A_RHYTHM:
            return False
        counters = counters_of(tally)
        observed = max(counter.observed for counter in counters)
        pace = (observed - published) * len(counters) // tally.totals
        overdue = observed + max(HOUR, 2 * pace)
        return any(observed < start <= overdue for start, _ in outages)

    def _listened_from(self, history: _History, published: int) -> bool:
        """Whether we were reading by then, or the platform has since sent increments from an earlier hour."""
        return self.since <= published + CLOCK_SKEW or any(hour < published // HOUR for hour in history.hours[:1])

    def _outages_of_item(self, history: _History, published: int) -> list[tuple[int, int]]:
        horizon = published + self._rules.horizon
        return [(start, end) for start, end in history.outages if min(end, horizon) - max(start, published) > HOUR]

    def _platforms_of_increments(self) -> list[str]:
        return [platform for platform, is_total in self._hours if not is_total and self._rules.weights.get(platform, 1)]

    def _history(self, platform: str, is_total: bool, now: int) -> _History:
        last = now // HOUR
        history = self._histories.get((platform, is_total, last))
        if history is None:
            oldest = oldest_hour_kept(last * HOUR, self._rules) + 1
            hours = sorted(hour for hour in self._hours.get((platform, is_total), ()) if oldest <= hour <= last)
            first = min([max(self.since // HOUR, oldest), *hours[:1]])
            history = self._histories[platform, is_total, last] = _History(hours, _outages(hours, first, last))
        return history


def _outages(hours: list[int], first: int, last: int) -> list[tuple[int, int]]:
    gaps = [(before, after) for before, after in pairwise([first, *hours, last]) if after > before]
    lengths = sorted((after - before for before, after in gaps), reverse=True)
    # A silence is usual if one as long comes at least every other day.
    rank = max(1, (last - first) // 48)
    usual = lengths[rank] if rank < len(lengths) else 0
    longest_lull = max(LONGEST_LULL_HOURS, 2 * usual)
    return [((before + 1) * HOUR, after * HOUR) for before, after in gaps if after - before > longest_lull]
