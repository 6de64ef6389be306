"""The webhook queues of `newspop run`. No journal can rebuild them, so they are saved whenever they change."""

import asyncio
import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from newspop.live.embedded.snapshot import Saver
from newspop_stream.stores.memory import Contents
from newspop_stream.stores.webhook_queues import MemoryWebhookQueues, Queue, WebhookMessage

logger = logging.getLogger(__name__)


class SavedWebhookQueues(MemoryWebhookQueues):
    """With no file, the queues are those that `contents` has from its snapshot."""

    def __init__(self, contents: Contents, path: Path) -> None:
        super().__init__(contents)
        with suppress(FileNotFoundError):
            try:
                contents.webhook_queues = msgspec.msgpack.decode(path.read_bytes(), type=dict[str, Queue])
            except msgspec.DecodeError:
                logger.warning("%s is damaged, so webhooks go on from the snapshot", path)
        self._queues = contents.webhook_queues
        self._path = path
        self._saver = Saver()
        self.changed = asyncio.Event()

    async def offer(self, queue: str, messages: Sequence[WebhookMessage], now: int, *, then_open: bool = False) -> bool:
        if messages or (then_open and not self._queues.get(queue, Queue()).is_open):
            self.changed.set()
        return await super().offer(queue, messages, now, then_open=then_open)

    async def release(self, queue: str, message_id: str, retry_at: int | None) -> None:
        self.changed.set()
        await super().release(queue, message_id, retry_at)

    async def save(self) -> None:
        self.changed.clear()
        if self._queues:
            await self._saver.save(self._path, msgspec.msgpack.encode(self._queues))
