"""One story, once: fold a board's copies of a story into one entry. The boards themselves are only read."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import msgspec

from newspop.tasks import Throttle, keep_up
from newspop_models.duplicates.index import StoryIndex
from newspop_models.duplicates.similarity import wording
from newspop_stream.rules.identity import canonical_url, host_of
from newspop_stream.stores.keys import item_key
from newspop_stream.stores.protocol import Store

Document = Mapping[str, Any]

MAX_LISTED_COPIES = 50
_READ_AT_ONCE = 50
_STEP_SECONDS = 0.00025
"""A request may have to wait this long."""
_SHARE_OF_A_CORE = 0.1
_PAUSE_SECONDS = 1.0


class Story(NamedTuple):
    lead: Document
    copies: list[Document]
    """Those that were given, in their order; then others by score, with only id, title, source, url and score."""


class _Known(msgspec.Struct, gc=False):
    title: str
    source: str | None
    url: str | None
    score: float | None
    text_hash: int
    sweep: int


class _Stored(msgspec.Struct, gc=False):
    """The fields that folding reads, so that the rest is not decoded."""

    id: str
    title: str
    headline: str | None
    source: str | None
    url: str | None
    published_at: str
    score: float | None


_decode = msgspec.json.Decoder(_Stored).decode


class DuplicateFinder:
    def __init__(self) -> None:
        self._index = StoryIndex()
        self._known: dict[str, _Known] = {}
        self._listed: set[str] = set()
        """Copies that were shown from memory, to be read again ahead of their turn."""
        self._sweep = 0

    def fold(self, items: Iterable[Document]) -> list[Story]:
        """`items` are item documents, best first, and so are the stories."""
        given = {item["id"]: item for item in items}
        for item in given.values():
            self._note(item)
        stories: dict[int, list[Document]] = {}
        for item_id, item in given.items():
            stories.setdefault(self._index.story_of(item_id), []).append(item)
        return [Story(lead, rest + self._others(story, given)) for story, (lead, *rest) in stories.items()]

    def copies_of(self, item: Document) -> list[Document]:
        return self.fold([item])[0].copies

    async def watch(self, store: Store) -> None:
        """Keep up with the store until cancelled."""
        await keep_up(partial(self.sweep, store), _PAUSE_SECONDS)

    async def sweep(self, store: Store) -> None:
        """Read every ranked item once, in short steps that take a tenth of a core at most."""
        self._sweep += 1
        for topic in await store.topics():
            async for ids in store.ranked_ids(topic, _READ_AT_ONCE):
                await self._read_unseen(store, ids)
        await self._read_unseen(store, list(self._known))

    async def _read_unseen(self, store: Store, ids: Sequence[str]) -> None:
        for start in range(0, len(ids), _READ_AT_ONCE):
            share = ids[start : start + _READ_AT_ONCE]
            unseen = [name for name in share if name not in self._known or self._known[name].sweep < self._sweep]
            unseen += [self._listed.pop() for _ in range(min(len(self._listed), _READ_AT_ONCE))]
            records = await store.records([item_key(item_id) for item_id in unseen])
            throttle = Throttle(_SHARE_OF_A_CORE)
            for item_id, record in zip(unseen, records, strict=True):
                self._update(item_id, record)
                if throttle.step_seconds() >= _STEP_SECONDS:
                    await throttle.sleep(throttle.step_seconds())
            await throttle.sleep(throttle.step_seconds())

    def _update(self, item_id: str, record: bytes | None) -> None:
        if record and (item := _decode(record)).score is not None:
            self._note(msgspec.structs.asdict(item))
        else:
            self._known.pop(item_id, None)
            self._index.discard(item_id)

    def _note(self, item: Document) -> None:
        title, lead, source, url = item["title"], item.get("headline"), item.get("source"), item.get("url")
        published = datetime.fromisoformat(item["published_at"]).timestamp()
        known = self._known.get(item["id"])
        text_hash = hash((title, lead, source, url, published))
        if known and known.text_hash == text_hash:
            known.score, known.sweep = item["score"], self._sweep
            return
        self._index.add(item["id"], wording(title, lead, source, published), _article_link(url))
        self._known[item["id"]] = _Known(title, source, url, item["score"], text_hash, self._sweep)

    def _others(self, story: int, given: Mapping[str, Document]) -> list[Document]:
        members = self._index.members(story)
        if len(members) == 1:
            return []
        others: list[Document] = []
        for item_id in islice((member for member in members if member not in given), MAX_LISTED_COPIES):
            self._listed.add(item_id)
            copy = self._known[item_id]
            others.append(
                {"id": item_id, "title": copy.title, "source": copy.source, "url": copy.url, "score": copy.score}
            )
        return sorted(others, key=lambda copy: -(copy["score"] or 0))


def _article_link(url: str | None) -> str | None:
    """None for a site's front page, which some feeds give as the link of every entry."""
    link = canonical_url(url or "")
    return link if link and link != host_of(link) else None
