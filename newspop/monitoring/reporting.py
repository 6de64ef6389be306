"""Keep track of how a process's feeds, sources and webhooks fare, and tell `status` of it."""

import asyncio
import logging
import os
import socket
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Iterable, Mapping
from contextlib import suppress

import msgspec

from newspop_stream.errors import NewspopError
from newspop_stream.steady_clock import steady_time
from newspop_stream.stores.reports import EVERY, Check, Kind, Report
from newspop_stream.times import SECOND, wall_time

logger = logging.getLogger(__name__)

Publish = Callable[[str, Report], Awaitable[None]]
"""Takes the name of the process, and its report."""

MAX_FEEDS_LISTED = 500
"""A report must fit in a Kafka message, and is read at every scrape."""
_REASON_CHARS = 300
_REFUSALS_KEPT = 5
_LEAST_PAUSE_SECONDS = 1
_LAST_REPORT_SECONDS = 2


class Monitor:
    def __init__(self) -> None:
        self._checks: dict[tuple[Kind, str], Check] = {}
        self._refusals: deque[str] = deque(maxlen=_REFUSALS_KEPT)
        self._unauthorized = 0
        self._unauthorized_at: int | None = None
        self._has_news = asyncio.Event()

    def watch(self, kind: Kind, name: str) -> Check:
        """List it before its first attempt has ended."""
        return self._checks.setdefault((kind, name), Check(kind, name))

    def forget(self, kind: Kind, name: str) -> None:
        self._checks.pop((kind, name), None)

    def rename(self, kind: Kind, names: Mapping[str, str]) -> None:
        """From old names to new ones. All at once, since two may swap."""
        moved = [self._checks.pop((kind, old)) for old in names if (kind, old) in self._checks]
        for check in moved:
            check.name = names[check.name]
            self._checks[kind, check.name] = check

    def succeeded(self, kind: Kind, name: str) -> None:
        check = self.watch(kind, name)
        if check.failure or check.last_success is None:
            self._has_news.set()
        check.last_success = steady_time()
        check.failure = None
        check.failing_since = None

    def failed(self, kind: Kind, name: str, reason: str) -> None:
        check = self.watch(kind, name)
        if check.failure is None:
            self._has_news.set()
        check.failure = reason[:_REASON_CHARS]
        check.failing_since = check.failing_since or steady_time()

    def refused(self, reasons: Iterable[str]) -> None:
        self._refusals.extend(reason[:_REASON_CHARS] for reason in reasons)
        self._has_news.set()

    def unauthorized(self) -> None:
        """Anyone can cause these, so only the first brings a report forward."""
        if not self._unauthorized:
            self._has_news.set()
        self._unauthorized += 1
        self._unauthorized_at = wall_time()

    def report(self, has_stopped: bool = False) -> Report:
        checks = [msgspec.structs.replace(check) for check in _abridged(list(self._checks.values()))]
        return Report(
            at=wall_time(),
            checks=checks,
            refusals=list(self._refusals),
            has_stopped=has_stopped,
            unauthorized=self._unauthorized,
            unauthorized_at=self._unauthorized_at,
        )

    async def keep_reporting(self, role: str, publish: Publish) -> None:
        """Until cancelled: regularly, and soon after something begins or ceases to fail."""
        process = f"{role} {socket.gethostname()}:{os.getpid()}"
        try:
            while True:
                self._has_news.clear()
                await self._send(process, publish, has_stopped=False)
                await asyncio.sleep(_LEAST_PAUSE_SECONDS)
                with suppress(TimeoutError):
                    async with asyncio.timeout(EVERY / SECOND - _LEAST_PAUSE_SECONDS):
                        await self._has_news.wait()
        finally:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._send(process, publish, has_stopped=True), _LAST_REPORT_SECONDS)

    async def _send(self, process: str, publish: Publish, has_stopped: bool) -> None:
        if self._checks or self._refusals or self._unauthorized:
            try:
                await publish(process, self.report(has_stopped))
            except NewspopError as error:
                logger.debug("cannot report: %s", error)


def _abridged(checks: list[Check]) -> list[Check]:
    """Failing feeds come first. Past the limit, one check stands for those that fail, and one for the rest."""
    feeds = [check for check in checks if check.kind == "feed"]
    if len(feeds) <= MAX_FEEDS_LISTED:
        return checks
    feeds.sort(key=lambda check: check.failure is None)
    listed = [check for check in checks if check.kind != "feed"] + feeds[:MAX_FEEDS_LISTED]
    failing = [check for check in feeds[MAX_FEEDS_LISTED:] if check.failure is not None]
    others = [check for check in feeds[MAX_FEEDS_LISTED:] if check.failure is None]
    return listed + [_summary(group) for group in (failing, others) if group]


def _summary(feeds: list[Check]) -> Check:
    [(commonest_failure, _)] = Counter(check.failure for check in feeds).most_common(1)
    return Check(
        kind="feed",
        name=f"other failing feeds ({len(feeds)})" if commonest_failure else f"other feeds ({len(feeds)})",
        last_success=max((check.last_success for check in feeds if check.last_success), default=None),
        failure=commonest_failure,
        failing_since=min((check.failing_since for check in feeds if check.failing_since), default=None),
        count=len(feeds),
    )
