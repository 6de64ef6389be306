"""Forget what was made from the input, but keep the model, so that the input is read again."""

from pathlib import Path

from newspop.live.embedded import snapshot as snapshots
from newspop.live.embedded.folder import check_is_data_folder, locked
from newspop.live.embedded.journal import Journal, JournalOffset
from newspop.live.embedded.restamping import restamp
from newspop.sinks.tables import Checkpoints
from newspop_stream.errors import NewspopError
from newspop_stream.learning.registry import Registry, seed
from newspop_stream.stores.heartbeat import DEAD_AFTER
from newspop_stream.stores.memory import Contents, MemoryStore
from newspop_stream.stores.redis.store import open_redis
from newspop_stream.times import wall_time


async def rebuild_redis(url: str, prefix: str) -> None:
    async with open_redis(url, prefix) as store:
        if (await store.meta()).get("owner") != "workers":
            raise NewspopError(f"no worker has run under the prefix {prefix}")
        now = await store.wall_time()
        if running := [name for name, beat in (await store.heartbeats()).items() if abs(now - beat.at) <= DEAD_AFTER]:
            raise NewspopError(f"stop the workers first: {', '.join(running)}")
        model = await (await Registry.read(store)).serving_file()
        await store.forget_input()
        if model:
            await seed(store, model, now)


async def rebuild_folder(folder: Path) -> None:
    check_is_data_folder(folder)
    with locked(folder):
        now = wall_time()
        # Opening the journal cuts off what a crash has left half written.
        Journal(folder / "journal", JournalOffset(), Checkpoints()).close()
        if snapshot := snapshots.latest_snapshot(folder):
            model = await (await Registry.read(MemoryStore(snapshot.contents))).serving_file()
            snapshot.contents = Contents()
            snapshot.offset = JournalOffset()
            if model:
                await seed(MemoryStore(snapshot.contents), model, now)
            for name in (snapshots.PREVIOUS, snapshots.LATEST):
                snapshots.write(folder / name, snapshots.encode(snapshot))
        (folder / snapshots.BEFORE_LEAP).unlink(missing_ok=True)
        restamp(folder / "journal", JournalOffset(), 0, now)
