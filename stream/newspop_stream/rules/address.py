"""Rules 3 and 8: what is kept under an id or a URL, apart from the item itself.

An address holds readings for items that have not arrived yet, or the marker of an item that is gone.
A URL's address also lists the live items that have it, and keeps its readings while they live, since
another item may yet arrive with the same URL.
"""

from collections.abc import Iterator

from msgspec import Struct

from newspop_stream.events import Reading
from newspop_stream.rules.counts import DECIMALS, check_room
from newspop_stream.times import DAY, SECOND

MARKER_LIFE = 30 * DAY
MAX_HELD_PER_PLATFORM = 1000


class Held(Struct, array_like=True, gc=False):
    """A reading, or several that were merged to save room."""

    arrival: int
    observed: int
    value: float
    is_total: bool
    position: float | None
    unclaimed: int
    """How many of its readings no item has received."""


class Address(Struct, omit_defaults=True, gc=False):
    items: list[str] = []
    held: dict[str, list[Held]] = {}
    """By platform."""
    closed: bool = False
    due: int | None = None
    """When the readings, or the marker, run out."""


def hold(address: Address, reading: Reading, now: int, window: int) -> int:
    """Keep a reading. Returns the change in the number of entries that wait for an item."""
    held = address.held.get(reading.platform)
    if held is None:
        check_room(address.held)
        held = address.held[reading.platform] = []
    unclaimed = int(not address.items)
    held.append(Held(now, reading.observed, reading.value, reading.is_total, reading.position, unclaimed))
    address.due = max(address.due or 0, now + window)
    if len(held) <= MAX_HELD_PER_PLATFORM:
        return unclaimed
    before = waiting(address) - unclaimed
    address.held[reading.platform] = _thinned(held)
    return waiting(address) - before


def _thinned(held: list[Held]) -> list[Held]:
    """Merge readings that are close in time, until half the room is free.

    Increments add up and the latest total stands, so a count stays exact unless the item's horizon
    falls between two merged readings.
    """
    span = SECOND
    while len({(entry.is_total, entry.observed // span) for entry in held}) > MAX_HELD_PER_PLATFORM // 2:
        span *= 2
    merged: dict[tuple[bool, int], Held] = {}
    for entry in sorted(held, key=lambda entry: (entry.value > 0, entry.observed, entry.value)):
        slot = (entry.is_total, entry.observed // span)
        if earlier := merged.get(slot):
            entry.arrival = max(entry.arrival, earlier.arrival)
            entry.unclaimed += earlier.unclaimed
            if not entry.is_total:
                entry.value = round(entry.value + earlier.value, DECIMALS)
        merged[slot] = entry
    return sorted(merged.values(), key=lambda entry: entry.observed)


def entries(address: Address) -> Iterator[tuple[str, Held]]:
    return ((platform, entry) for platform, held in address.held.items() for entry in held)


def waiting(address: Address) -> int:
    return sum(entry.unclaimed > 0 for _, entry in entries(address))


def unclaimed(address: Address) -> int:
    return sum(entry.unclaimed for _, entry in entries(address))


def is_empty(address: Address) -> bool:
    return not (address.items or address.held or address.closed)
