"""What a worker says of itself, in `newspop:workers`."""

from msgspec import Struct

from newspop_stream.times import HOUR, SECOND

EVERY = 2 * SECOND
DEAD_AFTER = 15 * SECOND
FORGOTTEN_AFTER = HOUR


class Matching(Struct, frozen=True):
    """How much of the feedback of the last half hour to an hour found its item. Increments of 0 are left out."""

    readings: int = 0
    unmatched: int = 0
    """Those that found no item when they arrived."""
    commonest: dict[str, int] = {}
    """Their commonest link keys and ids."""


class Heartbeat(Struct):
    """Times are epoch milliseconds."""

    at: int
    started: int
    last_event: int | None
    """When it last applied one."""
    events_per_second: float
    lag: dict[str, int]
    """The records that are yet to be applied, for each of its partitions."""
    latency_ms: dict[str, int]
    """Percentiles, over the latest batches, of the time from the oldest event's arrival to the write."""
    rejections: list[str]
    """The latest reasons."""
    settings: dict[str, str] = {}
    """By option: those that all workers should share, as users write them."""
    matching: Matching = Matching()
    pause: str | None = None
    """Why it applies nothing, if it is waiting for a clock."""
    warnings: list[str] = []
