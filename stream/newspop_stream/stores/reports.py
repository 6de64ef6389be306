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
    brings_news: bool | None = None
    """None for a user's source that has sent no message yet."""

    def __post_init__(self) -> None:
        if self.kind == "feed":
            self.brings_news = True


class Report(Struct):
    at: int
    checks: list[Check] = []
    refusals: list[str] = []
    """The latest reasons for which posted events were refused."""
    has_stopped: bool = False
    """The process ended in good order, so no later report is to be expected."""
    unauthorized: int = 0
    """The writes that the process has refused for lack of the right token."""
    unauthorized_at: int | None = None
