"""The records that one batch works on, and everything that it has decided about them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress

import msgspec

from newspop_stream.engine.outputs import Change, Example
from newspop_stream.events import Event, News, Post, Reading, Rejection
from newspop_stream.rules.item import Item, link_keys
from newspop_stream.rules.links import LinkRules
from newspop_stream.rules.targets import TargetRecord
from newspop_stream.rules.top_posts import TopPosts
from newspop_stream.stores.keys import ID, ITEM, POSTS, URL

decode_item = msgspec.json.Decoder(Item).decode
decode_target = msgspec.json.Decoder(TargetRecord).decode
decode_top_posts = msgspec.json.Decoder(TopPosts).decode

Increment = tuple[str, str, int]
"""The key of the record that caused it, a counter's name, and the amount to add."""


class LinkKeys(dict[str, str]):
    """Each canonical link's key, worked out once in a batch."""

    def __init__(self, rules: LinkRules) -> None:
        self._key_of = rules.key

    def __missing__(self, link: str) -> str:
        key = self[link] = self._key_of(link)
        return key


class WorkingSet:
    """Records are by their keys in the store.

    Every output is tied to a record, so that after a conflict only what depends on the changed records is forgotten.
    """

    def __init__(self, links: LinkRules) -> None:
        self.link_keys = LinkKeys(links)
        self.loaded: dict[str, bytes | None] = {}
        """Every key that was read, with its value then. The commit fails if one of them has changed."""
        self.items: dict[str, Item] = {}
        self.before: dict[str, Item] = {}
        """Shallow copies of the items as they were read."""
        self.targets: dict[str, TargetRecord] = {}
        self.top_posts: dict[str, TopPosts] = {}
        self.touched: set[str] = set()
        """The keys of the records that may have changed."""
        self.changes: list[Change] = []
        self.examples: list[Example] = []
        self.rejections: list[tuple[str, Rejection]] = []
        self.unmatched: list[str] = []
        """For each reading that found no item, the key of what it named."""
        self.stats: list[Increment] = []
        self.typical: list[Increment] = []

    def keys_of(self, event: Event) -> tuple[str, ...]:
        """The records that an event reads. Its outputs are tied to the first."""
        if isinstance(event, Reading):
            if event.url:
                return (URL + self.link_keys[event.target],)
            return (ITEM + event.target, ID + event.target)
        if isinstance(event, Post):
            return tuple(POSTS + topic for topic in event.topics)
        keys: tuple[str, ...]
        link = event.link
        if not link:
            keys = (ITEM + event.id, ID + event.id)
        elif (link_key := self.link_keys[link]) == link:
            keys = (ITEM + event.id, ID + event.id, URL + link)
        else:
            # A tombstone is under the link itself, and the items are under its key.
            keys = (ITEM + event.id, ID + event.id, URL + link, URL + link_key)
        if isinstance(event, News) and event.aliases:
            keys += tuple(URL + self.link_keys[alias] for alias in event.aliases)
        return keys

    def ids_at(self, link: str) -> list[str]:
        """All the items that have this link's key."""
        record = self.targets.get(URL + self.link_keys[link])
        return record.items + record.crowded_out if record else []

    def add(self, keys: Sequence[str], values: Sequence[bytes | None]) -> None:
        self.loaded.update(zip(keys, values, strict=True))
        # Only the keys that have a record.
        for key, value in zip(compress(keys, values), filter(None, values), strict=True):
            if key.startswith(ITEM):
                item = self.items[key] = decode_item(value)
                self.before[key] = msgspec.structs.replace(item)
            elif key.startswith(POSTS):
                self.top_posts[key] = decode_top_posts(value)
            else:
                self.targets[key] = decode_target(value)

    def forget(self, keys: set[str]) -> None:
        for records in (self.loaded, self.before, self.items, self.targets, self.top_posts):
            for key in keys:
                records.pop(key, None)
        self.touched -= keys
        self.changes = [change for change in self.changes if ITEM + change.id not in keys]
        self.examples = [example for example in self.examples if ITEM + example.id not in keys]
        self.rejections = [rejection for rejection in self.rejections if rejection[0] not in keys]
        self.unmatched = [key for key in self.unmatched if key not in keys]
        self.stats = [increment for increment in self.stats if increment[0] not in keys]
        self.typical = [increment for increment in self.typical if increment[0] not in keys]

    def connected_to(self, keys: Iterable[str], events: Iterable[Event]) -> set[str]:
        """These keys, and all that an event or a stored record ties to them, directly or through others."""
        neighbours: dict[str, list[str]] = defaultdict(list)
        for first, *others in (*map(self.keys_of, events), *self._stored_ties()):
            neighbours[first] += others
            for other in others:
                neighbours[other].append(first)
        found: set[str] = set()
        pending = list(keys)
        while pending:
            key = pending.pop()
            if key not in found:
                found.add(key)
                pending += neighbours[key]
        return found

    def _stored_ties(self) -> Iterable[tuple[str, ...]]:
        """Each item with its targets, and each link with its items, as they were loaded."""
        for key, value in self.loaded.items():
            if value is None:
                continue
            if key.startswith(ITEM):
                item = decode_item(value)
                yield key, ID + item.id, *(URL + link for link in link_keys(item))
            elif key.startswith(URL):
                record = decode_target(value)
                yield key, *(ITEM + item_id for item_id in record.items + record.crowded_out)
