"""Tell from Redis alone whether the workers are well."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import msgspec

from newspop_models.schedule import FEWEST_TO_LEARN_FROM
from newspop_stream.heartbeat import Heartbeat
from newspop_stream.stores.redis import RedisStore
from newspop_stream.times import MINUTE, SECOND, format_time, parse_duration, wall_time

_DEAD_AFTER = 15 * SECOND
_STUCK_AFTER = MINUTE
_COUNTERS = ("news", "feedback", "rejected", "expired", "deleted", "waiting", "orphaned", "partial")
_STATES = ("predicted", "forecast", "observed", "unobserved")
_METHODS = ("newspop", "source-average", "count-so-far", "newest-first")


class Verdict(NamedTuple):
    state: str
    is_healthy: bool
    cause: str


@dataclass(frozen=True)
class Status:
    now: int
    meta: Mapping[str, str]
    stats: Mapping[str, str]
    heartbeats: Mapping[str, Heartbeat]

    @classmethod
    async def read(cls, store: RedisStore) -> Self:
        return cls(wall_time(), await store.meta(), await store.stats(), await store.heartbeats())

    @property
    def workers(self) -> dict[str, Heartbeat]:
        return {name: beat for name, beat in self.heartbeats.items() if self.now - beat.at <= _DEAD_AFTER}

    @property
    def delay(self) -> int | None:
        return max(self.now - int(self.meta["clock"]), 0) if "clock" in self.meta else None

    def verdict(self) -> Verdict:
        if not (workers := self.workers.values()):
            last = max((beat.at for beat in self.heartbeats.values()), default=None)
            silence = f"no worker has reported since {format_time(last or 0)}: all died, or Redis refuses their writes"
            return Verdict("dead", False, silence if last else "no worker is running under this prefix")
        is_moving = any(self.now - (beat.last_event or 0) <= _STUCK_AFTER for beat in workers)
        lag = sum(sum(beat.lag.values()) for beat in workers)
        if self.delay is not None and self.delay <= _STUCK_AFTER:
            if is_moving:
                return Verdict("working", True, "the input is read as it arrives")
            return Verdict("idle", True, "the input is read to its end, and nothing has come for a minute")
        if is_moving and lag:
            return Verdict("catching up", True, f"{lag:,} records are yet to be applied")
        if all(self.now - beat.started <= _STUCK_AFTER for beat in workers):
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
            f"settled items, and has {self._number('examples')}"
        )

    def _number(self, name: str) -> int:
        return int(self.stats.get(name, 0))

    def as_json(self) -> dict[str, Any]:
        state, is_healthy, cause = self.verdict()
        return {
            "healthy": is_healthy,
            "state": state,
            "cause": cause,
            "clock": self.stats.get("clock"),
            "clock_delay_seconds": None if self.delay is None else self.delay / SECOND,
            "counts": {name: self._number(name) for name in _COUNTERS},
            "items": {state: self._number(f"items:{state}") for state in _STATES},
            "model": self._section("model:") | {"warm_up": self.warm_up()},
            "accuracy": {name: float(value) if value else None for name, value in self._section("accuracy:").items()},
            "workers": msgspec.to_builtins(self.workers),
        }

    def _section(self, start: str) -> dict[str, Any]:
        return {name.removeprefix(start): value for name, value in sorted(self.stats.items()) if name.startswith(start)}

    def lines(self) -> Iterator[str]:
        state, _, cause = self.verdict()
        yield f"{state}: {cause}"
        if self.delay is not None:
            yield f"clock     {self.stats.get('clock')}, {self.delay / SECOND:,.1f} s behind"
        yield "counts    " + ", ".join(f"{self._number(name):,} {name}" for name in _COUNTERS)
        yield "items     " + ", ".join(f"{self._number(f'items:{state}'):,} {state}" for state in _STATES)
        if model := self._section("model:"):
            yield "model     " + ", ".join(f"{name.replace('_', ' ')} {model[name]}" for name in reversed(model))
        elif warm_up := self.warm_up():
            yield f"model     {warm_up}"
        for age in ("0h", "1h", "3h"):
            figures = {method: self.stats.get(f"accuracy:{age}:{method}:ndcg10") for method in _METHODS}
            if known := [f"{method} {float(value):.2f}" for method, value in figures.items() if value]:
                yield f"NDCG@10   at {age}: {', '.join(known)}"
        for name, beat in sorted(self.workers.items()):
            latency = "".join(f", {rank} {millis:,} ms" for rank, millis in beat.latency_ms.items())
            work = f"{beat.events_per_second:,.0f} events/s, {len(beat.lag)} partitions, lag {sum(beat.lag.values()):,}"
            yield f"worker    {name}: {work}{latency}"
            yield from (f"rejected  {reason}" for reason in dict.fromkeys(beat.rejections))
