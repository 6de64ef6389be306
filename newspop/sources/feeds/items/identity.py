"""Give each entry an id that stays the same, even if the feed changes its guids, links or titles.

An entry that the feed has listed before keeps its id. Any other's is its link in canonical form, which needs no memory
and is the same in every feed, or a hash where it has no link to itself. An id that could not be derived again is
pinned: kept in the checkpoint, under a digest of its entry.
"""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from newspop.sources.feeds.items.matching import Matcher
from newspop.sources.feeds.items.memory import Memory, digest
from newspop.sources.feeds.parsing.entries import Entry
from newspop.sources.feeds.parsing.publishers import Authority
from newspop.sources.feeds.parsing.signatures import fingerprint
from newspop_stream.events import MAX_ID_CHARS
from newspop_stream.rules.identity import canonical_url, host_of
from newspop_stream.rules.links import is_opaque, main_host, without_session

_HASHED = "entry:"
_ENTRIES_PER_TURN = 500


async def assign_ids(feed: str, entries: Sequence[Entry], memory: Memory) -> list[tuple[str, Entry]]:
    """Each entry with its id. One that is listed again comes again as it first was."""
    keys = [(entry.link, entry.signature.title, entry.id_date) for entry in entries]
    distinct: dict[tuple[str, ...], Entry] = {}
    for key, entry in zip(keys, entries, strict=True):
        distinct.setdefault(key, entry)
    assigned = await _Poll(feed, list(distinct.values()), memory).assign()
    by_key = dict(zip(distinct, assigned, strict=True))
    return [by_key[key] for key in keys]


class _Poll:
    def __init__(self, feed: str, entries: Sequence[Entry], memory: Memory) -> None:
        self._feed = feed
        self._entries = entries
        self._memory = memory
        self._earlier = memory.history(feed).entries
        self._earlier_links = {signature.link for signature in self._earlier.values()}
        self._matcher = Matcher(memory.history(feed), entries)
        self._links = Counter(entry.link for entry in entries)
        self._ids: dict[int, str] = {}
        """By the entry's index."""
        self._taken: set[str] = set()

    async def assign(self) -> list[tuple[str, Entry]]:
        await self._take(self._matcher.unchanged())
        await self._take(self._pinned())
        await self._take(pair for pair in self._matcher.changed() if self._may_keep(*pair))
        await self._take(self._fresh())
        assigned = [(self._ids[index], entry) for index, entry in enumerate(self._entries)]
        for item_id, entry in assigned:
            if item_id != self._derived(entry) and not self._has_changing_link(item_id, entry):
                self._memory.pin(self._pin(entry), item_id)
        listed = {item_id: (_site(item_id, entry), entry.signature) for item_id, entry in assigned}
        self._memory.remember(self._feed, listed)
        return self._without_shared_aliases(assigned)

    async def _take(self, pairs: Iterable[tuple[int, str]]) -> None:
        for count, (index, item_id) in enumerate(pairs, 1):
            if index not in self._ids and item_id not in self._taken:
                self._ids[index] = item_id
                self._taken.add(item_id)
            if count % _ENTRIES_PER_TURN == 0:
                await asyncio.sleep(0)

    def _unassigned(self) -> list[tuple[int, Entry]]:
        return [(index, entry) for index, entry in enumerate(self._entries) if index not in self._ids]

    def _pinned(self) -> Iterator[tuple[int, str]]:
        for index, entry in self._unassigned():
            item_id = self._memory.pins.get(self._pin(entry))
            # An id that is another entry's link goes to that entry.
            if item_id and (item_id == entry.link or item_id not in self._links):
                yield index, item_id

    def _may_keep(self, index: int, item_id: str) -> bool:
        """Only a site's own feed may move an item to another site."""
        item = self._memory.items[item_id]
        entry = self._entries[index]
        if entry.site == item.site or entry.signature.path == self._earlier[item_id].path:
            return True
        is_own = item.authority > Authority.NONE or is_opaque(item.site)
        return is_own and not self._memory.is_in_another_feed(item_id, self._feed)

    def _fresh(self) -> Iterator[tuple[int, str]]:
        for index, entry in self._unassigned():
            derived = self._derived(entry)
            if derived == entry.link:
                yield index, self._id_at_link(entry)
            elif derived not in self._earlier:
                yield index, derived
            yield index, _HASHED + self._pin(entry)
            yield index, _HASHED + digest(self._pin(entry), index)

    def _id_at_link(self, entry: Entry) -> str:
        """The id of an entry that has a link of its own. It is the same in every feed that lists the entry."""
        signature = entry.signature
        items = self._memory.items
        bulletin = _HASHED + digest(signature.link, signature.title, signature.date or signature.guid)
        if bulletin in items:
            return bulletin
        is_reused = signature.link in self._earlier_links or entry.link in self._earlier
        known = self._memory.id_at(signature.link)
        if known and items[known].site == entry.site and self._memory.is_in_another_feed(known, self._feed):
            authority = entry.publisher.authority_over(entry.site)
            has_other_session = not is_reused and _sessionless_link(known) == signature.link
            if authority < items[known].authority or (authority == items[known].authority and has_other_session):
                return known
        return bulletin if is_reused else entry.link

    def _derived(self, entry: Entry) -> str:
        if entry.link and self._links[entry.link] == 1 and not entry.is_front_page and len(entry.link) <= MAX_ID_CHARS:
            return entry.link
        if not self._matcher.has_own_guid(entry):
            return _HASHED + digest(self._feed, entry.link, entry.signature.title, entry.id_date)
        # Guids that are mere places in the list come round again, each time with another date.
        part = (entry.guid, entry.id_date) if entry.guid.isdecimal() else (entry.guid,)
        return _HASHED + digest(self._feed, entry.link, *part)

    def _pin(self, entry: Entry) -> str:
        return digest(self._feed, entry.link, entry.signature.title, entry.id_date)

    def _has_changing_link(self, item_id: str, entry: Entry) -> bool:
        """A pin would be of no use at the next poll, and would push out one that is."""
        old = self._earlier.get(item_id)
        new = entry.signature
        has_session = fingerprint(entry.link) != new.link
        return has_session or (old is not None and old.path == new.path and old.link != new.link)

    def _without_shared_aliases(self, assigned: list[tuple[str, Entry]]) -> list[tuple[str, Entry]]:
        """An alias must not be the link or the guid of any other entry that the feed has listed."""
        known = self._earlier.values()
        uses = Counter(part for signature in known for part in {signature.guid, signature.link})
        checked = []
        for item_id, entry in assigned:
            own = (entry.signature.guid, entry.signature.link)
            aliases = [
                alias
                for alias in entry.aliases
                if all(uses[part] == (part in own) for part in (fingerprint(alias), _sessionless_link(alias)))
            ]
            checked.append((item_id, entry._replace(aliases=aliases)))
        return checked


def _sessionless_link(url: str) -> int:
    return fingerprint(canonical_url(without_session(url)))


def _site(item_id: str, entry: Entry) -> str:
    """A pin can give an entry the id of a link on another site."""
    host = host_of(item_id) or ""
    return entry.site if item_id.startswith(_HASHED) or host == host_of(entry.link) else main_host(host)
