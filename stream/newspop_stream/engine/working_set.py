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
from newspop_stream.stores.protocol import item_key

ITEM, ID, URL, POSTS = item_key(""), "id:", "url:", "posts:"

decode_item = msgspec.json.Decoder(Item).decode
decode_target = msgspec.json.Decoder(TargetRecord).decode
decode_top_posts = msgspec.json.Decoder(TopPosts).decode

Note = tuple[str, str, int]
"""The key of the record that it is about, a counter's name, and an increment."""


class LinkKeys(dict[str, str]):
    """Each canonical link's key, worked out once in a batch."""

    def __init__(self, rules: LinkRules) -> None:
        self._key_of = rules.key

    def __missing__(self, link: str) -> str:
        key = self[link] = self._key_of(link)
        return key


class WorkingSet:
    """Every output is tied to a record, so that what a conflict spoils can be forgotten and the rest kept."""

    def __init__(self, links: LinkRules) -> None:
        self.link_keys = LinkKeys(links)
        self.loaded: dict[str, bytes | None] = {}
        self.items: dict[str, Item] = {}
        self.before: dict[str, Item] = {}
        """Shallow copies of the items as they were read."""
        self.addresses: dict[str, TargetRecord] = {}
        self.shelves: dict[str, TopPosts] = {}
        self.touched: set[str] = set()
        self.changes: list[Change] = []
        self.examples: list[Example] = []
        self.rejections: list[tuple[str, Rejection]] = []
        self.unmatched: list[str] = []
        """For each reading that found no item, the key of what it named."""
        self.stats: list[Note] = []
        self.typical: list[Note] = []

    def keys_of(self, event: Event) -> tuple[str, ...]:
        """The records that an event reads. The first one stands for it when a conflict is traced."""
        if isinstance(event, Reading):
            return (URL + self.link_keys[event.target],) if event.url else (ITEM + event.target, ID + event.target)
        if isinstance(event, Post):
            return tuple(POSTS + topic for topic in event.topics)
        keys: tuple[str, ...] = (ITEM + event.id, ID + event.id)
        if link := event.link:
            # A marker is under the link itself, and the items are under its key.
            key = self.link_keys[link]
            keys += (URL + link,) if key == link else (URL + link, URL + key)
        if isinstance(event, News) and event.aliases:
            keys += tuple(URL + self.link_keys[alias] for alias in event.aliases)
        return keys

    def ids_at(self, link: str) -> list[str]:
        """All the items that have this link's key."""
        address = self.addresses.get(URL + self.link_keys[link])
        return address.items + address.crowded_out if address else []

    def add(self, keys: Sequence[str], values: Sequence[bytes | None]) -> None:
        self.loaded.update(zip(keys, values, strict=True))
        for key, value in zip(compress(keys, values), filter(None, values), strict=True):
            if key.startswith(ITEM):
                item = self.items[key] = decode_item(value)
                self.before[key] = msgspec.structs.replace(item)
            elif key.startswith(POSTS):
                self.shelves[key] = decode_top_posts(value)
            else:
                self.addresses[key] = decode_target(value)

    def forget(self, keys: set[str]) -> None:
        for records in (self.loaded, self.before, self.items, self.addresses, self.shelves):
            for key in keys:
                records.pop(key, None)
        self.touched -= keys
        self.changes = [change for change in self.changes if ITEM + change.id not in keys]
        self.examples = [example for example in self.examples if ITEM + example.id not in keys]
        self.rejections = [rejection for rejection in self.rejections if rejection[0] not in keys]
        self.unmatched = [key for key in self.unmatched if key not in keys]
        self.stats = [note for note in self.stats if note[0] not in keys]
        self.typical = [note for note in self.typical if note[0] not in keys]

    def entangled(self, keys: Iterable[str], events: Iterable[Event]) -> set[str]:
        """These keys, and all whose fate was decided together with theirs."""
        neighbours: dict[str, list[str]] = defaultdict(list)
        for first, *others in (*map(self.keys_of, events), *self._stored_ties()):
            neighbours[first] += others
            for other in others:
                neighbours[other].append(first)
        found: set[str] = set()
        pending = list(keys)
        while pending:
            if (key := pending.pop()) not in found:
                found.add(key)
                pending += neighbours[key]
        return found

    def _stored_ties(self) -> Iterable[tuple[str, ...]]:
        for key, value in self.loaded.items():
            if value is None:
                continue
            if key.startswith(ITEM):
                item = decode_item(value)
                yield key, ID + item.id, *(URL + link for link in link_keys(item))
            elif key.startswith(URL):
                address = decode_target(value)
                yield key, *(ITEM + item_id for item_id in address.items + address.crowded_out)
