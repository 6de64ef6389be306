"""Queues of webhook messages. Each message is sent once, however many processes offer it and deliver it."""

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
    """A queue takes one message on each subject."""


class Claim(NamedTuple):
    id: str
    body: bytes
    attempt: int
    """From 1."""


class WebhookQueues(Protocol):
    """Any method may raise `StoreUnavailable`."""

    async def offer(self, queue: str, messages: Sequence[WebhookMessage], now: int, *, then_open: bool = False) -> bool:
        """Queue the messages whose subjects are new. A queue that is not yet open only remembers the subjects.

        Returns False, and takes none, while the queue is full.
        """

    async def claim(self, queue: str, now: int, until: int) -> Claim | None:
        """Take the message that has been due longest. It is due again at `until`, in case the claimant dies."""

    async def release(self, queue: str, message_id: str, retry_at: int | None) -> None:
        """End a claim. The message is due again at `retry_at`, or with None leaves the queue."""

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


class _Contents(Protocol):
    webhook_queues: dict[str, Queue]


class MemoryWebhookQueues:
    def __init__(self, contents: _Contents) -> None:
        self._contents = contents

    async def offer(self, queue: str, messages: Sequence[WebhookMessage], now: int, *, then_open: bool = False) -> bool:
        state = self._contents.webhook_queues.setdefault(queue, Queue())
        state.offered_at = now
        if len(state.pending) >= MAX_PENDING:
            return False
        for message in messages:
            # Stored queues may remember a message by its id.
            is_new = message.subject not in state.remembered and message.id not in state.remembered
            state.remembered.setdefault(message.subject, message.remember_until)
            if is_new and state.is_open:
                state.pending[message.id] = _Pending(now, message.body)
        state.is_open |= then_open
        return True

    async def claim(self, queue: str, now: int, until: int) -> Claim | None:
        pending = self._pending(queue)
        due = [(message.due, message_id) for message_id, message in pending.items() if message.due <= now]
        if not due:
            return None
        _, message_id = min(due)
        message = pending[message_id]
        message.due = until
        message.attempts += 1
        return Claim(message_id, message.body, message.attempts)

    async def release(self, queue: str, message_id: str, retry_at: int | None) -> None:
        pending = self._pending(queue)
        if retry_at is None:
            pending.pop(message_id, None)
        elif message_id in pending:
            pending[message_id].due = retry_at

    async def bring_forward(self, queue: str, now: int, latest: int) -> None:
        for message in self._pending(queue).values():
            if message.due > latest:
                message.due = now

    async def forget(self, now: int) -> None:
        queues = self._contents.webhook_queues
        for name, state in list(queues.items()):
            state.remembered = {subject: until for subject, until in state.remembered.items() if until >= now}
            if state.offered_at + IDLE_QUEUE_LIFE < now:
                del queues[name]

    def _pending(self, queue: str) -> dict[str, _Pending]:
        return self._contents.webhook_queues.get(queue, Queue()).pending
