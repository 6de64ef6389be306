"""What a batch gives out, besides the boards."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import msgspec
from msgspec import Struct, field

from newspop_models.data.ages import Trail
from newspop_stream.events import Rejection
from newspop_stream.rules.item import Item, PastEstimate

# With its headers, a rejected message must fit the broker's default limit of about 1 MB.
MAX_REJECTED_BYTES = 900_000


class Change(Struct, gc=False):
    """A message on `newspop.scores`. Its state is `expired` or `deleted` when the item leaves."""

    at: datetime
    id: str
    topics: list[str]
    score: float | None
    state: str
    version: int
    low: float | None
    high: float | None
    p_hit: float | None


class Example(Struct, gc=False):
    """A settled item, to learn from."""

    id: str
    title: str
    headline: str | None
    topics: list[str]
    source: str | None
    url: str | None
    published: int
    predicted: float
    count: float
    trail: Trail
    past_estimates: list[PastEstimate] = field(name="held")


def example_of(item: Item, count: float) -> Example:
    return Example(
        id=item.id,
        title=item.title,
        headline=item.headline,
        topics=item.topics,
        source=item.source,
        url=item.url,
        published=item.published,
        predicted=item.predicted,
        count=count,
        trail=item.trail,
        past_estimates=item.past_estimates,
    )


class Outcome(NamedTuple):
    """What `Engine.apply` tells its caller."""

    changes: Sequence[Change] = ()
    examples: Sequence[Example] = ()
    rejections: Sequence[Rejection] = ()
    due: int = 0
    """How many due timers were taken from the store."""
    unmatched: Sequence[str] = ()
    """For each reading that found no item, its link's key or its id."""


class Rejected(Struct, array_like=True, gc=False):
    """A dead letter as the outbox keeps it: the refused record, why, and where it was."""

    value: bytes | None
    reason: str
    topic: str
    partition: int
    offset: int
    timestamp: int = 0
    """The record's, in milliseconds; 0 if unknown."""


class Outbox(Struct, array_like=True):
    """A batch's messages for Kafka. They wait in the store, so that a crash loses none."""

    ids: list[str]
    changes: bytes
    """JSON Lines, a line for each id."""
    rejected: list[Rejected]


def encode_outbox(changes: Sequence[Change], rejections: Sequence[Rejection]) -> bytes | None:
    if not changes and not rejections:
        return None
    outbox = Outbox(
        ids=[change.id for change in changes],
        changes=msgspec.json.Encoder().encode_lines(changes),
        rejected=list(map(_rejected, rejections)),
    )
    return msgspec.msgpack.encode(outbox)


def _rejected(rejection: Rejection) -> Rejected:
    origin = rejection.origin
    return Rejected(
        value=origin.value and origin.value[:MAX_REJECTED_BYTES],
        reason=rejection.reason,
        topic=origin.topic,
        partition=origin.partition,
        offset=origin.offset,
        timestamp=getattr(origin, "timestamp", 0) or 0,
    )


decode_outbox = msgspec.msgpack.Decoder(Outbox).decode
decode_example = msgspec.json.Decoder(Example).decode
