"""What happens on Bluesky, from Jetstream's frames.

Each `time_us` is when Jetstream saw the event. A record's own `createdAt` is whatever its author says.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

POSTS = "app.bsky.feed.post"
REPOSTS = "app.bsky.feed.repost"
_MAX_TEXT_CHARS = 3000
# An account that is deactivated or suspended is expected back, with its records.
_CLOSED = ("deleted", "takendown")


class Post(msgspec.Struct, gc=False):
    time_us: int
    uri: str
    record: dict[str, Any]
    """As its author wrote it, so any field may hold anything."""

    @property
    def text(self) -> str:
        text = self.record.get("text")
        return text[:_MAX_TEXT_CHARS] if isinstance(text, str) else ""

    @property
    def url(self) -> str:
        *_, author, _, key = self.uri.split("/")
        return f"https://bsky.app/profile/{author}/post/{key}"

    @property
    def quoted(self) -> str | None:
        """The URI of the record that it embeds."""
        embed = self.record.get("embed")
        kind = _at(embed, "$type")
        if kind == "app.bsky.embed.recordWithMedia":
            return _uri_in(_at(_at(embed, "record"), "record"))
        return _uri_in(_at(embed, "record")) if kind == "app.bsky.embed.record" else None

    def links(self) -> Iterator[str]:
        for facet in _list(self.record.get("facets")):
            for feature in _list(_at(facet, "features")):
                if _at(feature, "$type") == "app.bsky.richtext.facet#link" and _uri_in(feature):
                    yield feature["uri"]
        embed = self.record.get("embed")
        if _at(embed, "$type") == "app.bsky.embed.recordWithMedia":
            embed = _at(embed, "media")
        if _at(embed, "$type") == "app.bsky.embed.external":
            uri = _uri_in(_at(embed, "external"))
            if uri:
                yield uri


class Repost(msgspec.Struct, gc=False):
    time_us: int
    uri: str
    subject: str
    """The URI of the post."""


class Deletion(msgspec.Struct, gc=False):
    time_us: int
    uri: str


class Closure(msgspec.Struct, gc=False):
    """An account was deleted or taken down. No deletions follow for its records."""

    time_us: int
    did: str


Event = Post | Repost | Deletion | Closure


class _Commit(msgspec.Struct, gc=False):
    operation: str
    collection: str
    rkey: str
    record: dict[str, Any] | None = None


class _Account(msgspec.Struct, gc=False):
    active: bool
    status: str | None = None


class _Frame(msgspec.Struct, gc=False):
    did: str
    time_us: int
    commit: _Commit | None = None
    account: _Account | None = None


_decode = msgspec.json.Decoder(_Frame).decode


def parse_event(data: bytes) -> Event | None:
    """None for a frame that is malformed, or of no use to us."""
    try:
        frame = _decode(data)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    if frame.account and not frame.account.active and frame.account.status in _CLOSED:
        return Closure(frame.time_us, frame.did)
    commit = frame.commit
    if not commit or commit.collection not in (POSTS, REPOSTS):
        return None
    uri = f"at://{frame.did}/{commit.collection}/{commit.rkey}"
    if commit.operation == "delete":
        return Deletion(frame.time_us, uri)
    if commit.operation != "create" or not commit.record:
        return None
    if commit.collection == POSTS:
        return Post(frame.time_us, uri, commit.record)
    subject = _uri_in(commit.record.get("subject"))
    return Repost(frame.time_us, uri, subject) if subject else None


def _uri_in(value: object) -> str | None:
    uri = _at(value, "uri")
    return uri if isinstance(uri, str) else None


def _at(value: object, key: str) -> Any:
    return value.get(key) if isinstance(value, dict) else None


def _list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
