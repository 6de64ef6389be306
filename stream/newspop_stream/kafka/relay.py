"""Carry the store's outbox to `newspop.scores` and `newspop.rejected`, at least once."""

from itertools import repeat

from aiokafka import AIOKafkaProducer

from newspop_stream.engine.outputs import Rejected, decode_outbox
from newspop_stream.kafka.sender import Record, send
from newspop_stream.kafka.topics import Topics
from newspop_stream.stores.redis import RedisStore

_ENTRIES_AT_ONCE = 32


async def relay(store: RedisStore, producer: AIOKafkaProducer, topics: Topics, wait_ms: int | None) -> int:
    """Send the oldest entries, waiting up to `wait_ms` for one. Returns how many there were."""
    entries = await store.unsent(_ENTRIES_AT_ONCE, wait_ms)
    changes: list[Record] = []
    rejected: list[Record] = []
    for outbox in map(decode_outbox, entries.values()):
        changes += zip(map(str.encode, outbox.ids), outbox.changes.splitlines(), repeat([]))
        rejected += map(_rejected_record, outbox.rejected)
    for topic, records in ((topics.scores, changes), (topics.rejected, rejected)):
        if records:
            await send(producer, topic, records)
    if entries:
        await store.mark_sent(list(entries))
    return len(entries)


def _rejected_record(rejected: Rejected) -> Record:
    headers = [(name, str(getattr(rejected, name)).encode()) for name in ("reason", "topic", "partition", "offset")]
    return None, rejected.value, headers
