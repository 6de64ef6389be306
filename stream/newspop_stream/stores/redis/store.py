"""The Redis store."""

import asyncio
import heapq
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import NamedTuple
from uuid import uuid4

import msgspec
from redis import WatchError
from redis.asyncio import Redis

from newspop_stream.errors import Fenced
from newspop_stream.rules.counting.traffic import DailyCounters
from newspop_stream.stores import keys, reports
from newspop_stream.stores.heartbeat import FORGOTTEN_AFTER, Heartbeat
from newspop_stream.stores.protocol import Commit, LastRecord, RegistryUpdate, StreamState
from newspop_stream.stores.redis.client import call, open_client, translating_errors
from newspop_stream.stores.redis.keyspace import SCRIPT_KEYS, RedisKeyspace, as_text
from newspop_stream.stores.redis.plan import encode_expected, encode_plan
from newspop_stream.stores.redis.webhook_queues import RedisWebhookQueues
from newspop_stream.stores.reports import Report

_WAIT_FOR_TURN_SECONDS = 0.002
_RIVALS_REMEMBERED_SECONDS = 1
_SCRIPT = files(__package__).joinpath("commit.lua").read_bytes()


class StoredOffset(NamedTuple):
    offset: int
    last_record: LastRecord | None


@asynccontextmanager
async def open_redis(url: str, prefix: str) -> AsyncIterator["RedisStore"]:
    """Connect, and refuse data in a newer format than we know."""
    async with open_client(url) as client:
        store = RedisStore(client, prefix)
        await store.meta()
        yield store


