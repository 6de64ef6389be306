import asyncio
import resource
import shutil
from contextlib import contextmanager
from pathlib import Path

import msgspec
import pytest

import newspop
from newspop.live.embedded import driver
from newspop.live.embedded.driver import open_embedded
from newspop.query.boards import read_boards
from newspop.sinks.protocol import Checkpoint
from newspop_stream.errors import NewspopError, SinkUnavailable
from newspop_stream.learning.registry import Registry
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.settings import Settings
from newspop_stream.stores.webhook_queues import WebhookMessage
from newspop_stream.times import DAY, HOUR, MINUTE
from tests import audience

DATA, CRASHED = Path("data"), Path("crashed")
STORY = {"type": "news", "id": "a", "title": "Rates rise", "topic": "tech"}
LIKE = {"type": "feedback", "id": "a", "delta": 1}


@pytest.fixture
def clock(monkeypatch):
    now = [1_600_000_000_000]
    monkeypatch.setattr(driver, "wall_time", lambda: now[0])
    return now


def opened(folder=DATA, **rules):
    return open_embedded(folder, Settings(Rules(**rules)))


def lose_snapshots(folder):
    for snapshot in folder.glob("snapshot*"):
        snapshot.unlink()


async def boards(engine):
    return await read_boards(engine.store, None, "top", 1000)


@pytest.mark.parametrize("snapshot_is_lost", [False, True])
def test_after_a_crash_it_has_each_event_once_and_the_checkpoint(clock, snapshot_is_lost):
    async def scenario():
        async with opened() as engine:
            await engine.send([STORY, LIKE], Checkpoint("likes", 1))
            await engine.save()
            for cursor in (2, 3):
                clock[0] += 14 * HOUR
                await engine.send([LIKE], Checkpoint("likes", cursor))
            before = await boards(engine)
            shutil.copytree(DATA, CRASHED, ignore=shutil.ignore_patterns("socket"))
        if snapshot_is_lost:
            lose_snapshots(CRASHED)
        for folder in (DATA, CRASHED, CRASHED):
            async with opened(folder) as engine:
                assert (await boards(engine), await engine.resume("likes")) == (before, 3)
        return before

    before = asyncio.run(scenario())
    assert before["tech"][0]["count"] == 3
    assert newspop.replay(*sorted(DATA.glob("journal/*"))) == before


def test_it_learns_while_it_runs_and_keeps_the_model_and_only_recent_days(clock):
    async def scenario():
        async with opened() as engine:
            start = clock[0]
            for row in audience.rows(60):
                clock[0] = start + row.pop("at")
                await engine.send([row | {"type": "news" if "title" in row else "feedback", "observed_at": None}])
            clock[0] += 20 * DAY
            await engine.send([LIKE])
            running = asyncio.create_task(engine.run())
            async with asyncio.timeout(120):
                while not (await Registry.read(engine.store)).serving:  # noqa: ASYNC110
                    await asyncio.sleep(0.1)
            running.cancel()
            for _ in range(62):
                clock[0] += MINUTE
                await engine.tick()
        async with opened() as engine:
            await engine.send([STORY | {"id": word, "title": f"{word} report 1"} for word in ("Budget", "Volcano")])
            return [item["score"] for item in (await boards(engine))["tech"]]

    assert min(asyncio.run(scenario())) > 5
    assert len(list(DATA.glob("journal/*"))) == 1


def test_a_folder_in_use_or_made_otherwise_is_refused():
    async def scenario():
        async with opened():
            with pytest.raises(NewspopError, match="another newspop is using data"):
                await opened().__aenter__()
        with pytest.raises(NewspopError, match="made with --horizon 48h, not 1h"):
            await opened(horizon=HOUR).__aenter__()
        (DATA / "snapshot").write_bytes(msgspec.msgpack.encode({"format": 3}))
        with pytest.raises(NewspopError, match="upgrade newspop"):
            await opened().__aenter__()

    asyncio.run(scenario())


def today():
    return max(DATA.glob("journal/*"))


async def likes(engine):
    return (await boards(engine))["tech"][0]["count"]


