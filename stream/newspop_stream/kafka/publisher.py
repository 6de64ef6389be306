"""Send events to the input topics."""

from collections.abc import Iterable
from itertools import islice
from typing import Any

import msgspec

from newspop_stream.events import Deletion, Event, News, Reading
from newspop_stream.kafka.sender import Record, open_producer, send
from newspop_stream.kafka.topics import Topics, create_missing
from newspop_stream.times import to_datetime

_EVENTS_AT_ONCE = 5000


async def publish(events: Iterable[Event], servers: str, prefix: str, shift: int = 0) -> None:
    """`shift` is added to every time.

    Record times are the present, never the events' own arrivals: Kafka deletes old records within
    minutes. So each message spells out the times that would otherwise follow from its arrival.
    """
    topics = Topics.under(prefix)
    await create_missing(servers, [topics.news, topics.feedback])
    remaining = iter(events)
    async with open_producer(servers) as producer:
        while batch := list(islice(remaining, _EVENTS_AT_ONCE)):
            await send(producer, topics.news, (_record(e, shift) for e in batch if not isinstance(e, Reading)))
            await send(producer, topics.feedback, (_record(e, shift) for e in batch if isinstance(e, Reading)))


def _record(event: Event, shift: int) -> Record:
    key = event.target if isinstance(event, Reading) else event.id
    return key.encode(), msgspec.json.encode(message_of(event, shift)), []


def message_of(event: Event, shift: int = 0) -> dict[str, Any]:
    """The message that gives this event again."""
    match event:
        case Deletion():
            fields: dict[str, Any] = {"url": event.link} if event.link else {"id": event.id}
            fields["deleted"] = True
        case News():
            fields = {name: getattr(event, name) for name in ("id", "title", "headline", "source", "url")}
            fields["topic"] = event.topics
            fields["published_at"] = to_datetime(event.published + shift)
            fields["updated_at"] = event.updated and to_datetime(event.updated + shift)
        case Reading():
            fields = {"url" if event.by_link else "id": event.target, "platform": event.platform}
            fields["count" if event.is_total else "delta"] = event.value
            fields["observed_at"] = to_datetime(event.observed + shift)
            fields["position"] = event.position
    return {name: value for name, value in fields.items() if value is not None}
