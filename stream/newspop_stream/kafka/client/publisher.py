"""Send events to the input topics."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any

import msgspec

from newspop_stream.errors import NewspopError
from newspop_stream.events import MAX_EVENT_BYTES, Deletion, Event, News, Origin, Post, Reading
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.client.producer import Record, open_producer, send
from newspop_stream.kafka.client.topics import Destinations
from newspop_stream.times import to_datetime

_EVENTS_AT_ONCE = 5000
_PATIENCE_SECONDS = 30
_KINDS = {News: "news", Deletion: "news", Reading: "feedback", Post: "post"}


async def publish(
    events: Iterable[Event], cluster: Cluster, inputs: InputTopics, shift: int, refuse: Callable[[Origin, str], None]
) -> Counter[str]:
    """`shift` is added to every time. Returns how many were sent, of each kind.

    Record times are the present, never the events' own arrivals: Kafka deletes old records within
    minutes. So each message spells out the times that would otherwise follow from its arrival.
    """
    topics, remaining, sent = Destinations(cluster, inputs), iter(events), Counter[str]()
    await topics.create()
    async with open_producer(cluster) as producer:
        while batch := list(islice(remaining, _EVENTS_AT_ONCE)):
            records: dict[str, list[Record]] = defaultdict(list)
            for event in batch:
                key = event.target if isinstance(event, Reading) else event.id
                if len(value := msgspec.json.encode(message_of(event, shift))) > MAX_EVENT_BYTES:
                    refuse(event.origin, "as a message, the event is over 1 MB")
                else:
                    records[_KINDS[type(event)]].append((key.encode(), value, []))
            for kind, share in records.items():
                topic = await topics.of(kind)
                try:
                    await asyncio.wait_for(send(producer, topic, share), _PATIENCE_SECONDS)
                except TimeoutError:
                    raise NewspopError(
                        f"Kafka at {cluster.servers} stopped answering: {sent.total():,} events were sent, "
                        f"and up to {len(share):,} more may have been"
                    ) from None
                sent[kind] += len(share)
    return sent


def message_of(event: Event, shift: int = 0) -> dict[str, Any]:
    """The message that gives this event again."""
    match event:
        case Deletion():
            fields: dict[str, Any] = {"url": event.link} if event.link else {"id": event.id}
            fields["deleted"] = True
        case News():
            fields = {name: getattr(event, name) for name in ("id", "title", "headline", "source", "url")}
            fields["topic"] = event.topics
            fields["aliases"] = event.aliases or None
            fields["published_at"] = to_datetime(event.published + shift)
            fields["updated_at"] = None if event.updated is None else to_datetime(event.updated + shift)
        case Reading():
            fields = {"url": event.url} if event.url else {"id": event.target}
            fields["platform"] = event.platform
            fields["count" if event.is_total else "delta"] = event.value
            fields["observed_at"] = to_datetime(event.observed + shift)
            fields["position"] = event.position
        case Post():
            fields = {"id": event.id, "text": event.text, "topic": event.topics, "url": event.url}
            fields["published_at"] = to_datetime(event.published + shift)
    return {name: value for name, value in fields.items() if value is not None}
