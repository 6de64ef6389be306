"""From runs of Kafka records to a batch for the engine."""

from collections import Counter
from collections.abc import Callable, Sequence
from operator import attrgetter

from aiokafka import ConsumerRecord

from newspop_stream.engine.engine import Batch
from newspop_stream.errors import BadEvent
from newspop_stream.events import Event, News, Origin, Reading, Rejection
from newspop_stream.kafka.client.topic_reader import is_resent
from newspop_stream.kafka.reader import Fetch, Reader
from newspop_stream.kafka.resuming import partition_name
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.stores.protocol import OffsetUpdate
from newspop_stream.times import HOUR, SECOND, format_time, wall_time

Decode = Callable[[bytes | None, bytes | None, int, Origin], Event]

DATA_ID = "newspop-data"
"""A header. A message that is sent again counts only for the data that rejected it: any other reads the original."""

# As milliseconds these are in January 1970, and as seconds after 2001.
_SECONDS_MEANT = range(10**9, 10**10)
_LATE = HOUR


def arrival_of(record: ConsumerRecord, now: int) -> int:
    """A producer's clock may be wrong, and a record may have no time at all."""
    time: int = record.timestamp or 0
    if time < _SECONDS_MEANT.stop:
        time = time * SECOND if time in _SECONDS_MEANT else now
    return time if time < now else now


def batch_of(runs: Sequence[Fetch], decode: Decode, reader: Reader, data_id: bytes, now: int) -> Batch:
    events: list[Event] = []
    rejections: list[Rejection] = []
    moves: list[OffsetUpdate] = []
    starts: list[int] = []
    losses: dict[str, int] = {}
    misdated: Counter[str] = Counter()
    for run in runs:
        partition = partition_name(run.cursor.partition)
        time = _read_to_end_at(run, now)
        overdue = reader.times.get(partition, 0) - _LATE
        is_first = run.cursor.partition.topic not in reader.inputs.posts
        if is_first and time:
            starts.append(time)
        if (run.lost or run.is_recreated) and run.cursor.partition.topic in reader.inputs.feedback:
            losses[partition] = arrival_of(run.records[0], now) if run.records else now
        for record in run.records:
            arrival = arrival_of(record, now)
            if arrival > time:
                time = arrival
            if record.headers and dict(record.headers).get(DATA_ID, data_id) != data_id:
                continue
            try:
                event = decode(record.key, record.value, arrival, record)
            except BadEvent as error:
                rejections.append(Rejection(record, str(error)))
                continue
            events.append(event)
            is_doubtful = arrival + CLOCK_SKEW < now or arrival != record.timestamp
            if is_doubtful and _is_misdated(record, event, overdue, now):
                misdated[record.topic] += 1
            elif is_first:
                starts.append(arrival)
                is_first = False
        moves.append(OffsetUpdate(partition, run.start, run.end, time, run.last_record))
    events.sort(key=attrgetter("arrival"))
    gaps = {
        "offsets_lost": sum(run.lost for run in runs),
        "partitions_recreated": sum(run.is_recreated for run in runs),
    }
    gauges = {"input_gap_at": format_time(now)} if any(gaps.values()) else {}
    if misdated:
        gauges |= {"misdated_at": format_time(now), "misdated_topic": max(misdated, key=misdated.__getitem__)}
    counts = gaps | {"misdated": misdated.total()}
    return Batch(
        events, moves, reader.clock_partitions(), rejections, counts=counts, gauges=gauges, starts=starts, losses=losses
    )


def _read_to_end_at(run: Fetch, now: int) -> int:
    """The run has it by our wall clock, which may be ahead, or may have been."""
    if run.read_to_end_at <= now + CLOCK_SKEW:
        return min(run.read_to_end_at, now)
    corrected = run.read_to_end_at - (wall_time() - now)
    return corrected if corrected <= now else 0


def _is_misdated(record: ConsumerRecord, event: Event, overdue: int, now: int) -> bool:
    """Whether its time is in seconds, is long before its partition's, or is before what it tells of had happened."""
    if 0 < (record.timestamp or 0) < _SECONDS_MEANT.stop:
        return True
    if event.arrival < overdue and not is_resent(record):
        return True
    claimed = event.claimed if isinstance(event, News | Reading) else None
    return claimed is not None and event.arrival + CLOCK_SKEW < claimed <= now + CLOCK_SKEW
