"""Rules 3 and 8: what is kept under a target, which is the id or the link key that a reading names.

A target's record has the readings for items that have not arrived yet, or the tombstone of an item that is gone.
A link's record also lists the live items that have it, and keeps its readings while they live, since
another item may yet arrive with the same link.
"""

from collections.abc import Iterator
from heapq import nlargest

from msgspec import Struct, field

from newspop_stream.rules.counting.counts import DECIMALS, MAX_SPELLINGS, AnyReading, check_room
from newspop_stream.times import DAY, SECOND

TOMBSTONE_LIFE = 30 * DAY
MAX_WAITING_PER_PLATFORM = 1000
MAX_ITEMS_PER_LINK = 20
_LONGEST_SPAN = 10_000 * DAY


class WaitingReading(Struct, array_like=True, omit_defaults=True, gc=False):
    """A reading, or several that were merged to save room."""

    arrival: int
    observed: int
    value: float
    is_total: bool
    position: float | None
    unclaimed: int
    """How many of its readings no item has received."""
    spelling: int = 0


class TargetRecord(Struct, omit_defaults=True, gc=False):
    items: list[str] = []
    """The ids of the items that its feedback goes to."""
    crowded_out: list[str] = []
    """The other items that have this link, beyond `MAX_ITEMS_PER_LINK`."""
    readings: dict[str, list[WaitingReading]] = field(default_factory=dict, name="held")
    """By platform."""
    room: int = MAX_WAITING_PER_PLATFORM
    """How many readings of a platform are kept before they are thinned. Many spellings need more."""
    has_tombstone: bool = field(default=False, name="closed")
    """Under a link, it is only for the canonical URL that equals this key, not for others that share the key."""
    was_too_old: bool = False
    """The tombstone is for an item that was never ranked."""
    due: int | None = None
    """When the readings run out, or else the tombstone."""
    tombstone_due: int | None = field(default=None, name="marker_due")
    """When the tombstone runs out, while there are readings too."""


def set_tombstone(record: TargetRecord, now: int, was_too_old: bool) -> None:
    """Leave a tombstone, or renew it."""
    record.has_tombstone = True
    record.was_too_old = was_too_old
    if record.readings:
        record.tombstone_due = now + TOMBSTONE_LIFE
    else:
        record.due = now + TOMBSTONE_LIFE


def without_readings(record: TargetRecord) -> TargetRecord:
    rest = TargetRecord(record.items, record.crowded_out)
    if record.has_tombstone:
        rest.has_tombstone = True
        rest.was_too_old = record.was_too_old
        rest.due = record.tombstone_due or record.due
    return rest


def keep_reading(record: TargetRecord, platform: str, reading: AnyReading, now: int, window: int) -> int:
    """Keep a reading. Returns the change in the number of entries that wait for an item."""
    if platform not in record.readings:
        check_room(record.readings)
    unclaimed = int(not record.items)
    entry = WaitingReading(
        arrival=now,
        observed=reading.observed,
        value=reading.value,
        is_total=reading.is_total,
        position=reading.position,
        unclaimed=unclaimed,
        spelling=reading.spelling,
    )
    readings = append_reading(record, platform, entry, window)
    if len(readings) <= record.room:
        return unclaimed
    before = count_waiting(record) - unclaimed
    readings = record.readings[platform] = _thinned(readings)
    if any(entry.spelling for entry in readings):
        record.room = max(record.room, 2 * len(readings))
    return count_waiting(record) - before


def append_reading(record: TargetRecord, platform: str, entry: WaitingReading, window: int) -> list[WaitingReading]:
    if record.has_tombstone and not record.readings:
        record.tombstone_due = record.due
        record.due = None
    record.due = max(record.due or 0, entry.arrival + window)
    readings = record.readings.setdefault(platform, [])
    readings.append(entry)
    return readings


def _thinned(readings: list[WaitingReading]) -> list[WaitingReading]:
    """Merge readings that are close in time, until half the room is free.

    Increments add up. Of each counter's totals the latest stands, and so does its peak. So a count stays exact
    unless the item's horizon falls between two merged readings.
    """
    totals = sorted((entry for entry in readings if entry.is_total), key=lambda entry: (entry.value, entry.observed))
    peaks = {entry.spelling: entry for entry in totals}
    # One more than an item keeps, so that the item can tell that some are missing.
    spellings = set(nlargest(MAX_SPELLINGS + 1, filter(None, peaks), key=lambda name: (peaks[name].value, name)))
    kept = [entry for entry in readings if not entry.spelling or entry.spelling in spellings]
    # Those that were dropped still count as orphans if no item comes.
    kept[0].unclaimed += sum(entry.unclaimed for entry in readings) - sum(entry.unclaimed for entry in kept)

    def slot(entry: WaitingReading, span: int) -> tuple[bool, int, int | None]:
        """Entries with the same slot are merged. A peak has one of its own."""
        is_peak = entry is peaks.get(entry.spelling)
        return entry.is_total, entry.spelling, None if is_peak else entry.observed // span

    span = SECOND
    most_slots = max(MAX_WAITING_PER_PLATFORM // 2, 2 * len(spellings) + 3)
    while span < _LONGEST_SPAN and len({slot(entry, span) for entry in kept}) > most_slots:
        span *= 2
    merged: dict[tuple[bool, int, int | None], WaitingReading] = {}
    for entry in sorted(kept, key=lambda entry: (entry.value > 0, entry.observed, entry.value)):
        earlier = merged.get(slot(entry, span))
        if earlier:
            entry.arrival = max(entry.arrival, earlier.arrival)
            entry.unclaimed += earlier.unclaimed
            if not entry.is_total:
                entry.value = round(entry.value + earlier.value, DECIMALS)
        merged[slot(entry, span)] = entry
    return sorted(merged.values(), key=lambda entry: entry.observed)


def all_readings(record: TargetRecord) -> Iterator[tuple[str, WaitingReading]]:
    return ((platform, entry) for platform, readings in record.readings.items() for entry in readings)


def count_waiting(record: TargetRecord) -> int:
    """How many entries wait for an item. Merged readings count as one."""
    return sum(entry.unclaimed > 0 for _, entry in all_readings(record))


def count_unclaimed(record: TargetRecord) -> int:
    """How many readings no item has received. Merged readings each count."""
    return sum(entry.unclaimed for _, entry in all_readings(record))


def is_empty(record: TargetRecord) -> bool:
    return not (record.items or record.crowded_out or record.readings or record.has_tombstone)
