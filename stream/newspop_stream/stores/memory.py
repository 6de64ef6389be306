"""The embedded store: the same behaviour as Redis, with no server."""

import heapq
from collections.abc import AsyncIterator, Mapping, Sequence
from itertools import groupby, islice

from msgspec import Struct, field
from sortedcontainers import SortedList

from newspop_stream.errors import Fenced
from newspop_stream.rules.counting.silence import Heard
from newspop_stream.rules.counting.traffic import DailyCounters
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.heartbeat import Heartbeat
from newspop_stream.stores.keys import TOP
from newspop_stream.stores.protocol import MAX_QUEUED_EXAMPLES, Commit, RegistryUpdate, StreamState
from newspop_stream.stores.reports import FORGOTTEN_AFTER, Report
from newspop_stream.stores.webhook_queues import MemoryWebhookQueues, Queue
from newspop_stream.times import format_time


class Contents(Struct):
    """All that lasts. A snapshot of `newspop run` holds it, so its fields are a stored format."""

    clock: int = 0
    since: int | None = None
    offsets: dict[str, int] = {}
    times: dict[str, int] = {}
    heard: set[Heard] = set()
    records: dict[str, bytes] = {}
    due: dict[str, int] = {}
    boards: dict[tuple[str, str], dict[str, float]] = {}
    stats: dict[str, int] = {}
    typical: dict[str, int] = {}
    examples: list[bytes] = []
    registry: bytes | None = None
    files: dict[int, bytes] = {}
    gauges: dict[str, str] = {}
    webhook_queues: dict[str, Queue] = field(default_factory=dict, name="notices")
    daily: dict[int, dict[str, float]] = {}
    meta: dict[str, str] = {}


