"""What every store's webhook queues must do."""

import asyncio

import msgspec
import pytest

from newspop_stream.stores.memory import Contents, MemoryStore
from newspop_stream.stores.webhook_queues import IDLE_QUEUE_LIFE, MAX_PENDING, Claim, WebhookMessage

A, B = WebhookMessage("a", b"first", 5000, "on a"), WebhookMessage("b", b"second", 9000, "on b")


@pytest.fixture
def queues(store, run):
    run(store.webhook_queues.offer("q", [], 0, then_open=True))
    return store.webhook_queues


def test_a_queue_only_remembers_until_it_is_opened(store, run):
    run(store.webhook_queues.offer("q", [A], 1, then_open=True))
    run(store.webhook_queues.offer("q", [A, B], 2))
    assert [run(store.webhook_queues.claim("q", 3, 100)) for _ in range(2)] == [Claim("b", b"second", 1), None]


def test_a_message_is_queued_once_in_each_queue_and_the_oldest_goes_first(queues, run):
    run(queues.offer("other", [], 0, then_open=True))
    run(queues.offer("q", [B], 1))
    run(queues.offer("q", [A, A, B], 2))
    run(queues.offer("other", [A], 2))
    assert [run(queues.claim(queue, 3, 100)).id for queue in ("q", "q", "other")] == ["b", "a", "a"]
    for name in "ab":
        run(queues.release("q", name, None))
    run(queues.offer("q", [A, B], 4))
    assert run(queues.claim("q", 1000, 2000)) is None


def test_a_claim_runs_out_and_a_retry_waits(queues, run):
    run(queues.offer("q", [A], 1))
    assert run(queues.claim("q", 1, 100)).attempt == 1
    assert run(queues.claim("q", 99, 200)) is None
    assert run(queues.claim("q", 100, 200)) == Claim("a", b"first", 2)
    run(queues.release("q", "a", 500))
    assert run(queues.claim("q", 499, 600)) is None
    assert run(queues.claim("q", 500, 600)).attempt == 3


def test_a_late_retry_does_not_bring_back_what_another_has_delivered(queues, run):
    run(queues.offer("q", [A], 1))
    run(queues.release("q", "a", None))
    run(queues.release("q", "a", 2))
    assert run(queues.claim("q", 3, 100)) is None


def test_memory_of_a_message_ends_when_its_time_is_up(queues, run):
    run(queues.offer("q", [A, B], 1))
    for name in "ab":
        run(queues.release("q", name, None))
    run(queues.forget(6000))
    run(queues.offer("q", [A, B], 3))
    assert [run(queues.claim("q", 3, 100)) for _ in range(2)] == [Claim("a", b"first", 1), None]


def test_a_full_queue_refuses_and_takes_the_message_later(queues, run):
    assert run(queues.offer("q", [WebhookMessage(str(n), b"", 9000, f"on {n}") for n in range(MAX_PENDING)], 5))
    assert not run(queues.offer("q", [A], 1))
    run(queues.release("q", "0", None))
    assert run(queues.offer("q", [A], 1))
    assert run(queues.claim("q", 2, 100)).id == "a"


def test_a_snapshot_keeps_queues(run):
    queues = MemoryStore(contents := Contents()).webhook_queues
    run(queues.offer("q", [A], 0, then_open=True))
    run(queues.offer("q", [B], 1))
    stored = msgspec.msgpack.encode(contents)
    assert "q" in msgspec.msgpack.decode(stored)["notices"]
    queues = MemoryStore(msgspec.msgpack.decode(stored, type=Contents)).webhook_queues
    run(queues.offer("q", [A], 1))
    assert [run(queues.claim("q", 3, 100)) for _ in range(2)] == [Claim("b", b"second", 1), None]


def test_only_forgetting_drops_an_idle_queue(queues, run):
    run(queues.offer("q", [A], 1))
    run(queues.offer("other", [], IDLE_QUEUE_LIFE + 2, then_open=True))
    run(queues.offer("other", [B], IDLE_QUEUE_LIFE + 2))
    assert run(queues.claim("q", 1, 1)).id == "a"
    run(queues.forget(IDLE_QUEUE_LIFE + 2))
    assert run(queues.claim("q", 1, 1)) is None
    assert run(queues.claim("other", 2 * IDLE_QUEUE_LIFE, 0)).id == "b"


def test_a_queue_leaves_redis_by_our_clock_and_not_by_its_own(redis_store, client, prefix, run):
    run(redis_store.webhook_queues.offer("q", [], 0, then_open=True))
    run(redis_store.webhook_queues.offer("q", [A], 0))
    assert [client.pttl(key) for key in client.keys(f"{prefix}:notices*")] == [-1] * 4
    run(redis_store.webhook_queues.forget(IDLE_QUEUE_LIFE + 1))
    assert client.keys(f"{prefix}:notices*") == []


def test_a_message_that_is_remembered_by_its_subject_or_its_id_is_not_queued(queues, run):
    run(queues.offer("q", [A, A._replace(id="redated"), B._replace(id="on a")], 1))
    assert [run(queues.claim("q", 3, 100)) for _ in range(2)] == [Claim("a", b"first", 1), None]


def test_what_is_due_too_late_is_brought_forward(queues, run):
    run(queues.offer("q", [A], 100))
    run(queues.offer("q", [B], 101))
    run(queues.bring_forward("q", 1, 100))
    assert [run(queues.claim("q", 1, 50)) for _ in range(2)] == [Claim("b", b"second", 1), None]


@pytest.mark.parametrize("turns", range(8))
def test_a_loop_on_redis_can_be_cancelled_at_any_point(redis_store, run, turns):
    async def poll():
        while True:
            await redis_store.webhook_queues.claim("q", 0, 0)

    async def cancel():
        polling = asyncio.create_task(poll())
        for _ in range(turns):
            await asyncio.sleep(0)
        polling.cancel()
        await asyncio.wait([polling], timeout=10)
        return polling.cancelled()

    assert run(cancel())
