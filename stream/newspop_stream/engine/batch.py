"""The engine's input, and how far it moves the offsets and the clock."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from newspop_models.scorer import Scorer
from newspop_stream.events import Event, Post, Rejection
from newspop_stream.rules.clock import least_time
from newspop_stream.rules.counting.silence import Activity
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.protocol import OffsetUpdate, StreamState
from newspop_stream.times import END_OF_TIME


@dataclass(frozen=True, slots=True)
class Batch:
    events: Sequence[Event] = ()
    """In order of arrival."""
    offset_updates: Sequence[OffsetUpdate] = ()
    """The new offset and time of each partition that the batch has read."""
    partitions: Collection[str] = ()
    """All the consumed partitions, whichever worker reads them: the clock is the least of their times."""
    rejections: Sequence[Rejection] = ()
    """The messages that could not be parsed."""
    max_due: int | None = 0
    """How many due timers to take from the store, or None for all. Those of records that events touch always fire."""
    predicted: tuple[Scorer, list[float]] | None = None
    """Set by `Engine.predict_ahead`: a prediction for each news event, and the scorer that made them."""
    counts: Mapping[str, int] = field(default_factory=dict)
    """The driver's own counters, to be added to the stats with the batch."""
    gauges: Mapping[str, str] = field(default_factory=dict)
    """The driver's own stats, to be set with the batch."""
    starts: Sequence[int] | None = None
    """Times by which we were listening, if the driver knows better than the first event's arrival."""
    losses: Mapping[str, int] = field(default_factory=dict)
    """For each partition that lost feedback before it was read, the time of the first record after the gap."""
    relinked: Sequence[str] = ()
    """Set by `Engine.relink`: the keys of the records to move to the present link rules."""


@dataclass(frozen=True, slots=True)
class Advance:
    """Where the stream stood before a batch, and where it will stand after it."""

    before: StreamState
    offset_updates: Sequence[OffsetUpdate]
    """The batch's, corrected so that no partition's time goes back."""
    clock: int
    activity: Activity
    """What has been heard from each platform. The batch's readings are added to it."""


def advance_by(batch: Batch, before: StreamState, rules: Rules) -> Advance:
    offset_updates = [
        update._replace(time=max(update.time, before.times.get(update.partition, 0))) for update in batch.offset_updates
    ]
    times = {**before.times, **{update.partition: update.time for update in offset_updates}}
    clock = max(before.clock, least_time(times, batch.partitions))
    activity = Activity(before.heard, _listening_since(batch, before, times), rules)
    for partition, resumed in batch.losses.items():
        last_read = before.times.get(partition, 0)
        activity.note_loss(min(last_read, resumed), resumed)
    return Advance(before, offset_updates, clock, activity)


def _listening_since(batch: Batch, before: StreamState, times: Mapping[str, int]) -> int:
    """When the input began. That is fixed once the clock runs, so a late record with a wrong time cannot move it."""
    since = before.since or END_OF_TIME
    if before.clock and since < END_OF_TIME:
        return since
    if batch.starts is not None:
        return min([since, *batch.starts])
    first_arrival = next((event.arrival for event in batch.events if not isinstance(event, Post)), None)
    candidates = [since, first_arrival, *map(times.get, batch.partitions)]
    return min(time for time in candidates if time)
