"""What only the Redis store has: settings kept with the data, owners, and a server that can fail."""

import asyncio

import pytest
import redis

from newspop_stream.errors import NewspopError, StoreUnavailable
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.protocol import Commit, OffsetUpdate
from tests import servers
from tests.stream.scenario import HOUR, Scenario


def test_a_full_redis_refuses_a_commit_whole(tmp_path, connect, run):
    with servers.redis_server(tmp_path) as url, redis.Redis.from_url(url, protocol=2) as client:
        store = connect(url, "full")
        run(store.commit(Commit(1, 1, [OffsetUpdate("p", None, 1, 1)], records={"item:old": b"1"})))
        before = {key: client.dump(key) for key in client.scan_iter()}
        commit = Commit(2, 1, [OffsetUpdate("p", 1, 2, 2)], records={"item:old": None, "item:new": b"2"})
        client.config_set("maxmemory", 1)
        with pytest.raises(StoreUnavailable, match="maxmemory"):
            run(store.commit(commit))
        assert {key: client.dump(key) for key in client.scan_iter()} == before

        client.config_set("maxmemory", 0)
        assert run(store.commit(commit)) == []
        assert run(store.records(["item:old", "item:new"])) == [None, b"2"]


def test_a_commit_that_crosses_the_memory_limit_is_never_left_half_written(tmp_path, connect, run):
    with servers.redis_server(tmp_path) as url, redis.Redis.from_url(url, protocol=2) as client:
        store = connect(url, "full")
        client.config_set("maxmemory", client.info("memory")["used_memory"] + 1_000_000)

        def fill():
            for turn in range(100):
                records = {f"item:{turn}-{number}": b"x" * 100 for number in range(1000)}
                update = OffsetUpdate("p", turn or None, turn + 1, 1)
                run(store.commit(Commit(1, 1, [update], records=records, stats={"turns": 1})))

        with pytest.raises(StoreUnavailable, match="maxmemory"):
            fill()
        turns = int(client.hget("full:offsets", "p"))
        assert (int(client.hget("full:stats", "turns")), len(client.keys("full:item:*"))) == (
            turns,
            turns * 1000,
        )


@pytest.mark.parametrize("has_slots", [False, True])
def test_redis_cluster_is_refused(tmp_path, connect, has_slots):
    options = "--cluster-enabled", "yes", "--cluster-port", servers.free_port()
    with servers.redis_server(tmp_path, *options) as url, redis.Redis.from_url(url, protocol=2) as client:
        if has_slots:
            client.execute_command("CLUSTER", "ADDSLOTSRANGE", 0, 16383)
        with pytest.raises(NewspopError, match="is a Redis Cluster") as caught:
            connect(url, "cluster")
        assert not isinstance(caught.value, StoreUnavailable)


def test_an_unreachable_redis_is_named_without_its_password(connect):
    place = f"127.0.0.1:{servers.free_port()}"
    with pytest.raises(StoreUnavailable, match=place) as caught:
        connect(f"redis://:hunter2@{place}", "nowhere")
    assert "hunter2" not in str(caught.value)


def test_data_in_a_newer_format_is_refused(client, connect, redis_url, prefix):
    client.hset(f"{prefix}:meta", "format", 3)
    with pytest.raises(NewspopError, match=r"format 3.*upgrade newspop"):
        connect(redis_url, prefix)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"horizon": 24 * HOUR}, "--horizon 48h, not 24h"),
        ({"grace": HOUR}, "--grace 6h, not 1h"),
        ({"window": 96 * HOUR}, "--window 72h, not 96h"),
        ({"half_life": HOUR}, "--half-life 12h, not 1h"),
    ],
)
def test_settings_that_disagree_with_the_data_are_refused(redis_store, run, setting, message):
    run(redis_store.claim("workers", Rules()))
    with pytest.raises(NewspopError, match=message):
        run(redis_store.claim("workers", Rules(**setting)))
    run(redis_store.claim("workers", Rules()))


def test_replay_refuses_the_prefix_of_live_workers(redis_store, run):
    run(redis_store.claim("workers", Rules()))
    s = Scenario(redis_store, run).news().until(0)
    with pytest.raises(NewspopError, match="belongs to live workers"):
        run(redis_store.claim_for_replay(Rules()))
    assert s.board() == ["a"]


def test_workers_refuse_the_prefix_of_a_replay(redis_store, run):
    run(redis_store.claim_for_replay(Rules()))
    with pytest.raises(NewspopError, match="belongs to a replay"):
        run(redis_store.claim("workers", Rules()))


