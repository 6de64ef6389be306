"""What to poll, and how to read it."""

from collections.abc import Sequence
from datetime import UTC, tzinfo
from typing import NamedTuple

from newspop_stream.rules.links import LinkRules

MAX_BYTES = 10_000_000
LARGE_BYTES = 500_000


class FeedError(Exception):
    """One poll of one feed failed. The message never holds the feed's address, which may be secret."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Gone(FeedError):
    def __init__(self) -> None:
        super().__init__("HTTP 410 Gone, so it is no longer polled")


class Subscription(NamedTuple):
    address: str
    """A URL, or a file's path."""
    topics: tuple[str, ...] = ()
    is_ranked: bool = False
    """Whether the order of its entries is a ranking, to be kept as their `position`."""


class Parsing(NamedTuple):
    keywords: Sequence[tuple[str, str]] = ()
    """Pairs of a topic and a word or phrase."""
    zone: tzinfo = UTC
    date_order: str | None = None
    links: LinkRules = LinkRules()


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise FeedError(f"it is over {MAX_BYTES // 1_000_000} MB")
