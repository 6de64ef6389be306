"""Rule 1: from readings to a count.

A tally is made of maximums and sums, so it ends the same in whatever order the readings come.
"""

from collections.abc import Mapping
from math import fsum
from typing import Protocol

from msgspec import field

from newspop_models.data.ages import Trail
from newspop_stream.errors import BadEvent
from newspop_stream.events import MAX_PLATFORMS
from newspop_stream.rules.counting.totals import RunningTotal, add_total, count_of, peak_of

# Sums of binary fractions depend on their order in the last digits; rounding each step removes that.
DECIMALS = 6
MAX_SPELLINGS = 1000


class AnyReading(Protocol):
    """A `Reading` that has just arrived, or a `WaitingReading`."""

    @property
    def arrival(self) -> int: ...
    @property
    def observed(self) -> int: ...
    @property
    def value(self) -> float: ...
    @property
    def is_total(self) -> bool: ...
    @property
    def position(self) -> float | None: ...
    @property
    def spelling(self) -> int: ...


class Tally(RunningTotal, omit_defaults=True, gc=False):
    """What one platform has said about one item. The inherited fields are for the totals that come by id."""

    totals: int = 0
    """How many totals were accepted."""
    spellings: dict[int, RunningTotal] = field(default_factory=dict)
    """A counter for each spelling of the item's links."""
    spellings_sum: float = 0
    has_overflowed: bool = False
    """There were too many spellings to keep."""
    gained: float | None = None
    """The sum of the increments."""
    trail: Trail = field(default_factory=list)
    """Its share of the item's trail, kept only where there are several platforms."""


def add_reading(tallies: dict[str, Tally], platform: str, reading: AnyReading, horizon: int, grace: int) -> bool:
    """Take a reading into an item's tallies, and say whether the rule accepts it. `horizon` is a time."""
    if reading.observed > (horizon + grace if reading.is_total else horizon):
        return False
    tally = tallies.get(platform)
    if tally is None:
        check_room(tallies)
        tally = tallies[platform] = Tally()
    if not reading.is_total:
        tally.gained = round((tally.gained or 0.0) + reading.value, DECIMALS)
        return True
    tally.totals += 1
    spelling = reading.spelling
    if spelling:
        _add_spelled_total(tally, spelling, reading, horizon)
    else:
        add_total(tally, reading.value, reading.observed, horizon)
    return True


def _add_spelled_total(tally: Tally, spelling: int, reading: AnyReading, horizon: int) -> None:
    counters = tally.spellings
    counter = counters.setdefault(spelling, RunningTotal())
    before = count_of(counter)
    add_total(counter, round(reading.value, DECIMALS), reading.observed, horizon)
    if len(counters) > MAX_SPELLINGS:
        _, smallest = min(zip(map(peak_of, counters.values()), counters, strict=True))
        del counters[smallest]
        tally.has_overflowed = True
    if tally.has_overflowed:
        # A counter that was dropped may come back, and only its peak is then sure to be right.
        tally.spellings_sum = fsum(map(peak_of, counters.values()))
    else:
        tally.spellings_sum = round(tally.spellings_sum - before + count_of(counter), DECIMALS)


def check_room(platforms: Mapping[str, object]) -> None:
    if len(platforms) >= MAX_PLATFORMS:
        raise BadEvent(f"platform: an item has at most {MAX_PLATFORMS} platforms")


def share_of(tally: Tally | None, weight: float) -> float:
    """What one platform adds to the item's count."""
    if tally is None:
        return 0
    if not tally.totals:
        return weight * max(tally.gained or 0.0, 0.0)
    # A total by id is for the whole item, so it is not added to those of its links.
    by_id = count_of(tally)
    by_link = tally.spellings_sum
    return weight * (by_link if by_link > by_id else by_id)


def counters_of(tally: Tally) -> list[RunningTotal]:
    return [*tally.spellings.values()] if tally.total is None else [tally, *tally.spellings.values()]


def is_lower_bound(tally: Tally) -> bool:
    return tally.has_overflowed or any(counter.has_collapsed for counter in counters_of(tally))


def share_shown_by(tally: Tally, total: float, share_then: float) -> float:
    """The platform's share when this total arrived, or 0 if one total cannot tell. `share_then` is without it."""
    spellings = len(tally.spellings)
    if spellings > 1 or is_lower_bound(tally):
        return 0
    if spellings and tally.total is not None:
        # Of the totals by id and by link, the larger counts.
        return max(total, share_then)
    return total


def total_count(tallies: Mapping[str, Tally], weights: Mapping[str, float]) -> float | None:
    """The weighted sum over platforms, or None if none that has a weight has said anything."""
    parts = []
    for platform, tally in tallies.items():
        weight = weights.get(platform, 1.0)
        if weight:
            parts.append(share_of(tally, weight))
    if not parts:
        return None
    count = round(fsum(parts), DECIMALS)
    return int(count) if count.is_integer() else count
