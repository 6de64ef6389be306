"""Notice when a wall clock is set, and do not believe it until it has stayed so."""

import time

from newspop_stream.times import MINUTE, wall_time

TOLERANCE = 5 * MINUTE
DOUBT_LASTS = 15 * MINUTE

# It goes on while the machine sleeps. Where there is no such clock, as on macOS, the monotonic one does.
_BOOT_CLOCK = getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC)


def uptime() -> int:
    """Milliseconds on a clock that nobody can set."""
    return time.clock_gettime_ns(_BOOT_CLOCK) // 1_000_000


class SteadyClock:
    """Follows one wall clock, by the distance that it keeps from `uptime`."""

    def __init__(self) -> None:
        self._believed_offset: int | None = None
        self._offset = 0
        self._set_at = 0.0

    def observe(self, reading: int) -> None:
        offset = reading - uptime()
        if abs(offset - self._offset) > TOLERANCE:
            self._set_at = time.monotonic()
        self._offset = offset
        has_stayed = (time.monotonic() - self._set_at) * 1000 >= DOUBT_LASTS
        if has_stayed or not self.is_in_doubt:
            self._believed_offset = offset

    @property
    def is_in_doubt(self) -> bool:
        return self._believed_offset is not None and abs(self._offset - self._believed_offset) > TOLERANCE

    def now(self) -> int:
        """What the clock would say had it not been set lately."""
        return uptime() + (self._believed_offset or 0)


_our_clock = SteadyClock()


def steady_time() -> int:
    """The wall time, for whatever forgets things as they age: a leap ahead counts only once it has lasted."""
    return min(_possible_times())


def record_time() -> int:
    """The wall time, for a Kafka record. Workers correct one that is too late, but not one that is too early."""
    return max(_possible_times())


def _possible_times() -> list[int]:
    reading = wall_time()
    _our_clock.observe(reading)
    return [reading, _our_clock.now()] if _our_clock.is_in_doubt else [reading]
