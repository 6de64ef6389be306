"""Read the status from a store alone, so that it covers all processes, and answers when they are dead."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from typing import Any, NamedTuple, Self

import msgspec

from newspop.monitoring.facts import Facts
from newspop.monitoring.text import text_lines
from newspop.monitoring.times import in_seconds
from newspop.monitoring.verdict import Verdict, judge
from newspop.monitoring.warnings import find_warnings
from newspop.query.stores import Location, open_store
from newspop_stream.errors import StoreUnavailable
from newspop_stream.stores.protocol import Store
from newspop_stream.times import wall_time

# Less than the ten seconds that Prometheus gives a scrape.
_PATIENCE_SECONDS = 8


class Status(Facts):
    @classmethod
    async def read(cls, store: Store) -> Self:
        meta = await store.meta()
        stats = await store.stats()
        version = int(stats.get("model:version", 0))
        return cls(
            meta=meta,
            stats=stats,
            heartbeats=await store.heartbeats(),
            unsent_batches=await store.unsent_batches(),
            reports=await store.reports(),
            is_model_missing=version > 0 and not await store.has_model(version),
            now=wall_time(),
        )

    def verdict(self) -> Verdict:
        return judge(self)

    def warnings(self) -> Iterator[str]:
        return find_warnings(self)

    def lines(self) -> Iterator[str]:
        return text_lines(self)

    def as_json(self) -> dict[str, Any]:
        model = {"age_seconds": in_seconds(self.model_age), "warm_up": self.warm_up(), "loss": self.model_loss()}
        feedback = {"unmatched_share": self.unmatched_share, "missing": self.missing_feedback()}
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
            "model": self.section("model:") | model,
            "accuracy": self.accuracy,
            "scores_posts": self.scores_posts,
            "workers": msgspec.to_builtins(self.workers),
            "misdated_at": self.stats.get("misdated_at"),
            "feedback": msgspec.to_builtins(self.matching) | feedback,
            "refusals": self.refusals,
            "unauthorized": sum(self.unauthorized.values()),
            "checks": [check.as_json() for checks in self.checks.values() for check in checks],
        }


class Unreachable(NamedTuple):
    """Stands in for a status while Redis does not answer, or the journal cannot be written."""

    cause: str

    def verdict(self) -> Verdict:
        return Verdict("unreachable", False, self.cause)

    def as_json(self) -> dict[str, Any]:
        return self.verdict().as_json()

    def lines(self) -> Iterator[str]:
        yield str(self.verdict())


async def read_status(location: Location) -> Status | Unreachable:
    """Connects afresh, so a watcher can start before Redis does, and outlive it."""
    try:
        async with within_patience(), open_store(location) as store:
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
