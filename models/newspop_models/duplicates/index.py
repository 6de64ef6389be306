"""Sort items into stories, at a cost per item that does not depend on how many there are.

A story is known by the wording of its first item, and a later item joins only by matching that, so that stories
cannot drift or chain. Candidates come from MinHash bands (Broder's min-wise hashing), in a table of fixed size.
"""

from collections import Counter
from collections.abc import Collection
from itertools import count
from zlib import crc32

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from newspop_models.duplicates.similarity import MIN_LEAD_WORDS, Wording, similarity

MAX_CANDIDATES = 8

# Two hashes a band: titles that are only just alike share a band 97 times in 100, and such leads 93 times.
_TITLE_BANDS = 8
_LEAD_BANDS = 6
_BUCKET_BITS = 19
_BUCKET_SIZE = 8
_NUMBER_BITS = 40
_NUMBER_MASK = np.uint64((1 << _NUMBER_BITS) - 1)
_MULTIPLIERS = np.random.default_rng(0).integers(1 << 64, size=(2 * (_TITLE_BANDS + _LEAD_BANDS), 1), dtype=np.uint64)
_MULTIPLIERS |= np.uint64(1)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)

Keys = NDArray[np.uint64]


class _Story(Struct, gc=False):
    first: Wording
    members: dict[str, str | None]
    """Each one's link, by id."""


class StoryIndex:
    """Numbers the stories of the items that it is given.

    >>> from newspop_models.duplicates.similarity import wording
    >>> index = StoryIndex()
    >>> index.add("a", wording("Storm closes the port of Bergen", None, "Wire", 0), link=None)
    >>> index.add("b", wording("Storm closes port of Bergen - Post", None, "Post", 0), link=None)
    >>> list(index.members(index.story_of("a")))
    ['a', 'b']
    """

    def __init__(self) -> None:
        self._stories: dict[int, _Story] = {}
        self._story_of: dict[str, int] = {}
        self._linked: dict[str, tuple[int, int]] = {}
        """By link: its story, and how many items have it."""
        self._numbers = count(1)
        # An entry is a key's high bits and a story's number. The newest push the oldest out, so none is deleted.
        self._buckets = np.zeros((1 << _BUCKET_BITS, _BUCKET_SIZE), np.uint64)

    def add(self, item_id: str, words: Wording, link: str | None) -> None:
        """Items with equal links are one story, whatever their words. A known id is sorted anew."""
        self.discard(item_id)
        if link and link in self._linked:
            number, sharing = self._linked[link]
        else:
            number = self._story_for(words)
            sharing = 0
        self._stories[number].members[item_id] = link
        self._story_of[item_id] = number
        if link:
            self._linked[link] = number, sharing + 1

    def discard(self, item_id: str) -> None:
        number = self._story_of.pop(item_id, None)
        if number is None:
            return
        members = self._stories[number].members
        link = members.pop(item_id)
        if link:
            _, sharing = self._linked.pop(link)
            if sharing > 1:
                self._linked[link] = number, sharing - 1
        if not members:
            del self._stories[number]

    def story_of(self, item_id: str) -> int:
        return self._story_of[item_id]

    def members(self, story: int) -> Collection[str]:
        return self._stories[story].members.keys()

    def _story_for(self, words: Wording) -> int:
        """The story whose first item is most like this one, or else a new one."""
        keys = _keys(words)
        tags = keys & ~_NUMBER_MASK
        rows = (keys >> np.uint64(_NUMBER_BITS - _BUCKET_BITS)) % np.uint64(len(self._buckets))
        buckets = self._buckets[rows]
        matching_entries = buckets[(buckets & ~_NUMBER_MASK) == tags[:, None]]
        shared_bands = Counter((matching_entries & _NUMBER_MASK).tolist())
        candidates: list[int] = [number for number, _ in shared_bands.most_common() if number in self._stories]
        matches = [(similarity(words, self._stories[number].first), number) for number in candidates[:MAX_CANDIDATES]]
        best_similarity, number = max(matches, default=(0.0, 0))
        if not best_similarity:
            number = next(self._numbers)
            self._stories[number] = _Story(first=words, members={})
            self._buckets[rows] = np.column_stack((tags | np.uint64(number), buckets[:, :-1]))
        return number


def _keys(words: Wording) -> Keys:
    # The whole title counts as many bands, so that an exact copy is found among thousands that share its template.
    parts = [np.full(_TITLE_BANDS, crc32(words.title), np.uint64)]
    if words.title:
        parts.append(_bands(np.array(words.title, np.uint64), _MULTIPLIERS[: 2 * _TITLE_BANDS]))
    if len(words.lead) >= MIN_LEAD_WORDS:
        parts.append(_bands(np.array(words.lead, np.uint64), _MULTIPLIERS[2 * _TITLE_BANDS :]))
    return np.concatenate(parts) * _SCRAMBLE


def _bands(checksums: Keys, multipliers: Keys) -> Keys:
    min_hashes: Keys = (multipliers * checksums).min(axis=1)
    return min_hashes[::2] ^ min_hashes[1::2]
