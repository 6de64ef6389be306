"""Rules 3 and 8: what is kept under an id or a link's key, apart from the item itself.

An address holds readings for items that have not arrived yet, or the marker of an item that is gone.
A link's address also lists the live items that have it, and keeps its readings while they live, since
another item may yet arrive with the same link.
"""

from collections.abc import Iterator
from heapq import nlargest

from msgspec import Struct

from newspop_stream.rules.counting.counts import DECIMALS, MAX_SPELLINGS, AnyReading, check_room
from newspop_stream.times import DAY, SECOND

TOMBSTONE_LIFE = 30 * DAY
MAX_HELD_PER_PLATFORM = 1000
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
    """Those that its feedback goes to."""
    crowded_out: list[str] = []
    """The others that have this link."""
    held: dict[str, list[WaitingReading]] = {}
    """By platform."""
    room: int = MAX_HELD_PER_PLATFORM
    """How many readings of a platform are held before they are thinned. Many spellings need more."""
    closed: bool = False
    """Whether it has a marker. Under a link, that is for the canonical URL of this name alone."""
    was_too_old: bool = False
    """The marker is for an item that was never ranked."""
    due: int | None = None
    """When the readings run out, or else the marker."""
    marker_due: int | None = None
    """When the marker runs out, while there are readings too."""


def mark(address: TargetRecord, now: int, was_too_old: bool) -> None:
    """Leave a marker, or renew it."""
    address.closed = True
    address.was_too_old = was_too_old
    if address.held:
        address.marker_due = now + TOMBSTONE_LIFE
    else:
        address.due = now + TOMBSTONE_LIFE


def without_readings(address: TargetRecord) -> TargetRecord:
    rest = TargetRecord(address.items, address.crowded_out)
    if address.closed:
        rest.closed = True
        rest.was_too_old = address.was_too_old
        rest.due = address.marker_due or address.due
    return rest


def hold(address: TargetRecord, platform: str, reading: AnyReading, now: int, window: int) -> int:
    """Keep a reading. Returns the change in the number of entries that wait for an item."""
    if platform not in address.held:
        check_room(address.held)
    unclaimed = int(not address.items)
    entry = WaitingReading(
        now, reading.observed, reading.value, reading.is_total, reading.position, unclaimed, reading.spelling
    )
    held = add_held(address, platform, entry, window)
    if len(held) <= address.room:
        return unclaimed
    before = waiting(address) - unclaimed
    held = address.held[platform] = _thinned(held)
    if any(entry.spelling for entry in held):
        address.room = max(address.room, 2 * len(held))
    return waiting(address) - before


def add_held(address: TargetRecord, platform: str, entry: WaitingReading, window: int) -> list[WaitingReading]:
    if address.closed and not address.held:
        address.marker_due = address.due
        address.due = None
    address.due = max(address.due or 0, entry.arrival + window)
    held = address.held.setdefault(platform, [])
    held.append(entry)
    return held


def _thinned(held: list[WaitingReading]) -> list[WaitingReading]:
    """Merge readings that are close in time, until half the room is free.

    Increments add up. Of each counter's totals the latest stands, and so does its peak. So a count stays exact
    unless the item's horizon falls between two merged readings.
    """
    totals = sorted((entry for entry in held if entry.is_total), key=lambda entry: (entry.value, entry.observed))
    peaks = {entry.spelling: entry for entry in totals}
    # One more than an item keeps, so that the item can tell that some are missing.
    spellings = set(nlargest(MAX_SPELLINGS + 1, filter(None, peaks), key=lambda name: (peaks[name].value, name)))
    kept = [entry for entry in held if not entry.spelling or entry.spelling in spellings]
    kept[0].unclaimed += sum(entry.unclaimed for entry in held) - sum(entry.unclaimed for entry in kept)

    def slot(entry: WaitingReading, span: int) -> tuple[bool, int, int | None]:
        return entry.is_total, entry.spelling, None if entry is peaks.get(entry.spelling) else entry.observed // span

    span = SECOND
    most_slots = max(MAX_HELD_PER_PLATFORM // 2, 2 * len(spellings) + 3)
    while span < _LONGEST_SPAN and len({slot(entry, span) for entry in kept}) > most_slots:
        span *= 2
    merged: dict[tuple[bool, int, int | None], WaitingReading] = {}
    for entry in sorted(kept, key=lambda entry: (entry.value > 0, entry.observed, entry.value)):
        if earlier := merged.get(slot(entry, span)):
            entry.arrival = max(entry.arrival, earlier.arrival)
            entry.unclaimed += earlier.unclaimed
            if not entry.is_total:
                entry.value = round(entry.value + earlier.value, DECIMALS)
        merged[slot(entry, span)] = entry
    return sorted(merged.values(), key=lambda entry: entry.observed)


def entries(address: TargetRecord) -> Iterator[tuple[str, WaitingReading]]:
    return ((platform, entry) for platform, held in address.held.items() for entry in held)


def waiting(address: TargetRecord) -> int:
    return sum(entry.unclaimed > 0 for _, entry in entries(address))


def unclaimed(address: TargetRecord) -> int:
    return sum(entry.unclaimed for _, entry in entries(address))


def is_empty(address: TargetRecord) -> bool:
    return not (address.items or address.crowded_out or address.held or address.closed)
