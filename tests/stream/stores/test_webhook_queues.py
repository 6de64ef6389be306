"""What every store's queues of notices must do."""

import asyncio

import msgspec
import pytest

from newspop_stream.stores.memory import Contents, MemoryStore
from newspop_stream.stores.webhook_queues import IDLE_QUEUE_LIFE, MAX_PENDING, Claim, WebhookMessage

A, B = WebhookMessage("a", b"first", 5000, "on a"), WebhookMessage("b", b"second", 9000, "on b")


@pytest.fixture
def notices(store, run):
    run(store.notices.offer("q", [], 0, then_open=True))
    return store.notices


def test_a_queue_only_remembers_until_it_is_opened(store, run):
    run(store.notices.offer("q", [A], 1, then_open=True))
    run(store.notices.offer("q", [A, B], 2))
    assert [run(store.notices.claim("q", 3, 100)) for _ in range(2)] == [Claim("b", b"second", 1), None]


def test_a_notice_is_queued_once_in_each_queue_and_the_oldest_goes_first(notices, run):
    run(notices.offer("other", [], 0, then_open=True))
    run(notices.offer("q", [B], 1))
    run(notices.offer("q", [A, A, B], 2))
    run(notices.offer("other", [A], 2))
    assert [run(notices.claim(queue, 3, 100)).id for queue in ("q", "q", "other")] == ["b", "a", "a"]
    for name in "ab":
        run(notices.release("q", name, None))
    run(notices.offer("q", [A, B], 4))
    assert run(notices.claim("q", 1000, 2000)) is None


def test_a_claim_runs_out_and_a_retry_waits(notices, run):
    run(notices.offer("q", [A], 1))
    assert run(notices.claim("q", 1, 100)).attempt == 1
    assert run(notices.claim("q", 99, 200)) is None
    assert run(notices.claim("q", 100, 200)) == Claim("a", b"first", 2)
    run(notices.release("q", "a", 500))
    assert run(notices.claim("q", 499, 600)) is None
    assert run(notices.claim("q", 500, 600)).attempt == 3


def test_a_late_retry_does_not_bring_back_what_another_has_delivered(notices, run):
    run(notices.offer("q", [A], 1))
    run(notices.release("q", "a", None))
    run(notices.release("q", "a", 2))
    assert run(notices.claim("q", 3, 100)) is None


def test_memory_of_a_notice_ends_when_its_time_is_up(notices, run):
    run(notices.offer("q", [A, B], 1))
    for name in "ab":
        run(notices.release("q", name, None))
    run(notices.forget(6000))
    run(notices.offer("q", [A, B], 3))
    assert [run(notices.claim("q", 3, 100)) for _ in range(2)] == [Claim("a", b"first", 1), None]


def test_a_full_queue_refuses_and_takes_the_notice_later(notices, run):
    assert run(notices.offer("q", [WebhookMessage(str(n), b"", 9000, f"on {n}") for n in range(MAX_PENDING)], 5))
    assert not run(notices.offer("q", [A], 1))
    run(notices.release("q", "0", None))
    assert run(notices.offer("q", [A], 1))
    assert run(notices.claim("q", 2, 100)).id == "a"


def test_a_snapshot_keeps_queues(run):
    notices = MemoryStore(contents := Contents()).notices
    run(notices.offer("q", [A], 0, then_open=True))
    run(notices.offer("q", [B], 1))
    notices = MemoryStore(msgspec.msgpack.decode(msgspec.msgpack.encode(contents), type=Contents)).notices
    run(notices.offer("q", [A], 1))
    assert [run(notices.claim("q", 3, 100)) for _ in range(2)] == [Claim("b", b"second", 1), None]


def test_only_forgetting_drops_an_idle_queue(notices, run):
    run(notices.offer("q", [A], 1))
    run(notices.offer("other", [], IDLE_QUEUE_LIFE + 2, then_open=True))
    run(notices.offer("other", [B], IDLE_QUEUE_LIFE + 2))
    assert run(notices.claim("q", 1, 1)).id == "a"
    run(notices.forget(IDLE_QUEUE_LIFE + 2))
    assert run(notices.claim("q", 1, 1)) is None
    assert run(notices.claim("other", 2 * IDLE_QUEUE_LIFE, 0)).id == "b"


def test_a_queue_leaves_redis_by_our_clock_and_not_by_its_own(redis_store, client, prefix, run):
    run(redis_store.notices.offer("q", [], 0, then_open=True))
    run(redis_store.notices.offer("q", [A], 0))
    assert [client.pttl(key) for key in client.keys(f"{prefix}:notices*")] == [-1] * 4
    run(redis_store.notices.forget(IDLE_QUEUE_LIFE + 1))
    assert client.keys(f"{prefix}:notices*") == []


def test_a_notice_that_is_remembered_by_its_subject_or_its_id_is_not_queued(notices, run):
    run(notices.offer("q", [A, A._replace(id="redated"), B._replace(id="on a")], 1))
    assert [run(notices.claim("q", 3, 100)) for _ in range(2)] == [Claim("a", b"first", 1), None]


def test_what_is_due_too_late_is_brought_forward(notices, run):
    run(notices.offer("q", [A], 100))
    run(notices.offer("q", [B], 101))
    run(notices.bring_forward("q", 1, 100))
    assert [run(notices.claim("q", 1, 50)) for _ in range(2)] == [Claim("b", b"second", 1), None]


@pytest.mark.parametrize("turns", range(8))
def test_a_loop_on_redis_can_be_cancelled_at_any_point(redis_store, run, turns):
    async def poll():
        while True:
            await redis_store.notices.claim("q", 0, 0)

    async def cancel():
        polling = asyncio.create_task(poll())
        for _ in range(turns):
            await asyncio.sleep(0)
        polling.cancel()
        await asyncio.wait([polling], timeout=10)
        return polling.cancelled()

    assert run(cancel())