class MemoryStore:
    """`rules` are only for `meta` to report."""

    def __init__(self, contents: Contents | None = None, rules: Rules | None = None) -> None:
        self._contents = contents or Contents()
        self._settings = (rules or Rules()).durations()
        self._due = _DueIndex(self._contents.due)
        self.webhook_queues = MemoryWebhookQueues(self._contents)
        self._heartbeats: dict[str, Heartbeat] = {}
        self._reports: dict[str, Report] = {}
        self._orders: dict[tuple[str, str], SortedList] = {}
        """Kept only for the boards that `ranked` has been asked for, so that a replay does not pay for them."""

    def go_back_to(self, contents: Contents) -> None:
        """Return to earlier contents, except for the webhook queues: what has been sent must not be sent again."""
        for name in set(contents.__struct_fields__) - {"webhook_queues"}:
            setattr(self._contents, name, getattr(contents, name))
        self._due = _DueIndex(contents.due)
        self._orders = {}

    async def meta(self) -> dict[str, str]:
        times = {"clock": self._contents.clock, "since": self._contents.since}
        return self._settings | self._contents.meta | {name: str(time) for name, time in times.items() if time}

    async def set_meta(self, fields: Mapping[str, str]) -> None:
        self._contents.meta.update(fields)

    async def heartbeats(self) -> dict[str, Heartbeat]:
        return dict(self._heartbeats)

    async def beat(self, worker: str, heartbeat: Heartbeat) -> None:
        self._heartbeats[worker] = heartbeat

    async def reports(self) -> dict[str, Report]:
        return dict(self._reports)

    async def report(self, process: str, report: Report) -> None:
        self._reports = {name: last for name, last in self._reports.items() if report.at - last.at <= FORGOTTEN_AFTER}
        self._reports[process] = report

    async def count(self, name: str, amount: int) -> None:
        self._contents.stats[name] = self._contents.stats.get(name, 0) + amount

    async def unsent_batches(self) -> int:
        return 0

    async def progress(self) -> StreamState:
        contents = self._contents
        return StreamState(
            clock=contents.clock,
            since=contents.since,
            offsets=dict(contents.offsets),
            times=dict(contents.times),
            heard=list(contents.heard),
            waiting=contents.stats.get("waiting", 0),
            days=list(contents.daily),
        )

    async def records(self, keys: Sequence[str]) -> list[bytes | None]:
        return list(map(self._contents.records.get, keys))

    async def due(self, before: int, limit: int | None) -> list[str]:
        return self._due.before(before, limit)

    async def typical(self, names: Sequence[str]) -> dict[str, int]:
        return {name: self._contents.typical[name] for name in names if name in self._contents.typical}

    async def daily(self, days: Sequence[int], names: Sequence[str]) -> DailyCounters:
        by_day = {day: self._contents.daily.get(day, {}) for day in days}
        return {(day, name): counters[name] for day, counters in by_day.items() for name in names if name in counters}

    async def commit(self, commit: Commit, *, insist: bool = False) -> list[str]:
        for update in commit.offset_updates:
            if self._contents.offsets.get(update.partition) != update.start:
                raise Fenced(update.partition)
        records = self._contents.records
        conflicts = [key for key, value in commit.expected.items() if records.get(key) != value]
        if conflicts:
            return conflicts
        self._advance(commit)
        for key, value in commit.records.items():
            if value is None:
                records.pop(key, None)
            else:
                records[key] = value
        for key, time in commit.due.items():
            self._due.set(key, time)
        self._rank(commit)
        self._count(commit)
        if commit.examples:
            self._contents.examples += commit.examples
            del self._contents.examples[:-MAX_QUEUED_EXAMPLES]
        return []

    def _advance(self, commit: Commit) -> None:
        contents = self._contents
        for update in commit.offset_updates:
            contents.offsets[update.partition] = update.end
            contents.times[update.partition] = update.time
        contents.clock = max(contents.clock, commit.clock)
        contents.since = commit.since if contents.since is None else min(contents.since, commit.since)
        contents.heard = {heard for heard in (*contents.heard, *commit.heard) if heard[2] >= commit.oldest_hour}

    def _count(self, commit: Commit) -> None:
        contents = self._contents
        contents.gauges.update(commit.gauges)
        for name, amount in commit.stats.items():
            contents.stats[name] = contents.stats.get(name, 0) + amount
        for name, amount in commit.typical.items():
            contents.typical[name] = contents.typical.get(name, 0) + amount
            if not contents.typical[name]:
                del contents.typical[name]
        for (day, name), gain in commit.daily.items():
            daily = contents.daily.setdefault(day, {})
            daily[name] = daily.get(name, 0) + gain
        for (day, name), time in commit.earliest.items():
            daily = contents.daily.setdefault(day, {})
            daily[name] = min(daily.get(name, time), time)
        for day in commit.forgotten_days:
            contents.daily.pop(day, None)

    def _rank(self, commit: Commit) -> None:
        for name, scores in commit.boards.items():
            board = self._contents.boards.setdefault(name, {})
            order = self._orders.get(name)
            for item_id, score in scores.items():
                if order is not None:
                    if item_id in board:
                        order.remove((board[item_id], item_id))
                    if score is not None:
                        order.add((score, item_id))
                if score is None:
                    board.pop(item_id, None)
                else:
                    board[item_id] = score
            if not board:
                del self._contents.boards[name]
                self._orders.pop(name, None)

    async def topics(self) -> list[str]:
        return sorted(topic for board, topic in self._contents.boards if board == TOP)

    async def ranked_ids(self, topic: str, step: int) -> AsyncIterator[list[str]]:
        ids = list(self._contents.boards.get((TOP, topic), ()))
        for start in range(0, len(ids), step):
            yield ids[start : start + step]

    async def ranked(self, board: str, topics: Sequence[str], k: int) -> list[str]:
        names = [(board, topic) for topic in topics if (board, topic) in self._contents.boards]
        merged = heapq.merge(*(reversed(self._order_of(name)) for name in names), reverse=True)
        # An item with several topics comes several times in a row.
        return [item_id for (_, item_id), _ in islice(groupby(merged), k)]

    def _order_of(self, name: tuple[str, str]) -> SortedList:
        if name not in self._orders:
            scores = self._contents.boards[name]
            self._orders[name] = SortedList((score, item_id) for item_id, score in scores.items())
        return self._orders[name]

    async def board_sizes(self) -> dict[str, int]:
        return {topic: len(self._contents.boards[TOP, topic]) for topic in await self.topics()}

    async def stats(self) -> dict[str, str]:
        clock = {"clock": format_time(self._contents.clock)} if self._contents.clock else {}
        return {name: str(value) for name, value in self._contents.stats.items()} | self._contents.gauges | clock

    async def examples(self, limit: int) -> tuple[int, list[bytes]]:
        return self._contents.stats.get("examples", 0), self._contents.examples[-limit:] if limit else []

    async def registry(self) -> bytes | None:
        return self._contents.registry

    async def model_file(self, version: int) -> bytes | None:
        return self._contents.files.get(version)

    async def has_model(self, version: int) -> bool:
        return self._contents.registry is not None and version in self._contents.files

    async def update_registry(self, update: RegistryUpdate) -> bool:
        if self._contents.registry != update.expected:
            return False
        self._contents.registry = update.registry
        files = {**self._contents.files, **update.files}
        self._contents.files = {version: file for version, file in files.items() if file}
        self._contents.gauges.update(update.stats)
        return True


class _DueIndex:
    """The timer queue: a heap whose outdated entries are dropped when they come to the top."""

    def __init__(self, times: dict[str, int]) -> None:
        self._times = times
        self._heap = sorted((time, key) for key, time in times.items())

    def set(self, key: str, time: int | None) -> None:
        if time is None:
            self._times.pop(key, None)
        else:
            self._times[key] = time
            heapq.heappush(self._heap, (time, key))

    def before(self, before: int, limit: int | None) -> list[str]:
        found: dict[str, int] = {}
        while self._heap and self._heap[0][0] < before and len(found) != limit:
            time, key = heapq.heappop(self._heap)
            if self._times.get(key) == time:
                found[key] = time
        for key, time in found.items():
            heapq.heappush(self._heap, (time, key))
        return list(found)
