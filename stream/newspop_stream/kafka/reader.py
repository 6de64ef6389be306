"""Fetch records from Kafka, starting at the offsets that the store holds.

A fetch says at which stored offset it starts, and the store accepts it only there. So whatever loses or repeats a
fetch (a rebalance, a lost reply, Redis losing data) ends in a refusal, and then in reading on from the stored offset.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Collection, Mapping

from aiokafka import AIOKafkaConsumer, ConsumerRecord, TopicPartition
from aiokafka.errors import CorruptRecordException

from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.partition import Fetch, PartitionState
from newspop_stream.kafka.resuming import partition_name, resume, salvage
from newspop_stream.rules.clock import least_time
from newspop_stream.steady_clock import uptime
from newspop_stream.stores.redis.store import StoredOffset
from newspop_stream.times import MINUTE, SECOND, wall_time

logger = logging.getLogger(__name__)

MAX_RECORDS = 1000
_WAIT_MS = 100
_IDLE_REPORT_MS = 250
_FEEDBACK_LEAD = MINUTE
_SILENCE_BEFORE_WARNING = 15 * SECOND

Records = dict[TopicPartition, list[ConsumerRecord]]


class Reader:
    """Feedback is read behind the news. In a backlog it would otherwise pile up, waiting for its items."""

    def __init__(self, inputs: InputTopics, stored_offsets: Callable[[], Awaitable[Mapping[str, StoredOffset]]]):
        self.inputs = inputs
        self.states: dict[TopicPartition, PartitionState] = {}
        """Of the partitions that this worker reads."""
        self.times: Mapping[str, int] = {}
        """The partitions' times, as last seen in the store."""
        self._partitions: dict[str, list[str]] = {topic: [] for topic in inputs.topics}
        """All partitions by topic, whichever worker reads them."""
        self._stored_offsets = stored_offsets
        self._reported_at: dict[TopicPartition, int] = {}
        self._warned_at = wall_time()

    def clock_partitions(self) -> list[str]:
        """No item depends on a post, so posts have no say in the clock."""
        topics = (*self.inputs.news, *self.inputs.feedback)
        return [partition for topic in topics for partition in self._partitions[topic]]

    def restart(self) -> None:
        for state in self.states.values():
            state.invalidate()
        self.states = {}

    async def read(self, consumer: AIOKafkaConsumer, assigned: Collection[TopicPartition]) -> list[Fetch]:
        """At most one fetch for each partition. An idle one gets an empty fetch now and then, to move the clock."""
        states = self.states
        new = [partition for partition in assigned if partition not in states or not states[partition].is_valid]
        if new:
            states.update(await self._begin(consumer, new))
        fetched = await self._poll(consumer, [states[partition] for partition in assigned])
        fetches = [await self._next_fetch(consumer, states[p], fetched.get(p, [])) for p in assigned]
        has_restarted = states is not self.states
        return [] if has_restarted else [fetch for fetch in fetches if fetch]

    async def _begin(
        self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]
    ) -> dict[TopicPartition, PartitionState]:
        by_name = await self._stored_offsets()
        began = time.monotonic()
        stored = {partition: by_name.get(partition_name(partition)) for partition in partitions}
        self.times = {}  # The store may have lost data, and gone back in time.
        starts = await resume(consumer, stored)
        # Seeking in many partitions takes a while, which must not pass for a silence of Kafka's.
        self._warned_at = wall_time()
        for state in self.states.values():
            state.excuse_silence(time.monotonic() - began)
        return {partition: PartitionState(partition, stored[partition], start) for partition, start in starts.items()}

    async def _poll(self, consumer: AIOKafkaConsumer, states: list[PartitionState]) -> Records:
        wanted = [state for state in states if not state.held_back]
        partitions = [state.partition for state in wanted]
        fetched: Records = {}
        if wanted:
            can_release = any(self._releasable(state.held_back[:1]) for state in states)
            wait_ms = 0 if can_release else _WAIT_MS
            try:
                fetched = await consumer.getmany(*partitions, timeout_ms=wait_ms, max_records=MAX_RECORDS)
            except CorruptRecordException as error:
                fetched = await _salvaged(consumer, wanted, str(error))
        else:
            await asyncio.sleep(_WAIT_MS / 1000)
        for topic in self._partitions:
            numbers = consumer.partitions_for_topic(topic) or ()
            self._partitions[topic] = [partition_name(TopicPartition(topic, number)) for number in numbers]
        self._warn_if_cut_off(consumer, partitions)
        return fetched

    async def _next_fetch(
        self, consumer: AIOKafkaConsumer, state: PartitionState, records: list[ConsumerRecord]
    ) -> Fetch | None:
        partition = state.partition
        state.note_answer(consumer.last_poll_timestamp(partition) or 0)
        if not state.is_valid:
            return None
        records = state.held_back or records
        if partition.topic in self.inputs.feedback:
            ready = self._releasable(records)
            state.held_back = records[ready:]
            records = records[:ready]
        is_recent = uptime() - self._reported_at.get(partition, 0) < _IDLE_REPORT_MS
        if is_recent and not records and not state.has_gap:
            return None
        self._reported_at[partition] = uptime()
        # The position, unlike the last record's offset, is also past transaction markers and aborted records.
        end = state.held_back[0].offset if state.held_back else await consumer.position(partition)
        return state.advance(records, end, consumer.highwater(partition))

    def _warn_if_cut_off(self, consumer: AIOKafkaConsumer, partitions: list[TopicPartition]) -> None:
        now = wall_time()
        # The wall clock may have been set back.
        self._warned_at = min(self._warned_at, now)
        answers = [consumer.last_poll_timestamp(partition) or 0 for partition in partitions]
        if answers and now - max(self._warned_at, *answers) > _SILENCE_BEFORE_WARNING:
            logger.warning("Kafka is not answering, so the clock stands still; retrying")
            self._warned_at = now

    def _releasable(self, feedback: list[ConsumerRecord]) -> int:
        """How many of these records are not far ahead of the news."""
        news = [partition for topic in self.inputs.news for partition in self._partitions[topic]]
        limit = least_time(self.times, news) + _FEEDBACK_LEAD
        if limit >= wall_time():
            return len(feedback)
        return next((index for index, record in enumerate(feedback) if record.timestamp > limit), len(feedback))


async def _salvaged(consumer: AIOKafkaConsumer, states: list[PartitionState], error: str) -> Records:
    """The error took the other partitions' records with it, so they are fetched again."""
    fetched = {}
    for state in states:
        consumer.seek(state.partition, state.position)
        if str(state.partition) in error:
            fetched[state.partition], skipped = await salvage(consumer, state.partition, state.position, MAX_RECORDS)
            state.note_corrupt(skipped)
    return fetched
