"""Turn Bluesky's events into increments: 1 for each account that shares a link, and 0 to show there is no outage."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from newspop.sinks.protocol import Message
from newspop.sources.bluesky.events import Closure, Deletion, Event, Post, Repost
from newspop.sources.bluesky.jetstream import MICROS
from newspop.sources.bluesky.shares import Shares
from newspop.sources.bluesky.sites import Followed
from newspop_stream.times import DAY, HOUR, format_time

PLATFORM = "bluesky"
# A link may be shared before its item is published.
_SPAN_BEYOND_HORIZON = 2 * DAY
_SITE = "site "


class Counter:
    """`table` has the records of `Shares`, and when each site last had its zero."""

    def __init__(self, followed: Followed, table: Mapping[str, Any], heard_us: int) -> None:
        self._followed = followed
        records = {key: value for key, value in table.items() if not key.startswith(_SITE)}
        self.shares = Shares(records, followed.links, (followed.horizon + _SPAN_BEYOND_HORIZON) * MICROS)
        self._hour_heard = _hour(heard_us)
        self._announced = {key.removeprefix(_SITE): time for key, time in table.items() if key.startswith(_SITE)}
        self._sites_checked: frozenset[str] | None = None
        self._site_changes: dict[str, int | None] = {}

    def count(self, event: Event, own: Sequence[str] = ()) -> list[Message]:
        """`own` are the links in a post itself that count."""
        shares = self.shares
        match event:
            case Repost():
                urls = shares.reposted(event.subject)
                return _increments(event, 1, shares.add(event.uri, event.time_us, (), urls)) if urls else []
            case Post():
                return _increments(event, 1, shares.add(event.uri, event.time_us, own, shares.quoted(event.quoted)))
            case Deletion():
                return _increments(event, -1, shares.delete(event.uri))
            case Closure():
                return _increments(event, -1, shares.delete_account(event.did))

    def zeros(self, post: Post) -> list[Message]:
        """The increments of 0 that are due. They go only with a post, so that they never hide an outage."""
        is_new_hour = _hour(post.time_us) > self._hour_heard
        if not is_new_hour and self._followed.sites is self._sites_checked:
            return []
        zeros = _increments(post, 0, [f"https://{site}/" for site in self._due_sites(post.time_us // MICROS)])
        if is_new_hour:
            self._hour_heard = _hour(post.time_us)
            # Rule 2 would take hours in which nobody shares our links for an outage.
            zeros.append(listening(post))
        return zeros

    def take_changes(self, now_us: int) -> dict[str, Any]:
        self.shares.expire(now_us)
        changes = {**self.shares.take_changes(), **self._site_changes}
        self._site_changes = {}
        return changes

    def _due_sites(self, now: int) -> list[str]:
        """By rule 2, silence means 0 only on a site that the platform has lately named."""
        self._sites_checked = self._followed.sites
        for site, time in list(self._announced.items()):
            if time <= now - DAY:
                del self._announced[site]
                self._site_changes[_SITE + site] = None
        due = sorted(self._followed.sites.difference(self._announced))
        for site in due:
            self._announced[site] = now
            self._site_changes[_SITE + site] = now
        return due


def listening(event: Event) -> Message:
    return _increment(event, 0, id="bluesky:listening")


def _increments(event: Event, delta: int, urls: Iterable[str]) -> list[Message]:
    return [_increment(event, delta, url=url) for url in urls]


def _increment(event: Event, delta: int, **target: str) -> Message:
    observed = format_time(event.time_us // MICROS)
    return {"type": "feedback", **target, "delta": delta, "platform": PLATFORM, "observed_at": observed}


def _hour(time_us: int) -> int:
    return time_us // MICROS // HOUR
