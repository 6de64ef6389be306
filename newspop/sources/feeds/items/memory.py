"""What the collector remembers of each feed's entries, and the checkpoint that carries it over a restart."""

import base64
import zlib
from collections import Counter
from collections.abc import Mapping
from hashlib import blake2b
from itertools import islice, zip_longest
from typing import Any, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from newspop.sources.feeds.parsing.publishers import Authority
from newspop.sources.feeds.parsing.signatures import Signature
from newspop_stream.steady_clock import steady_time
from newspop_stream.times import DAY

V = TypeVar("V")

_MAX_PINS = 500
# Entries that have left their feed: each feed's share of the total, within these limits.
_ALL_DEPARTED = 50_000
_FEWEST_DEPARTED = 100
_MOST_DEPARTED = 1000
_SAVED_ENTRIES = 2000
_SAVED_WITH_TEXT = 300
_SAVED_BYTES = 200_000
_SAVED_FOR = 35 * DAY
# In a checkpoint, every other key is a pin's.
_ENTRIES_KEY = "entries"


class Item(Struct, array_like=True, gc=False):
    site: str
    """Where its first link led."""
    topics: dict[str, list[str]] = {}
    """By feed."""
    updated: int = 0
    owner: str = ""
    """The feed that gives its text."""
    owner_host: str = ""
    authority: Authority = Authority.NONE
    text: bytes = b""
    """The owner's fields, packed."""


class History(Struct, array_like=True):
    """The entries that one feed has listed."""

    entries: dict[str, Signature] = {}
    """By id, with the latest last."""
    has_stable_guids: bool = True
    changed: int = 0


class _Saved(Struct, array_like=True):
    feeds: dict[str, History] = {}
    items: dict[str, Item] = {}


def digest(*parts: object) -> str:
    return blake2b(ascii(parts).encode(), digest_size=10).hexdigest()


def keep_latest(memory: dict[Any, V], fresh: dict[Any, V], limit: int) -> None:
    for key, value in fresh.items():
        memory.pop(key, None)
        memory[key] = value
    for key in list(islice(memory, max(len(memory) - limit, 0))):
        del memory[key]


class Memory:
    def __init__(self, checkpoint: Mapping[str, str] | None = None) -> None:
        self.pins = dict(checkpoint or {})
        """The ids that would not be derived afresh."""
        saved = _unpacked(self.pins.pop(_ENTRIES_KEY)) if _ENTRIES_KEY in self.pins else _Saved()
        self.items = saved.items
        self.polled: Counter[str] = Counter()
        """How often each feed is subscribed to, since two lists may hold it."""
        self.must_be_saved = False
        """Whether it holds a decision that the feeds alone would not give again."""
        self._feeds = saved.feeds
        self._by_link = {
            signature.link: item_id
            for history in self._feeds.values()
            for item_id, signature in history.entries.items()
        }
        for feed, history in list(self._feeds.items()):
            if history.changed < steady_time() - _SAVED_FOR:
                self._forget(feed)

    def history(self, feed: str) -> History:
        return self._feeds.setdefault(feed, History())

    def id_at(self, link: int) -> str | None:
        """That of the latest entry at this link, in any feed."""
        return self._by_link.get(link)

    def is_in_another_feed(self, item_id: str, feed: str) -> bool:
        return item_id in self.items and any(other != feed for other in self.items[item_id].topics)

    def pin(self, key: str, item_id: str) -> None:
        if self.pins.get(key) != item_id:
            keep_latest(self.pins, {key: item_id}, _MAX_PINS)
            self.must_be_saved = True

    def remember(self, feed: str, listed: Mapping[str, tuple[str, Signature]]) -> None:
        """`listed` has the site and the signature of each id that the feed now lists."""
        history = self.history(feed)
        history.changed = steady_time()
        for item_id, (site, signature) in sorted(listed.items(), key=lambda pair: pair[1][1].date):
            self.items.setdefault(item_id, Item(site)).topics.setdefault(feed, [])
            self._unlist(history, item_id)
            history.entries[item_id] = signature
            self._by_link[signature.link] = item_id
        departed = min(max(_ALL_DEPARTED // len(self._feeds), _FEWEST_DEPARTED), _MOST_DEPARTED)
        self._trim(history, len(listed) + departed)

    def unsubscribe(self, feed: str) -> None:
        self.polled[feed] -= 1
        if not self.polled[feed]:
            del self.polled[feed]
            self._forget(feed)

    def checkpoint(self) -> dict[str, str]:
        """All the pins, and as many of each feed's latest entries as fit."""
        latest_first = [reversed(history.entries) for history in self._feeds.values()]
        in_turns = (item_id for turn in zip_longest(*latest_first) for item_id in turn if item_id)
        ids = list(islice(in_turns, _SAVED_ENTRIES))
        packed = self._packed(ids)
        while len(packed) > _SAVED_BYTES:
            ids = ids[: len(ids) * 3 // 4]
            packed = self._packed(ids)
        return {**self.pins, _ENTRIES_KEY: packed}

    def _packed(self, ids: list[str]) -> str:
        saved = _Saved()
        for index, item_id in enumerate(dict.fromkeys(ids)):
            item = self.items[item_id]
            saved.items[item_id] = item if index < _SAVED_WITH_TEXT else replace(item, text=b"")
        for feed, history in self._feeds.items():
            entries = {item_id: signature for item_id, signature in history.entries.items() if item_id in saved.items}
            if entries:
                saved.feeds[feed] = replace(history, entries=entries)
        return base64.b64encode(zlib.compress(msgspec.msgpack.encode(saved))).decode()

    def _forget(self, feed: str) -> None:
        self._trim(self.history(feed), 0)
        del self._feeds[feed]

    def _trim(self, history: History, size: int) -> None:
        for item_id in list(islice(history.entries, max(len(history.entries) - size, 0))):
            self._unlist(history, item_id)
            listers = [self._feeds[feed] for feed in self.items[item_id].topics if feed in self._feeds]
            if not any(item_id in lister.entries for lister in listers):
                del self.items[item_id]

    def _unlist(self, history: History, item_id: str) -> None:
        signature = history.entries.pop(item_id, None)
        if signature and self._by_link.get(signature.link) == item_id:
            del self._by_link[signature.link]


def _unpacked(packed: str) -> _Saved:
    return msgspec.msgpack.decode(zlib.decompress(base64.b64decode(packed)), type=_Saved)
