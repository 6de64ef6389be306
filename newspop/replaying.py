"""Replay files: choose the store, show progress, and write the changes."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from pathlib import Path

from newspop.files.output import as_text, csv_rows
from newspop.files.recording import FileReader
from newspop.files.spool import Spool
from newspop.terminal import progress, tracked
from newspop_stream.replay import Replay
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import Store


@asynccontextmanager
async def replay_store(redis: str | None, prefix: str, rules: Rules) -> AsyncIterator[Store]:
    if redis is None:
        yield MemoryStore()
        return
    from newspop_stream.stores.redis import open_redis

    async with open_redis(redis, prefix) as store:
        await store.claim_for_replay(rules)
        yield store


async def play(replay: Replay, events: Spool, until: int | None, scores_out: Path | None, reader: FileReader) -> int:
    """Returns the time to which the clock ran."""
    scores = csv_rows(scores_out, ("at", "id", "score", "state")) if scores_out else nullcontext()
    with scores as write, progress("replaying", len(events)) as advance:
        async for outcome in replay.run(tracked(events, advance), until):
            reader.refuse_all(outcome.rejections)
            if write:
                write((c.at.isoformat()[:-6] + "Z", as_text(c.id), c.score, c.state) for c in outcome.changes)
    return replay.time or 0
