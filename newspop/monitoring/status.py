"""Tell from Redis alone whether the workers are well."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Self

import msgspec

from newspop_models.schedule import FEWEST_TO_LEARN_FROM
from newspop_stream.errors import StoreUnavailable
from newspop_stream.heartbeat import Heartbeat
from newspop_stream.stores.protocol import Store
from newspop_stream.stores.redis import open_redis
from newspop_stream.times import DAY, HOUR, MINUTE, SECOND, format_time, parse_duration, to_millis, wall_time

VERDICTS = ("working", "idle", "catching up", "starting", "stuck", "dead")
COUNTS = {
    "news": "News messages applied.",
    "feedback": "Feedback messages applied.",
    "posts": "Posts read.",
    "rejected": "Messages refused.",
    "expired": "Items that arrived too old.",
    "deleted": "Items deleted.",
    "waiting": "Readings that wait for their item now.",
    "orphaned": "Readings that never met an item.",
    "examples": "Items that ended their grace with a whole count.",
    "partial": "Items that ended their grace with a partial count.",
    "unobserved": "Items that ended their grace with no count.",
    "offsets_lost": "Offsets that Kafka deleted before they were read.",
    "partitions_recreated": "Partitions that were found to have begun afresh.",
}

_DEAD_AFTER = 15 * SECOND
_STUCK_AFTER = MINUTE
_GAP_IS_NEWS_FOR = DAY
# Less than the ten seconds that Prometheus gives a scrape.
_PATIENCE_SECONDS = 8
_STATES = ("predicted", "forecast", "observed", "unobserved")
_METHODS = ("newspop", "source-average", "count-so-far", "szabo-huberman", "newest-first")


class Verdict(NamedTuple):
    state: str
    is_healthy: bool
    cause: str

    def as_json(self) -> dict[str, Any]:
        return {"healthy": self.is_healthy, "state": self.state, "cause": self.cause}

    def __str__(self) -> str:
        return f"{self.state}: {self.cause}"


@dataclass(frozen=True)
class Status:
    now: int
    meta: Mapping[str, str]
    stats: Mapping[str, str]
    heartbeats: Mapping[str, Heartbeat]
    unsent_batches: int

    @classmethod
    async def read(cls, store: Store) -> Self:
        found = await store.meta(), await store.stats(), await store.heartbeats(), await store.unsent_batches()
        return cls(wall_time(), *found)

    @property
    def workers(self) -> dict[str, Heartbeat]:
        return {name: beat for name, beat in self.heartbeats.items() if self.now - beat.at <= _DEAD_AFTER}

    @property
    def delay(self) -> int | None:
        return max(self.now - int(self.meta["clock"]), 0) if "clock" in self.meta else None

    @property
    def lag(self) -> dict[str, int]:
        """By partition. Just after a crash or a rebalance two workers may name one, and the later is right."""
        beats = sorted(self.workers.values(), key=lambda beat: beat.at)
        return dict(sorted({partition: lag for beat in beats for partition, lag in beat.lag.items()}.items()))

    @property
    def counts(self) -> dict[str, int]:
        return {name: self.number(name) for name in COUNTS}

    @property
    def items(self) -> dict[str, int]:
        return {state: self.number(f"items:{state}") for state in _STATES}

    @property
    def accuracy(self) -> dict[str, float | None]:
        return {name: float(value) if value else None for name, value in self._section("accuracy:").items()}

    @property
    def model_age(self) -> int | None:
        made = self.time("model:made_at")
        return None if made is None else max(self.now - made, 0)

    def number(self, name: str) -> int:
        return int(self.stats.get(name, 0))

    def time(self, name: str) -> int | None:
        return to_millis(datetime.fromisoformat(self.stats[name])) if name in self.stats else None

    def _section(self, start: str) -> dict[str, Any]:
        return {name.removeprefix(start): value for name, value in sorted(self.stats.items()) if name.startswith(start)}

    def verdict(self) -> Verdict:
        if not (workers := self.workers.values()):
            last = max((beat.at for beat in self.heartbeats.values()), default=None)
            silence = f"no worker has reported since {format_time(last or 0)}: all died, or Redis refuses their writes"
            return Verdict("dead", False, silence if last else "no worker is running under this prefix")
        is_moving = any(self.now - (beat.last_event or 0) <= _STUCK_AFTER for beat in workers)
        is_new = all(self.now - beat.started <= _STUCK_AFTER for beat in workers)
        lag = sum(self.lag.values())
        if self.delay is not None and self.delay <= _STUCK_AFTER:
            if is_moving:
                return Verdict("working", True, "the input is read as it arrives")
            if self.lag or not is_new:
                return Verdict("idle", True, "the input is read to its end, and nothing has come for a minute")
        if is_moving and lag:
            return Verdict("catching up", True, f"{lag:,} records are yet to be applied")
        if is_new:
            return Verdict("starting", True, "the workers have only just begun")
        cause = f"{lag:,} records wait" if lag else "Kafka does not answer, or a partition has no reader"
        return Verdict("stuck", False, f"the clock stands at {self.stats.get('clock', 'its start')}: {cause}")

    def warm_up(self) -> str | None:
        if "model:version" in self.stats or "since" not in self.meta:
            return None
        wait = parse_duration(self.meta["horizon"]) + parse_duration(self.meta["grace"])
        earliest = max(min(int(self.meta["since"]), self.now) + wait, self.now) // SECOND * SECOND
        return (
            f"warming up until {format_time(earliest)} at the earliest: learning needs {FEWEST_TO_LEARN_FROM} "
            f"settled items, and has {self.number('examples')}"
        )

    def disagreements(self) -> dict[str, list[str]]:
        """The options that differ between workers, with their values."""
        values = defaultdict(set)
        for beat in self.workers.values():
            for option, value in beat.settings.items():
                values[option].add(value)
        return {option: sorted(found) for option, found in values.items() if len(found) > 1}

    @property
    def scores_posts(self) -> bool:
        return any(beat.settings.get("posts-model", "none") != "none" for beat in self.workers.values())

    def warnings(self) -> Iterator[str]:
        for option, values in self.disagreements().items():
            yield f"the workers disagree on --{option}: {' against '.join(values)}"
        if (gap := self.time("input_gap_at")) and self.now - gap <= _GAP_IS_NEWS_FOR:
            yield f"input was lost to retention or a recreated topic, as of {format_time(gap)}: see the workers' logs"

    def as_json(self) -> dict[str, Any]:
        return self.verdict().as_json() | {
            "warnings": list(self.warnings()),
            "clock": self.stats.get("clock"),
            "clock_delay_seconds": in_seconds(self.delay),
            "events_per_second": round(sum(beat.events_per_second for beat in self.workers.values()), 1),
            "lag": self.lag,
            "unsent_batches": self.unsent_batches,
            "input_gap_at": self.stats.get("input_gap_at"),
            "counts": self.counts,
            "items": self.items,
            "model": self._section("model:") | {"age_seconds": in_seconds(self.model_age), "warm_up": self.warm_up()},
            "accuracy": self.accuracy,
            "scores_posts": self.scores_posts,
            "workers": msgspec.to_builtins(self.workers),
        }

    def lines(self) -> Iterator[str]:
        yield str(self.verdict())
        yield from (f"warning   {warning}" for warning in self.warnings())
        if self.delay is not None:
            yield f"clock     {self.stats.get('clock')}, {self.delay / SECOND:,.1f} s behind"
        yield "counts    " + self._listed("news", "feedback", "rejected", "expired", "deleted", "waiting", "orphaned")
        yield "settled   " + self._listed("examples", "partial", "unobserved")
        yield "items     " + ", ".join(f"{number:,} {state}" for state, number in self.items.items())
        posts = f"{self.number('posts'):,} read"
        yield f"posts     {posts if self.scores_posts else 'posts are not being scored: no worker has --posts-model'}"
        if gap := self.stats.get("input_gap_at"):
            yield f"gaps      {self._listed('offsets_lost', 'partitions_recreated')}, the latest at {gap}"
        yield f"output    {self.unsent_batches:,} unsent batches"
        yield from self._model_lines()
        yield from self._worker_lines()

    def _listed(self, *names: str) -> str:
        return ", ".join(f"{self.number(name):,} {name.replace('_', ' ')}" for name in names)

    def _model_lines(self) -> Iterator[str]:
        if (age := self.model_age) is not None:
            model = self._section("model:")
            drift = f"drift at {model['drift_at']}" if "drift_at" in model else "no drift seen"
            yield f"model     version {model['version']}, made at {model['made_at']}, {age / HOUR:,.1f} h old, {drift}"
        elif warm_up := self.warm_up():
            yield f"model     {warm_up}"
        accuracy = self.accuracy
        for held_at in ("0h", "1h", "3h"):
            figures = {method: accuracy.get(f"{held_at}:{method}:ndcg10") for method in _METHODS}
            if known := [f"{method} {value:.2f}" for method, value in figures.items() if value is not None]:
                yield f"NDCG@10   at {held_at}: {', '.join(known)}"

    def _worker_lines(self) -> Iterator[str]:
        for name, beat in sorted(self.workers.items()):
            latency = "".join(f", {rank} {millis:,} ms" for rank, millis in beat.latency_ms.items())
            work = f"{beat.events_per_second:,.0f} events/s, {len(beat.lag)} partitions, lag {sum(beat.lag.values()):,}"
            yield f"worker    {name}: {work}{latency}"
            if behind := [f"{lag:,} on {partition}" for partition, lag in sorted(beat.lag.items()) if lag]:
                yield f"lag       {', '.join(behind)}"
            yield from (f"rejected  {reason}" for reason in dict.fromkeys(beat.rejections))


class Unreachable(NamedTuple):
    """Stands in for a status while Redis does not answer, or the journal cannot be written."""

    cause: str

    def verdict(self) -> Verdict:
        return Verdict("unreachable", False, self.cause)

    def as_json(self) -> dict[str, Any]:
        return self.verdict().as_json()

    def lines(self) -> Iterator[str]:
        yield str(self.verdict())


async def read_status(redis: str, prefix: str) -> Status | Unreachable:
    """Connects afresh, so a watcher can start before Redis does, and outlive it."""
    try:
        async with within_patience(), open_redis(redis, prefix) as store:
            return await Status.read(store)
    except StoreUnavailable as error:
        return Unreachable(str(error))


@asynccontextmanager
async def within_patience() -> AsyncIterator[None]:
    """Gives up on a silent Redis sooner than its client does."""
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            yield
    except TimeoutError:
        raise StoreUnavailable(f"Redis gave no answer in {_PATIENCE_SECONDS} seconds") from None


def in_seconds(millis: int | None) -> float | None:
    return None if millis is None else millis / SECOND
