"""`run` through a wall clock that is wrong, and a snapshot that is damaged."""

import asyncio
import random
from pathlib import Path

import pytest

import newspop
from newspop.live.embedded import driver, restamping
from newspop.live.embedded.driver import open_embedded
from newspop.query.boards import read_boards
from newspop.sinks.protocol import Checkpoint
from newspop_stream.runtime.settings import Settings
from newspop_stream.times import DAY, HOUR, MINUTE, format_time, wall_time
from tests.in_process import run

DATA = Path("data")
START = wall_time() - 3 * HOUR


@pytest.fixture
def clock(monkeypatch):
    class Clock:
        true = START
        error = 0

    monkeypatch.setattr(driver, "wall_time", lambda: Clock.true + Clock.error)
    return Clock


def opened():
    return open_embedded(DATA, Settings())


async def publish(engine, clock, name):
    story = {"type": "news", "id": name, "title": name, "topic": "t", "published_at": format_time(clock.true)}
    await engine.send([story, {"type": "feedback", "id": name, "delta": 1}], Checkpoint("source", name))


async def wait(engine, clock, minutes):
    for _ in range(minutes):
        clock.true += MINUTE
        await engine.tick()


async def board(engine):
    items = (await read_boards(engine.store, "t", "top", 10)).get("t", [])
    return {item["id"]: (item["count"], item["published_at"]) for item in items}


@pytest.mark.parametrize("error", [30 * DAY, 4 * DAY, 2 * HOUR, -4 * DAY])
@pytest.mark.parametrize("when", ["while it runs", "in its first minute", "at a start", "at the first start"])
@pytest.mark.parametrize("restarts", [False, True])
def test_a_wall_clock_that_is_wrong_for_some_minutes_changes_nothing_that_lasts(clock, error, when, restarts):
    expected = {}

    async def note(engine, name):
        expected[name] = (1, format_time(clock.true))
        await publish(engine, clock, name)

    async def begin(engine):
        await note(engine, "before")
        await wait(engine, clock, 0 if when == "in its first minute" else 70)

    async def end(engine):
        await wait(engine, clock, 1)
        await note(engine, "after")
        assert await board(engine) == expected
        assert int((await engine.store.meta())["clock"]) == clock.true
        assert await engine.resume("source") == "after"

    async def scenario():
        if when == "at a start":
            async with opened() as engine:
                await begin(engine)
        clock.error = error if when.endswith("start") else 0
        async with opened() as engine:
            if not clock.error:
                await begin(engine)
            clock.error = error
            await wait(engine, clock, 8)
            await note(engine, "meanwhile")
            await engine.save()
            if not restarts:
                clock.error = 0
                await end(engine)
        clock.error = 0
        async with opened() as engine:
            if restarts:
                await end(engine)
            assert await board(engine) == expected

    asyncio.run(scenario())
    replayed = newspop.replay(*sorted(DATA.glob("journal/*")))["t"]
    assert {item["id"]: (item["count"], item["published_at"]) for item in replayed} == expected


@pytest.mark.parametrize("sleeps", [False, True], ids=["a stop", "a sleep"])
def test_a_real_leap_is_followed_at_once(clock, sleeps):
    async def go_on(engine):
        await publish(engine, clock, "new")
        assert list(await board(engine)) == ["new"]
        await wait(engine, clock, 62)
        assert not (DATA / "snapshot.before-leap").exists()

    async def scenario():
        async with opened() as engine:
            await publish(engine, clock, "old")
            if sleeps:
                clock.true += 4 * DAY
                await go_on(engine)
                return
        clock.true += 4 * DAY
        async with opened() as engine:
            await go_on(engine)

    asyncio.run(scenario())


def test_a_crash_while_the_journal_is_corrected_loses_nothing(clock, monkeypatch):
    def crash(path, mode):
        raise KeyboardInterrupt

    async def go_wrong():
        async with opened() as engine:
            await publish(engine, clock, "before")
            clock.error = 4 * DAY
            await publish(engine, clock, "meanwhile")
        clock.error = 0

    async def start():
        async with opened() as engine:
            return await board(engine)

    asyncio.run(go_wrong())
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):  # noqa: PT012
        patch.setattr(restamping, "groupby", crash)
        asyncio.run(start())
    assert {name: count for name, (count, _) in asyncio.run(start()).items()} == {"before": 1, "meanwhile": 1}


def test_rebuild_is_the_way_back_from_a_clock_that_was_wrong_for_long(clock):
    async def go_wrong():
        async with opened() as engine:
            await publish(engine, clock, "before")
            clock.error = 4 * DAY
            await wait(engine, clock, 70)
            await publish(engine, clock, "meanwhile")
        clock.true, clock.error = wall_time(), 0

    async def start():
        async with opened() as engine:
            return sorted(await board(engine)), await engine.resume("source")

    asyncio.run(go_wrong())
    assert asyncio.run(start()) == ([], "meanwhile")
    run("rebuild", "--data", DATA, "--yes")
    assert asyncio.run(start()) == (["before", "meanwhile"], "meanwhile")


@pytest.mark.parametrize("files", [["snapshot"], ["snapshot", "snapshot.previous"]])
def test_any_changed_byte_of_the_snapshot_is_found_and_made_good(clock, files, caplog):
    async def start(*names):
        async with opened() as engine:
            for name in names:
                await publish(engine, clock, name)
            return await board(engine), await engine.resume("source"), "lost_at" in await engine.store.meta()

    *expected, _ = asyncio.run(start("a", "b"))
    size = (DATA / "snapshot").stat().st_size
    for place in [*range(40), *random.Random(0).sample(range(size), 20)]:
        for name in files:
            data = bytearray((DATA / name).read_bytes())
            data[place % len(data)] ^= 1
            (DATA / name).write_bytes(data)
        caplog.clear()
        assert asyncio.run(start()) == (*expected, len(files) == 2)
        assert "snapshot is damaged" in caplog.text


def test_a_clock_that_is_ahead_deletes_no_day_of_the_journal(clock):
    async def scenario():
        clock.true -= 2 * DAY
        for name in ("old", "new"):
            async with opened() as engine:
                await publish(engine, clock, name)
                await wait(engine, clock, 70)
            clock.true += DAY
        days = set((DATA / "journal").iterdir())
        clock.error = 30 * DAY
        async with opened() as engine:
            await engine.tick()
        assert days <= set((DATA / "journal").iterdir())

    asyncio.run(scenario())


def test_listening_does_not_begin_at_the_time_of_a_clock_that_was_behind(clock):
    async def scenario():
        clock.error = -4 * DAY
        async with opened() as engine:
            await wait(engine, clock, 1)
            clock.error = 0
            await engine.tick()
            assert int((await engine.store.meta())["since"]) == clock.true

    asyncio.run(scenario())
