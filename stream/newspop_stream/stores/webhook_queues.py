"""Queues of messages for the outside, each sent once however many processes offer it and deliver it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from msgspec import Struct

from newspop_stream.times import DAY

MAX_PENDING = 10_000
IDLE_QUEUE_LIFE = 7 * DAY
"""A queue that is offered nothing for this long, not even an empty list, has lost its reader."""


class WebhookMessage(NamedTuple):
    id: str
    body: bytes
    remember_until: int
    subject: str
    """A queue takes one notice on each subject."""


class Claim(NamedTuple):
    id: str
    body: bytes
    attempt: int
    """From 1."""


class WebhookQueues(Protocol):
    """Any method may raise `StoreUnavailable`."""

    async def offer(self, queue: str, notices: Sequence[WebhookMessage], now: int, *, then_open: bool = False) -> bool:
        """Queue those that it does not remember. Until it has been opened, a queue only remembers them.

        False, with none taken, while it is full.
        """

    async def claim(self, queue: str, now: int, until: int) -> Claim | None:
        """The one that has been due longest. It is due again at `until`, in case the claimant dies."""

    async def release(self, queue: str, notice_id: str, retry_at: int | None) -> None:
        """None removes it from the queue."""

    async def bring_forward(self, queue: str, now: int, latest: int) -> None:
        """Whatever is due after `latest` becomes due now."""

    async def forget(self, now: int) -> None:
        """Drop idle queues, and subjects whose time is up. Nothing else does, so a wrong clock elsewhere loses none."""


class _Pending(Struct, array_like=True, gc=False):
    due: int
    body: bytes
    attempts: int = 0


class Queue(Struct):
    """Part of a snapshot, and so a stored format."""

    offered_at: int = 0
    is_open: bool = False
    remembered: dict[str, int] = {}
    pending: dict[str, _Pending] = {}


class _Held(Protocol):
    notices: dict[str, Queue]


class MemoryWebhookQueues:
    def __init__(self, held: _Held) -> None:
        self._held = held

    async def offer(self, queue: str, notices: Sequence[WebhookMessage], now: int, *, then_open: bool = False) -> bool:
        held = self._held.notices.setdefault(queue, Queue())
        held.offered_at = now
        if len(held.pending) >= MAX_PENDING:
            return False
        for notice in notices:
            # Stored queues may remember a notice by its id.
            is_new = notice.subject not in held.remembered and notice.id not in held.remembered
            held.remembered.setdefault(notice.subject, notice.remember_until)
            if is_new and held.is_open:
                held.pending[notice.id] = _Pending(now, notice.body)
        held.is_open |= then_open
        return True

    async def claim(self, queue: str, now: int, until: int) -> Claim | None:
        pending = self._held.notices.get(queue, Queue()).pending
        if not (due := [(notice.due, name) for name, notice in pending.items() if notice.due <= now]):
            return None
        notice = pending[name := min(due)[1]]
        notice.due, notice.attempts = until, notice.attempts + 1
        return Claim(name, notice.body, notice.attempts)

    async def release(self, queue: str, notice_id: str, retry_at: int | None) -> None:
        pending = self._held.notices.get(queue, Queue()).pending
        if retry_at is None:
            pending.pop(notice_id, None)
        elif notice_id in pending:
            pending[notice_id].due = retry_at

    async def bring_forward(self, queue: str, now: int, latest: int) -> None:
        for notice in self._held.notices.get(queue, Queue()).pending.values():
            if notice.due > latest:
                notice.due = now

    async def forget(self, now: int) -> None:
        for name, held in list(self._held.notices.items()):
            held.remembered = {subject: until for subject, until in held.remembered.items() if until >= now}
            if held.offered_at + IDLE_QUEUE_LIFE < now:
                del self._held.notices[name]
