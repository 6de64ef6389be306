"""From fetched records to a batch of events for the engine."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter

from aiokafka import ConsumerRecord

from newspop_stream.engine.engine import Batch
from newspop_stream.errors import BadEvent
from newspop_stream.events import Event, News, Origin, Reading, Rejection
from newspop_stream.kafka.client.records import DATA_ID, arrival_of, is_in_seconds, is_resent
from newspop_stream.kafka.partition import Fetch
from newspop_stream.kafka.reader import Reader
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.stores.protocol import OffsetUpdate
from newspop_stream.times import HOUR, format_time, wall_time

Decode = Callable[[bytes | None, bytes | None, int, Origin], Event]
"""Takes a record's key, its value, its arrival and the record."""

_OVERDUE_AFTER = HOUR


class BatchBuilder:
    """Builds one batch. A bad message becomes a rejection, and travels with it."""

    def __init__(self, reader: Reader, decode: Decode, data_id: bytes, now: int) -> None:
        self._reader = reader
        self._decode = decode
        self._data_id = data_id
        self._now = now
        self._events: list[Event] = []
        self._rejections: list[Rejection] = []
        self._starts: list[int] = []
        self._misdated: Counter[str] = Counter()

    def build(self, fetches: Sequence[Fetch]) -> Batch:
        offsets = [self._add(fetch) for fetch in fetches]
        self._events.sort(key=attrgetter("arrival"))
        with_gaps = [fetch for fetch in fetches if fetch.lost or fetch.is_recreated]
        return Batch(
            self._events,
            offsets,
            self._reader.clock_partitions(),
            self._rejections,
            counts={
                "offsets_lost": sum(fetch.lost for fetch in with_gaps),
                "partitions_recreated": sum(fetch.is_recreated for fetch in with_gaps),
                "misdated": self._misdated.total(),
            },
            gauges=self._gauges(has_gaps=bool(with_gaps)),
            starts=self._starts,
            losses={
                fetch.state.name: arrival_of(fetch.records[0], self._now) if fetch.records else self._now
                for fetch in with_gaps
                if fetch.state.partition.topic in self._reader.inputs.feedback
            },
        )

    def _add(self, fetch: Fetch) -> OffsetUpdate:
        now = self._now
        decode = self._decode
        events = self._events
        partition_time = self._read_to_end_at(fetch)
        # Posts say nothing about when we began to listen.
        seeks_start = fetch.state.partition.topic not in self._reader.inputs.posts
        if seeks_start and partition_time:
            self._starts.append(partition_time)
        for record in fetch.records:
            arrival = arrival_of(record, now)
            if arrival > partition_time:
                partition_time = arrival
            if record.headers and dict(record.headers).get(DATA_ID, self._data_id) != self._data_id:
                continue
            try:
                event = decode(record.key, record.value, arrival, record)
            except BadEvent as error:
                self._rejections.append(Rejection(record, str(error)))
                continue
            events.append(event)
            is_fresh = arrival + CLOCK_SKEW >= now and arrival == record.timestamp
            if not is_fresh and self._is_misdated(record, event, fetch.state.name):
                self._misdated[record.topic] += 1
            elif seeks_start:
                self._starts.append(arrival)
                seeks_start = False
        return OffsetUpdate(fetch.state.name, fetch.start, fetch.end, partition_time, fetch.last_record)

    def _read_to_end_at(self, fetch: Fetch) -> int:
        """The fetch has it by our wall clock, which may be ahead, or may have been."""
        if fetch.read_to_end_at <= self._now + CLOCK_SKEW:
            return min(fetch.read_to_end_at, self._now)
        corrected = fetch.read_to_end_at - (wall_time() - self._now)
        return corrected if corrected <= self._now else 0

    def _is_misdated(self, record: ConsumerRecord, event: Event, partition: str) -> bool:
        """Whether its time is in seconds, is long before its partition's, or is before the message's own."""
        if is_in_seconds(record):
            return True
        if event.arrival + _OVERDUE_AFTER < self._reader.times.get(partition, 0) and not is_resent(record):
            return True
        claimed = event.claimed if isinstance(event, News | Reading) else None
        return claimed is not None and event.arrival + CLOCK_SKEW < claimed <= self._now + CLOCK_SKEW

    def _gauges(self, has_gaps: bool) -> dict[str, str]:
        gauges = {}
        if has_gaps:
            gauges["input_gap_at"] = format_time(self._now)
        if self._misdated:
            gauges["misdated_at"] = format_time(self._now)
            gauges["misdated_topic"] = max(self._misdated, key=self._misdated.__getitem__)
        return gauges
