"""What the processes around the engine say of their feeds, sources and webhooks, in `newspop:reports`."""

from typing import Literal

from msgspec import Struct

from newspop_stream.times import DAY, MINUTE, SECOND

EVERY = 10 * SECOND
STALE_AFTER = MINUTE
FORGOTTEN_AFTER = DAY

Kind = Literal["feed", "source", "webhook"]


class Check(Struct):
    """Times are epoch milliseconds. No field holds a secret, such as a URL's path."""

    kind: Kind
    name: str
    last_success: int | None = None
    failure: str | None = None
    """Why the latest attempt failed, if it did."""
    failing_since: int | None = None
    count: int = 1
    """Over 1 for a summary of the feeds that a long report does not list."""


class Report(Struct):
    at: int
    checks: list[Check] = []
    refusals: list[str] = []
    """The latest reasons for which posted events were refused."""
    has_stopped: bool = False
    """The process ended in good order, so no later report is to be expected."""
