"""Make a page of a board: filter it, fold copies, and let no source fill it."""

from base64 import urlsafe_b64encode
from collections import Counter
from datetime import datetime
from hashlib import blake2s

from pydantic import BaseModel, ConfigDict, Field, field_validator

from newspop.api import schemas
from newspop.api.view import View, document_of
from newspop.query.duplicates import MAX_LISTED_COPIES, Document, Story
from newspop_models.data.fields import canonical_topics
from newspop_stream.engine.working_set import decode_item
from newspop_stream.events import MAX_ID_CHARS, MAX_NAME_CHARS
from newspop_stream.stores.keys import HOT, item_key
from newspop_stream.times import parse_duration, to_datetime

MAX_LIMIT = 100
MAX_ENTRIES = 1000
"""Where paging ends."""
MAX_DEPTH = 10_000
"""How many items of a board one request may read."""
LOOKAHEAD = 200
"""How many entries a page passes over in search of other sources."""

# The longest cursor has to fit in the 8 kB that proxies allow a request line.
_DIGEST_CHARS = 7
_READ_AT_ONCE = 1000


class BoardQuery(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)

    topic: str = Field("", max_length=MAX_NAME_CHARS)
    """Without one, all topics are merged."""
    board: schemas.BoardName = HOT
    limit: int = Field(10, ge=1, le=MAX_LIMIT)
    offset: int = Field(0, ge=0, lt=MAX_ENTRIES)
    """Exact while the board stands still. On a live one, use `cursor`."""
    cursor: str = Field("", max_length=MAX_ENTRIES * _DIGEST_CHARS, pattern=f"^([A-Za-z0-9_-]{{{_DIGEST_CHARS}}})*$")
    """The last page's `next_cursor`: gives the best entries that have not been shown yet, however scores move."""
    max_age: str = Field("", max_length=20, examples=["6h"])
    source: str = Field("", max_length=MAX_ID_CHARS)
    fold: bool = True
    """Show the copies of a story as one entry."""
    per_source: int = Field(3, ge=0)
    """At most so many entries of one source on a page, while other sources remain. 0 lifts the limit."""

    @field_validator("topic")
    @classmethod
    def _canonical(cls, topic: str) -> str:
        return "".join(canonical_topics(topic))

    @field_validator("max_age")
    @classmethod
    def _is_duration(cls, text: str) -> str:
        if text:
            parse_duration(text)
        return text


class Entry(schemas.Item):
    rank: int
    copies: list[schemas.Copy]


class Page(schemas.Reply):
    topic: str | None
    board: str
    now: datetime
    """The store's clock, from which ages are measured."""
    entries: list[Entry]
    next_offset: int | None
    next_cursor: str | None
    truncated: bool
    """The search ended at its depth limit, and more may match further down the board."""


async def read_page(view: View, query: BoardQuery) -> Page:
    now = (await view.moment()).now
    reader = _BoardReader(view, query, now)
    shown = {query.cursor[start : start + _DIGEST_CHARS] for start in range(0, len(query.cursor), _DIGEST_CHARS)}
    end = min(query.offset + query.limit, MAX_ENTRIES - len(shown))
    depth = len(shown) + end + 2 * query.limit
    while True:
        items = await reader.down_to(depth)
        stories = view.duplicates.fold(items) if query.fold else [Story(item, []) for item in items]
        if shown:
            stories = [s for s in stories if shown.isdisjoint(_digest(item) for item in (s.lead, *s.copies))]
        is_all = reader.has_ended or depth == MAX_DEPTH
        order = _spread(stories, query, end, is_all)
        if order is not None:
            break
        depth = min(3 * depth, MAX_DEPTH)
    entries = [
        Entry.model_validate({**story.lead, "rank": rank, "copies": story.copies[:MAX_LISTED_COPIES]})
        for rank, story in enumerate(order[query.offset : end], len(shown) + query.offset + 1)
    ]
    has_more = len(stories) > end and len(shown) + end < MAX_ENTRIES
    return Page(
        topic=query.topic or None,
        board=query.board,
        now=to_datetime(now),
        entries=entries,
        next_offset=end if has_more else None,
        next_cursor=query.cursor + "".join(_digest(story.lead) for story in order[:end]) if has_more else None,
        truncated=len(stories) <= end and not reader.has_ended,
    )


class _BoardReader:
    """Reads ever more of a board, and each item once."""

    def __init__(self, view: View, query: BoardQuery, now: int) -> None:
        self.has_ended = False
        self._store = view.store
        self._query = query
        self._oldest = now - parse_duration(query.max_age) if query.max_age else None
        self._source = query.source.strip().casefold()
        self._matches: dict[str, Document | None] = {}

    async def down_to(self, depth: int) -> list[Document]:
        """Of the board's first `depth` items, those that pass the filters, best first."""
        topics = [self._query.topic] if self._query.topic else await self._store.topics()
        ids = await self._store.ranked(self._query.board, topics, depth)
        self.has_ended = len(ids) < depth
        unread = [item_id for item_id in ids if item_id not in self._matches]
        for start in range(0, len(unread), _READ_AT_ONCE):
            chunk = unread[start : start + _READ_AT_ONCE]
            documents = await self._store.records([*map(item_key, chunk)])
            self._matches.update(zip(chunk, map(self._match, documents), strict=True))
        matches = (self._matches[item_id] for item_id in ids)
        return [item for item in matches if item]

    def _match(self, document: bytes | None) -> Document | None:
        if document is None:
            return None
        item = decode_item(document)
        if item.score is None:
            return None
        is_young = self._oldest is None or item.published >= self._oldest
        return document_of(item) if is_young and self._source in ("", (item.source or "").casefold()) else None


def _spread(stories: list[Story], query: BoardQuery, end: int, is_all: bool) -> list[Story] | None:
    """Fill whole pages until there are `end` entries. None if stories further down could change them.

    An entry that its source's limit keeps off a page is first in line for the next.
    """
    if len(stories) <= end and not is_all:
        return None
    if query.source or not query.per_source:
        return stories
    order: list[Story] = []
    waiting = stories.copy()
    while waiting and len(order) < end:
        taken: list[int] = []
        passed: list[int] = []
        counts: Counter[str] = Counter()
        for index, story in enumerate(waiting):
            source = (story.lead["source"] or "").casefold()
            counts[source] += 1
            if source and counts[source] > query.per_source:
                passed.append(index)
            else:
                taken.append(index)
            if len(taken) == query.limit or len(passed) == LOOKAHEAD:
                break
        else:
            if not is_all:
                return None
        indices = sorted((taken + passed)[: query.limit])
        order += [waiting[index] for index in indices]
        for index in reversed(indices):
            del waiting[index]
    return order


def _digest(item: Document) -> str:
    """A cursor is the digests of the entries shown so far, so that any server can go on from it."""
    return urlsafe_b64encode(blake2s(item["id"].encode()).digest()).decode()[:_DIGEST_CHARS]
