"""Carry the store's outbox to `newspop.scores` and `newspop.rejected`, at least once."""

import asyncio
from collections.abc import Callable
from itertools import repeat

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError, MessageSizeTooLargeError

from newspop_stream.engine.outputs import Rejected, decode_outbox
from newspop_stream.kafka.client.producer import Record, send
from newspop_stream.kafka.client.records import DATA_ID
from newspop_stream.kafka.client.topics import Topics
from newspop_stream.runtime.retry import retried
from newspop_stream.runtime.runtime import TICK_SECONDS
from newspop_stream.stores.redis.store import RedisStore

_ENTRIES_AT_ONCE = 32
# Each sending costs about as much as 50 events, so a light stream's changes are sent in bunches.
_PAUSE_SECONDS = 0.025
_WAIT_MS = 500


async def keep_relaying(
    store: RedisStore, producer: AIOKafkaProducer, topics: Topics, leads: Callable[[], bool]
) -> None:
    while True:
        if not leads():
            await asyncio.sleep(TICK_SECONDS)
        elif await retried(lambda: relay(store, producer, topics, _WAIT_MS)) < _ENTRIES_AT_ONCE:
            await asyncio.sleep(_PAUSE_SECONDS)


async def relay(store: RedisStore, producer: AIOKafkaProducer, topics: Topics, wait_ms: int | None) -> int:
    """Send the oldest entries, waiting up to `wait_ms` for one. Returns how many there were."""
    entries = await store.unsent(_ENTRIES_AT_ONCE, wait_ms)
    changes: list[Record] = []
    rejected: list[Record] = []
    for outbox in map(decode_outbox, entries.values()):
        changes += zip(map(str.encode, outbox.ids), outbox.changes.splitlines(), repeat([]))
        rejected += (_rejected_record(one, store.data_id) for one in outbox.rejected)
    for topic, records in ((topics.scores, changes), (topics.rejected, rejected)):
        try:
            if records:
                await _send_what_fits(producer, topic, records)
        except KafkaError as error:
            raise KafkaError(f"cannot write to {topic}: {error}") from error
    if entries:
        await store.mark_sent(list(entries))
    return len(entries)


async def _send_what_fits(producer: AIOKafkaProducer, topic: str, records: list[Record]) -> None:
    """A topic's own size limit may be low: halve the batch, and at last a rejected message, until it goes."""
    try:
        await send(producer, topic, records)
    except MessageSizeTooLargeError:
        key, value, headers = records[0]
        if len(records) > 1:
            await _send_what_fits(producer, topic, records[: len(records) // 2])
            await _send_what_fits(producer, topic, records[len(records) // 2 :])
        elif headers and value:
            await _send_what_fits(producer, topic, [(key, value[: len(value) // 2], headers)])
        else:
            raise


def _rejected_record(rejected: Rejected, data_id: bytes) -> Record:
    names = ("reason", "topic", "partition", "offset", "timestamp")
    headers = [(name, str(getattr(rejected, name)).encode()) for name in names]
    return None, rejected.value, [*headers, (DATA_ID, data_id)]