def test_a_replay_replaces_an_earlier_one_and_nothing_else(redis_store, run, client, prefix):
    run(redis_store.claim_for_replay(Rules()))
    s = Scenario(redis_store, run, model=None).news(url="example.com/a").feedback(at=1, count=1)
    s.feedback("b", at=1, count=1).until(60 * HOUR)
    others = {f"{prefix}:notes": "kept", f"{prefix}-2:item:a": "kept"}
    client.mset(others)
    run(redis_store.claim_for_replay(Rules(horizon=HOUR)))
    assert set(client.keys(f"{prefix}*")) == {f"{prefix}:meta", *others}
    assert run(redis_store.meta())["horizon"] == "1h"


def test_a_writer_that_insists_gets_the_next_turn(redis_store, connect, redis_url, prefix, run):
    other = connect(redis_url, prefix)

    async def contend():
        assert await redis_store.commit(Commit(1, 1, expected={"k": b"stale"}), insist=True) == ["k"]
        theirs = asyncio.create_task(other.commit(Commit(1, 1, expected={"k": None}, records={"k": b"2"})))
        await asyncio.sleep(0.05)
        return await redis_store.commit(Commit(1, 1, expected={"k": None}, records={"k": b"1"})), await theirs

    assert run(contend()) == ([], ["k"])


def dump(client, prefix):
    return {key: client.execute_command("DUMP", key, NEVER_DECODE=True) for key in client.keys(f"{prefix}:*")}


@pytest.mark.parametrize("key", ["top:news", "hot:news", "due", "times", "stats", "topics", "examples", "outbox"])
def test_a_key_of_the_wrong_type_is_named_and_nothing_is_written(redis_store, run, client, prefix, key):
    commit = Commit(
        1, 1, [OffsetUpdate("p", None, 1, 1)], records={"item:a": b"1"}, due={"item:a": 5}, stats={"news": 1}
    )
    commit.boards, commit.examples, commit.outbox = {(b, "news"): {"a": 1} for b in ("top", "hot")}, [b"{}"], b"x"
    client.rpush(f"{prefix}:{key}", "someone else's")
    before = dump(client, prefix)
    with pytest.raises(StoreUnavailable, match=f"{prefix}:{key} is a list"):
        run(redis_store.commit(commit))
    assert dump(client, prefix) == before
    client.delete(f"{prefix}:{key}")
    assert run(redis_store.commit(commit)) == []


def test_a_batch_read_before_redis_lost_data_does_not_bring_the_old_clock_back(redis_store, run, client, prefix):
    s = Scenario(redis_store, run).news().until(HOUR)
    write = redis_store.commit

    async def lose_everything_first(commit, **settings):
        client.delete(*client.keys(f"{prefix}:*"))
        return await write(commit, **settings)

    redis_store.commit = lose_everything_first
    with pytest.raises(StoreUnavailable, match="lost data"):
        s.read("another", to=2 * HOUR, among=["another"])
    assert run(redis_store.progress()).clock == 0


def test_the_input_waits_while_the_outbox_is_full(redis_store, run, monkeypatch):
    monkeypatch.setattr("newspop_stream.stores.redis.plan.MAX_OUTBOX_BYTES", 10_000)
    commit = Commit(1, 1, stats={"news": 1}, outbox=b"x" * 1000)

    def fill():
        for _ in range(100):
            run(redis_store.commit(commit))

    for filled in (1, 2):
        with pytest.raises(StoreUnavailable, match="outbox has been sent"):
            fill()
        unsent = run(redis_store.unsent(100, None))
        assert 10 <= len(unsent) < 20
        assert run(redis_store.stats())["news"] == str(filled * len(unsent))
        run(redis_store.mark_sent(list(unsent)))


def test_a_writer_that_was_alone_still_meets_a_rivals_write(run, connect, redis_url, prefix, monkeypatch):
    monkeypatch.setattr("newspop_stream.stores.redis.store._RIVALS_REMEMBERED_SECONDS", 0)
    ours, rival = connect(redis_url, prefix), connect(redis_url, prefix)

    def change(old, new):
        last_write = run(ours.progress()).last_write
        return Commit(1, 1, expected={"item:a": old}, records={"item:a": new}, last_write=last_write)

    assert [run(ours.commit(change(old, new))) for old, new in ((None, b"1"), (b"1", b"2"))] == [[], []]
    late = change(b"2", b"ours")
    assert run(rival.commit(change(b"2", b"theirs"))) == []
    assert (run(ours.commit(late)), run(ours.records(["item:a"]))) == (["item:a"], [b"theirs"])


def test_a_connection_that_redis_has_closed_is_replaced(tmp_path, connect, run):
    with servers.redis_server(tmp_path) as url, redis.Redis.from_url(url, protocol=2) as client:
        store = connect(url, "closed")

        async def close_unnoticed_before(command):
            client.client_kill_filter(_type="normal", skipme=True)
            return await command

        assert run(close_unnoticed_before(store.commit(Commit(1, 1, records={"item:a": b"1"})))) == []
        assert run(close_unnoticed_before(store.records(["item:a"]))) == [b"1"]