@pytest.mark.parametrize("free", [Path.unlink, lambda path: path.write_bytes(b"")])
def test_with_the_journal_cleared_between_runs_every_new_event_still_counts(clock, free):
    async def scenario():
        async with opened() as engine:
            await engine.send([STORY, LIKE])
        free(today())
        async with opened() as engine:
            await engine.send([LIKE] * 5)
            return await likes(engine)

    assert asyncio.run(scenario()) == 6


def test_what_a_kill_or_a_power_cut_leaves_behind_is_cleared_away(clock):
    async def scenario():
        async with opened() as engine:
            await engine.send([STORY, LIKE])
        with today().open("ab") as file:
            file.write(bytes(100))
        (DATA / ".0123.part").write_bytes(b"half a snapshot")
        async with opened() as engine:
            await engine.send([LIKE])
            return await likes(engine)

    assert asyncio.run(scenario()) == 2
    assert not list(DATA.glob(".*"))


def test_a_message_of_no_known_type_is_rejected_and_the_folder_still_opens(clock):
    async def scenario():
        async with opened() as engine:
            await engine.send([STORY, {"id": "a", "delta": 1}, LIKE | {"type": "like"}, LIKE])
        lose_snapshots(DATA)
        async with opened() as engine:
            return await likes(engine), (await engine.status()).counts["rejected"]

    assert asyncio.run(scenario()) == (1, 2)


def test_the_field_settings_apply_as_they_do_on_kafka(clock):
    async def scenario():
        mapping = FieldMapping({"title": ["name"]}, {"topic": "town"})
        async with open_embedded(DATA, Settings(mapping=mapping)) as engine:
            await engine.send([{"type": "news", "id": "a", "name": "Rates rise"}])
            return (await boards(engine))["town"][0]["title"]

    assert asyncio.run(scenario()) == "Rates rise"


@contextmanager
def lowered(limit, value):
    before = resource.getrlimit(limit)
    resource.setrlimit(limit, (value, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(limit, before)


@pytest.mark.parametrize(("limit", "later"), [(resource.RLIMIT_FSIZE, 0), (resource.RLIMIT_NOFILE, DAY)])
def test_while_the_journal_cannot_be_written_it_is_unhealthy_and_then_goes_on(clock, limit, later):
    async def scenario():
        async with opened() as engine:
            await engine.send([STORY, LIKE], Checkpoint("likes", 1))
            clock[0] += later
            with pytest.raises(SinkUnavailable), lowered(limit, 0):
                await engine.send([LIKE], Checkpoint("likes", 2))
            verdict = (await engine.status()).verdict()
            assert not verdict.is_healthy
            assert verdict.cause.startswith("cannot write data/journal")
            assert await engine.resume("likes") == 1
            await engine.send([LIKE], Checkpoint("likes", 2))
            return await likes(engine), (await engine.status()).counts["feedback"]

    assert asyncio.run(scenario()) == (2, 2)


def test_webhook_queues_outlast_a_crash_between_snapshots(clock):
    sent, waiting = (WebhookMessage(name, b"{}", clock[0] + DAY, name) for name in ("sent", "waiting"))

    async def scenario():
        async with opened() as engine:
            queues = engine.store.webhook_queues
            await queues.offer("hook", [], clock[0], then_open=True)
            await queues.offer("hook", [sent, waiting], clock[0])
            await queues.release("hook", "sent", None)
            running = asyncio.create_task(engine.run())
            async with asyncio.timeout(60):
                while not (DATA / "webhooks").exists():  # noqa: ASYNC110
                    await asyncio.sleep(0.01)
            shutil.copytree(DATA, CRASHED, ignore=shutil.ignore_patterns("socket"))
            running.cancel()
        async with opened(CRASHED) as engine:
            await engine.store.webhook_queues.offer("hook", [sent], clock[0])
            return [await engine.store.webhook_queues.claim("hook", clock[0], clock[0] + HOUR) for _ in range(2)]

    assert asyncio.run(scenario()) == [("waiting", b"{}", 1), None]