class RedisStore(RedisKeyspace):
    def __init__(self, client: Redis, prefix: str) -> None:
        super().__init__(client, prefix)
        self.webhook_queues = RedisWebhookQueues(client, self._prefix)
        self.commit_in_flight = asyncio.Event()
        """Set while Redis works on a commit, which leaves our processor free."""
        self._writer = uuid4().hex
        self._has_rivals_until = 0.0
        self._ranked = client.register_script(files(__package__).joinpath("ranked.lua").read_text())

    async def progress(self) -> StreamState:
        reading = self._redis.pipeline()
        reading.hmget(self._prefix + keys.META, "clock", "since", "last_write", "settings")
        reading.hgetall(self._prefix + keys.OFFSETS).hgetall(self._prefix + keys.TIMES)
        reading.zrange(self._prefix + keys.HEARD, 0, -1).hget(self._prefix + keys.STATS, "waiting")
        reading.zrange(self._prefix + keys.DAYS, 0, -1)
        with translating_errors(self._redis):
            (clock, since, last_write, settings), offsets, times, members, waiting, days = await reading.execute()
        parts = (member.decode().split(" ", 2) for member in members)
        heard = [(platform, is_total == "1", int(hour)) for hour, is_total, platform in parts]
        return StreamState(
            clock=int(clock or 0),
            since=since and int(since),
            offsets=_numbers(offsets),
            times=_numbers(times),
            heard=heard,
            waiting=int(waiting or 0),
            days=list(map(int, days)),
            last_write=(last_write or b"").decode(),
            settings=(settings or b"").decode(),
        )

    async def stored_offsets(self) -> dict[str, StoredOffset]:
        """Where to resume, by partition."""
        reading = self._redis.pipeline().hgetall(self._prefix + keys.OFFSETS).hgetall(self._prefix + keys.LAST_RECORDS)
        with translating_errors(self._redis):
            offsets, last_records = await reading.execute()
        lasts = {name: LastRecord(*map(int, text.split())) for name, text in as_text(last_records).items()}
        return {name: StoredOffset(offset, lasts.get(name)) for name, offset in _numbers(offsets).items()}

    async def records(self, keys: Sequence[str]) -> list[bytes | None]:
        if not keys:
            return []
        prefix = self._prefix
        with translating_errors(self._redis):
            return list(await call(self._redis, ("MGET", *[prefix + key for key in keys])))

    async def due(self, before: int, limit: int | None) -> list[str]:
        with translating_errors(self._redis):
            due = await self._redis.zrangebyscore(self._prefix + keys.DUE, "-inf", f"({before}", 0, limit or -1)
        return [key.decode() for key in due]

    async def typical(self, names: Sequence[str]) -> dict[str, int]:
        if not names:
            return {}
        with translating_errors(self._redis):
            values = await self._redis.hmget(self._prefix + keys.TYPICAL, names)
        return {name: int(value) for name, value in zip(names, values, strict=True) if value is not None}

    async def daily(self, days: Sequence[int], names: Sequence[str]) -> DailyCounters:
        if not names:
            return {}
        reading = self._redis.pipeline()
        for day in days:
            reading.hmget(self._prefix + keys.day_key(day), names)
        with translating_errors(self._redis):
            rows = await reading.execute()
        return {
            (day, name): float(value)
            for day, values in zip(days, rows, strict=True)
            for name, value in zip(names, values, strict=True)
            if value is not None
        }

    async def commit(self, commit: Commit, *, insist: bool = False) -> list[str]:
        script_keys = [self._prefix + key for key in SCRIPT_KEYS]
        plan = encode_plan(commit, self._prefix, self._writer, insist)
        # A lone writer need not send back all that it has read, which is half of the work.
        is_checked = not commit.last_write or time.monotonic() < self._has_rivals_until
        while True:
            expected = encode_expected(commit, self._prefix) if is_checked else b""
            with translating_errors(self._redis):
                # Redis keeps a script that it has compiled, so sending the text each time costs next to nothing.
                command = ("EVAL", _SCRIPT, len(script_keys), *script_keys, plan, commit.outbox or b"", expected)
                try:
                    verdict, *names = await call(self._redis, command, self.commit_in_flight.set)
                finally:
                    self.commit_in_flight.clear()
            if verdict == b"fenced":
                raise Fenced(names[0].decode())
            if verdict != b"alone":
                is_checked = True
                self._has_rivals_until = time.monotonic() + _RIVALS_REMEMBERED_SECONDS
            if verdict == b"wait":
                await asyncio.sleep(_WAIT_FOR_TURN_SECONDS)
            elif verdict != b"unchecked":
                return [key.decode().removeprefix(self._prefix) for key in names]

    async def topics(self) -> list[str]:
        with translating_errors(self._redis):
            return sorted(topic.decode() for topic in await self._redis.smembers(self._prefix + keys.TOPICS))

    async def ranked_ids(self, topic: str, step: int) -> AsyncIterator[list[str]]:
        cursor = None
        while cursor != 0:
            with translating_errors(self._redis):
                cursor, members = await self._redis.zscan(
                    self._prefix + keys.board_key(keys.TOP, topic), cursor or 0, count=step
                )
            yield [item_id.decode() for item_id, _ in members]

    async def ranked(self, board: str, topics: Sequence[str], k: int) -> list[str]:
        boards = [self._prefix + keys.board_key(board, topic) for topic in topics]
        with translating_errors(self._redis):
            if len(boards) == 1:
                return [item_id.decode() for item_id in await self._redis.zrevrange(boards[0], 0, k - 1)]
            rows = await self._ranked(boards, [k])
        best = heapq.nlargest(k, zip(map(float, rows[1::2]), rows[::2], strict=True))
        return [item_id.decode() for _, item_id in best]

    async def board_sizes(self) -> dict[str, int]:
        topics = await self.topics()
        reading = self._redis.pipeline()
        for topic in topics:
            reading.zcard(self._prefix + keys.board_key(keys.TOP, topic))
        with translating_errors(self._redis):
            return dict(zip(topics, await reading.execute(), strict=True))

    async def stats(self) -> dict[str, str]:
        with translating_errors(self._redis):
            return as_text(await self._redis.hgetall(self._prefix + keys.STATS))

    async def examples(self, limit: int) -> tuple[int, list[bytes]]:
        reading = self._redis.pipeline().hget(self._prefix + keys.STATS, "examples")
        if limit:
            reading.xrevrange(self._prefix + keys.EXAMPLES, count=limit)
        with translating_errors(self._redis):
            total, *found = await reading.execute()
        return int(total or 0), [fields[b"example"] for entries in found for _, fields in reversed(entries)]

    async def registry(self) -> bytes | None:
        return await self._models_field("registry")

    async def model_file(self, version: int) -> bytes | None:
        return await self._models_field(str(version))

    async def has_model(self, version: int) -> bool:
        reading = self._redis.pipeline()
        for name in ("registry", str(version)):
            reading.hexists(self._prefix + "models", name)
        with translating_errors(self._redis):
            return all(await reading.execute())

    async def _models_field(self, name: str) -> bytes | None:
        with translating_errors(self._redis):
            value: bytes | None = await self._redis.hget(self._prefix + keys.MODELS, name)
        return value

    async def update_registry(self, update: RegistryUpdate) -> bool:
        models = self._prefix + keys.MODELS
        with translating_errors(self._redis):
            async with self._redis.pipeline() as writing:
                await writing.watch(models)
                if await writing.hget(models, "registry") != update.expected:
                    return False
                writing.multi()
                writing.hset(models, "registry", update.registry)
                for version, file in update.files.items():
                    if file:
                        writing.hset(models, version, file)
                    else:
                        writing.hdel(models, version)
                if update.stats:
                    writing.hset(self._prefix + keys.STATS, mapping=update.stats)
                try:
                    await writing.execute()
                except WatchError:
                    return False
        return True

    async def heartbeats(self) -> dict[str, Heartbeat]:
        with translating_errors(self._redis):
            stored = as_text(await self._redis.hgetall(self._prefix + keys.WORKERS))
        return {name: msgspec.json.decode(text, type=Heartbeat) for name, text in stored.items()}

    async def beat(self, worker: str, heartbeat: Heartbeat | None) -> None:
        """None takes the worker off the list. Those that have long been silent go too."""
        others = (await self.heartbeats()).items()
        gone = [name for name, last in others if heartbeat and heartbeat.at - last.at > FORGOTTEN_AFTER]
        writing = self._redis.pipeline().hdel(self._prefix + keys.WORKERS, worker, *gone)
        if heartbeat:
            writing.hset(self._prefix + keys.WORKERS, worker, msgspec.json.encode(heartbeat))
        with translating_errors(self._redis):
            await writing.execute()

    async def reports(self) -> dict[str, Report]:
        with translating_errors(self._redis):
            stored = as_text(await self._redis.hgetall(self._prefix + keys.REPORTS))
        return {name: msgspec.json.decode(text, type=Report) for name, text in stored.items()}

    async def report(self, process: str, report: Report) -> None:
        gone = [name for name, last in (await self.reports()).items() if report.at - last.at > reports.FORGOTTEN_AFTER]
        writing = self._redis.pipeline().hdel(self._prefix + keys.REPORTS, process, *gone)
        writing.hset(self._prefix + keys.REPORTS, process, msgspec.json.encode(report))
        with translating_errors(self._redis):
            await writing.execute()

    async def count(self, name: str, amount: int) -> None:
        with translating_errors(self._redis):
            await self._redis.hincrby(self._prefix + keys.STATS, name, amount)

    async def wall_time(self) -> int:
        """By Redis's clock. The ACL that we document does not allow TIME, but a stream's id begins with the time."""
        key = self._prefix + keys.TIME
        with translating_errors(self._redis):
            entry_id, _ = await self._redis.pipeline().xadd(key, {"": ""}).delete(key).execute()
        return int(entry_id.partition(b"-")[0])

    async def unsent(self, limit: int, wait_ms: int | None) -> dict[bytes, bytes]:
        """The oldest outbox entries, by their ids."""
        with translating_errors(self._redis):
            streams = await self._redis.xread({self._prefix + keys.OUTBOX: 0}, limit, wait_ms)
        return {entry_id: fields[b"batch"] for _, entries in streams for entry_id, fields in entries}

    async def unsent_batches(self) -> int:
        with translating_errors(self._redis):
            return int(await self._redis.xlen(self._prefix + keys.OUTBOX))

    async def mark_sent(self, entry_ids: Sequence[bytes]) -> None:
        with translating_errors(self._redis):
            await self._redis.xdel(self._prefix + keys.OUTBOX, *entry_ids)


def _numbers(fields: dict[bytes, bytes]) -> dict[str, int]:
    return {name.decode(): int(value) for name, value in fields.items()}
