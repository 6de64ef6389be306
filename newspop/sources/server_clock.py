"""Check our clock against an HTTP server's. `steady_time` sees a clock jump, but not one that started wrong."""

from contextlib import suppress
from email.utils import parsedate_to_datetime

from newspop_stream.steady_clock import TOLERANCE, steady_time, uptime
from newspop_stream.times import to_millis


class ServerClock:
    def __init__(self) -> None:
        self._offset: int | None = None

    def observe(self, date_header: str) -> None:
        with suppress(ValueError, OverflowError):
            self._offset = to_millis(parsedate_to_datetime(date_header)) - uptime()

    def now(self) -> int:
        """Ours, unless it is far from the server's."""
        ours = steady_time()
        if self._offset is None:
            return ours
        servers = uptime() + self._offset
        return servers if abs(ours - servers) > TOLERANCE else ours
