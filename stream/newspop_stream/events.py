"""Events as the rules see them: validated, with identities in canonical form and times resolved.

An event's `arrival` is when it reached us: its Kafka timestamp, or its time in a file.
"""

from typing import Protocol
from zlib import crc32

from msgspec import Struct

MAX_EVENT_BYTES = 1_000_000
MAX_ID_CHARS = 2048
MAX_NAME_CHARS = 200
MAX_TOPICS = 100
MAX_LINKS = 20
MAX_PLATFORMS = 100
MAX_NUMBER = 1e15


class Origin(Protocol):
    """Where an event came from: a Kafka record, or a file's line."""

    @property
    def topic(self) -> str: ...
    @property
    def partition(self) -> int: ...
    @property
    def offset(self) -> int: ...
    @property
    def value(self) -> bytes | None: ...


class News(Struct, gc=False):
    """Publishes an item, or edits the one that has this id."""

    arrival: int
    id: str
    title: str
    headline: str | None
    topics: list[str]
    source: str | None
    url: str | None
    link: str | None
    """The URL in canonical form."""
    aliases: list[str]
    """Other links that lead to it, in canonical form."""
    published: int
    claimed: int | None
    """The `published_at` that the message gave. If it is missing or in the future, `published` is the arrival."""
    updated: int | None
    origin: Origin


class Deletion(Struct, gc=False):
    """Removes the item with this id, and every item at `link`, if that is given."""

    arrival: int
    id: str
    link: str | None
    origin: Origin


class Reading(Struct, gc=False):
    """Feedback for the item with the id `target`, or for every item at that link."""

    arrival: int
    target: str
    url: str | None
    """The link as it was spelled, if `target` is one."""
    platform: str
    observed: int
    claimed: int | None
    """The `observed_at` that the message gave. If it is missing or in the future, `observed` is the arrival."""
    value: float
    is_total: bool
    """Whether the value is a running total, rather than an increment."""
    position: float | None
    """The item's rank on the platform's page."""
    origin: Origin

    @property
    def by_link(self) -> bool:
        return self.url is not None

    @property
    def is_evidence(self) -> bool:
        """Whether it says anything about the item. An increment of 0 only says that its source is alive."""
        return self.is_total or self.value != 0

    @property
    def spelling(self) -> int:
        """Names the counter that a total was read from: one for each spelling of a link, and 0 for the id."""
        return crc32(self.url.encode()) + 1 if self.url and self.is_total else 0


class Post(Struct, gc=False):
    """A social post, to be judged for its newsworthiness."""

    arrival: int
    id: str
    text: str
    topics: list[str]
    url: str | None
    published: int
    origin: Origin


Event = News | Deletion | Reading | Post


class Rejection(Struct, gc=False):
    """A message that was refused. On Kafka it becomes a dead letter."""

    origin: Origin
    reason: str
