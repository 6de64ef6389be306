"""One item from all the feeds that list it: the text of its publisher, and the topics of each."""

from typing import Any

import msgspec

from newspop.sources.feeds.items.memory import Item, Memory
from newspop.sources.feeds.parsing.entries import Entry
from newspop.sources.feeds.parsing.publishers import Authority
from newspop_stream.events import MAX_TOPICS
from newspop_stream.steady_clock import steady_time
from newspop_stream.times import SECOND, format_time


def merge(memory: Memory, feed: str, item_id: str, entry: Entry) -> None:
    item = memory.items[item_id]
    authority = entry.publisher.authority_over(item.site)
    earlier_topics = _topics(item)
    earlier_update = item.updated
    displaces_owner = item.owner not in ("", feed) and authority > item.authority
    if authority >= item.authority or item.owner == feed:
        item.updated = max(item.updated, entry.updated)
    if _gives_text(memory, feed, item, entry):
        item.owner = feed
        item.owner_host = entry.publisher.host
        item.authority = authority
        item.text = msgspec.msgpack.encode(entry.fields | ({"aliases": entry.aliases} if entry.aliases else {}))
    # A feed that is in two lists has the topics of both.
    kept = item.topics[feed] if memory.polled[feed] > 1 else []
    item.topics[feed] = list(dict.fromkeys([*entry.fields["topic"], *kept]))[:MAX_TOPICS]
    has_lost_topic = not set(earlier_topics) <= set(_topics(item))
    if (has_lost_topic or displaces_owner) and item.updated == earlier_update:
        # Rule 6: only a later time replaces. The least that does so leaves room for the publisher's own times.
        now = steady_time()
        item.updated = max(earlier_update, min(entry.signature.date or now, now)) + SECOND
        memory.must_be_saved = True


def news_event(memory: Memory, item_id: str) -> dict[str, Any] | None:
    """None if the owner's text is no longer known, or not yet."""
    item = memory.items.get(item_id)
    if not item or not item.text:
        return None
    event = {"type": "news", "id": item_id, **msgspec.msgpack.decode(item.text), "topic": _topics(item)}
    return event | {"updated_at": format_time(item.updated)} if item.updated else event


def _gives_text(memory: Memory, feed: str, item: Item, entry: Entry) -> bool:
    """Of feeds with equal authority the first does, unless they are surely one publisher's."""
    publisher = entry.publisher
    authority = publisher.authority_over(item.site)
    if item.owner in ("", feed):
        return True
    if authority != item.authority:
        return authority > item.authority
    if authority == Authority.PROVEN or publisher.shares_host(item.owner_host):
        return True
    is_newer_copy = publisher.is_local and item.owner not in memory.polled
    return is_newer_copy or (authority == Authority.NONE and not item.text)


def _topics(item: Item) -> list[str]:
    """The owner's come first, so that no other feed can crowd them out."""
    lists = [item.topics.get(item.owner, []), *item.topics.values()]
    return list(dict.fromkeys(topic for topics in lists for topic in topics))[:MAX_TOPICS]
