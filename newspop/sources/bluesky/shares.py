"""Which accounts share which links, by the posts and reposts that they have not deleted.

Each increment follows from a change to these records, so events that come again in their order leave the sum as it was.
"""

import logging
from collections.abc import Iterable, Mapping, Sequence
from hashlib import blake2b
from typing import Any, NamedTuple

from newspop.sources.bluesky.events import POSTS
from newspop_stream.rules.identity import canonical_url
from newspop_stream.rules.links import LinkRules

logger = logging.getLogger(__name__)

MAX_SHARES = 500_000
_CHARS_PER_SHARE = 256
_LAPSES_AT_A_TIME = 10_000
_DIGEST_CHARS = 16


class _Record(NamedTuple):
    time_us: int
    urls: Sequence[str]
    own: int
    """How many of the first URLs are in the post itself. The rest are in the one that it quotes or reposts."""

    @property
    def size(self) -> int:
        return sum(1 + len(url) // _CHARS_PER_SHARE for url in self.urls)


class Shares:
    """A record's name is a digest of its account and one of its path, so no account is stored."""

    def __init__(self, table: Mapping[str, Any], links: LinkRules, span_us: int) -> None:
        self._links = links
        self._span_us = span_us
        self._records: dict[str, _Record] = {}
        """By name, the oldest first."""
        self._names: dict[str, list[str]] = {}
        """By account."""
        self._counted: dict[int, tuple[str, int]] = {}
        """For an account and a link: the spelling that was counted, and how many records share it."""
        self._size = 0
        self._has_warned = False
        self._changes: dict[str, _Record | None] = {}
        for name, saved in sorted(table.items(), key=lambda entry: entry[1][0]):
            self._remember(name, _Record(*saved))

    def reposted(self, uri: str) -> Sequence[str]:
        """The links that a repost of this post shares."""
        post = self._post(uri)
        return post.urls if post else ()

    def quoted(self, uri: str | None) -> Sequence[str]:
        """A quote of a quote no longer shows the link, so only the post's own are shared."""
        post = self._post(uri) if uri else None
        return post.urls[: post.own] if post else ()

    def add(self, uri: str, time_us: int, own: Sequence[str], others: Sequence[str]) -> list[str]:
        """Returns the links that the account did not share before."""
        if not (own or others):
            return []
        name = _name(uri)
        if name in self._records:
            return []
        urls = {self._share_of(name, url): url for url in own}
        own_count = len(urls)
        for url in others:
            urls.setdefault(self._share_of(name, url), url)
        # A share is taken back in the spelling that was counted, whichever of the account's records goes last.
        spellings = tuple(self._counted[share][0] if share in self._counted else url for share, url in urls.items())
        record = _Record(time_us, spellings, own_count)
        self._changes[name] = record
        return self._remember(name, record)

    def __contains__(self, uri: str) -> bool:
        return _name(uri) in self._records

    def delete(self, uri: str) -> list[str]:
        """Returns the links that the account no longer shares."""
        return self._forget([_name(uri)]) if uri in self else []

    def delete_account(self, did: str) -> list[str]:
        return self._forget(list(self._names.get(_digest(did), ())))

    def expire(self, now_us: int) -> None:
        """Forget the oldest records. Their shares stay counted."""
        names: list[str] = []
        excess = self._size - MAX_SHARES
        for name, record in self._records.items():
            has_lapsed = record.time_us < now_us - self._span_us
            if excess <= 0 and (not has_lapsed or len(names) >= _LAPSES_AT_A_TIME):
                break
            if not (has_lapsed or self._has_warned):
                logger.warning("over %d shares on Bluesky, so the oldest are forgotten early", MAX_SHARES)
                self._has_warned = True
            names.append(name)
            excess -= record.size
        self._forget(names)

    @property
    def has_changed(self) -> bool:
        return bool(self._changes)

    def take_changes(self) -> Mapping[str, Any]:
        """The changes to the checkpoint's table since the last call."""
        changes = self._changes
        self._changes = {}
        return changes

    def _post(self, uri: str) -> _Record | None:
        return self._records.get(_name(uri)) if f"/{POSTS}/" in uri else None

    def _remember(self, name: str, record: _Record) -> list[str]:
        self._records[name] = record
        self._names.setdefault(name[:_DIGEST_CHARS], []).append(name)
        self._size += record.size
        new = []
        for url in record.urls:
            share = self._share_of(name, url)
            spelling, records = self._counted.get(share, (url, 0))
            self._counted[share] = (spelling, records + 1)
            if not records:
                new.append(url)
        return new

    def _forget(self, names: Iterable[str]) -> list[str]:
        ended = []
        for name in names:
            record = self._records.pop(name)
            self._changes[name] = None
            self._size -= record.size
            account = name[:_DIGEST_CHARS]
            self._names[account].remove(name)
            if not self._names[account]:
                del self._names[account]
            for url in record.urls:
                share = self._share_of(name, url)
                spelling, records = self._counted.pop(share)
                if records > 1:
                    self._counted[share] = (spelling, records - 1)
                else:
                    ended.append(spelling)
        return ended

    def _share_of(self, name: str, url: str) -> int:
        """A hash of account and link. It is never stored, so the settings for links may change between runs."""
        return hash((name[:_DIGEST_CHARS], self._links.key(canonical_url(url))))


def _name(uri: str) -> str:
    did, _, path = uri.removeprefix("at://").partition("/")
    return _digest(did) + _digest(path)


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=_DIGEST_CHARS // 2).hexdigest()
