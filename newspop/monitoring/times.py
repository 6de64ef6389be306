"""Judge and show times that other machines' clocks gave."""

from newspop_stream.steady_clock import TOLERANCE
from newspop_stream.times import SECOND, format_time


def is_ahead(time: int, now: int) -> bool:
    """By more than clocks commonly differ."""
    return time - now > TOLERANCE


def is_recent(time: int | None, now: int, within: int) -> bool:
    return time is not None and now - time <= within and not is_ahead(time, now)


def to_the_second(time: int | None) -> str | None:
    return None if time is None else format_time(time // SECOND * SECOND)


def in_seconds(millis: int | None) -> float | None:
    return None if millis is None else millis / SECOND
