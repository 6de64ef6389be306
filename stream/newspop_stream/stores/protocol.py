"""What the engine asks of a store."""

from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from newspop_stream.rules.counting.silence import Heard
from newspop_stream.rules.counting.traffic import DailyCounters
from newspop_stream.stores.heartbeat import Heartbeat
from newspop_stream.stores.reports import Report
from newspop_stream.stores.webhook_queues import WebhookQueues

MAX_QUEUED_EXAMPLES = 50_000
MAX_OUTBOX_BYTES = 256_000_000


class LastRecord(NamedTuple):
    """The last Kafka record that was applied. It shows whether a partition is still the one that we were reading."""

    offset: int
    time: int
    time_of_first: int | None = None
    """The time of the record at offset 0, if we read it."""


class OffsetUpdate(NamedTuple):
    """A partition's advance. It is valid only from the stored offset, which is None before the first."""

    partition: str
    start: int | None
    end: int
    time: int
    last_record: LastRecord | None = None


class StreamState(NamedTuple):
    """How far the input has been read."""

    clock: int
    since: int | None
    """When the input began."""
    offsets: Mapping[str, int]
    times: Mapping[str, int]
    """By partition, like the offsets."""
    heard: Sequence[Heard]
    waiting: int
    """How many readings wait for their items."""
    days: Sequence[int]
    """The days that have daily counters."""
    last_write: str = ""
    """The id of the latest commit, in a store that several workers share."""
    settings: str = ""
    """The settings of the workers that write to the store."""


@dataclass(slots=True)
class Commit:
    """One atomic write."""

    clock: int
    since: int
    offset_updates: Sequence[OffsetUpdate] = ()
    expected: Mapping[str, bytes | None] = field(default_factory=dict)
    """Every record that the decision read, as it was then."""
    records: dict[str, bytes | None] = field(default_factory=dict)
    """New values; None deletes."""
    due: dict[str, int | None] = field(default_factory=dict)
    """The records' new timers; None removes."""
    boards: dict[tuple[str, str], dict[str, float | None]] = field(default_factory=dict)
    """By board and topic, then by id; None removes."""
    stats: Mapping[str, int] = field(default_factory=dict)
    typical: Mapping[str, int] = field(default_factory=dict)
    """Increments, as in `stats`. A counter that reaches 0 is dropped."""
    heard: Sequence[Heard] = ()
    oldest_hour: int = 0
    """What was heard before this hour is dropped."""
    daily: DailyCounters = field(default_factory=dict)
    """Increments."""
    earliest: Mapping[tuple[int, str], int] = field(default_factory=dict)
    """Daily counters that keep the least value that they are given."""
    forgotten_days: Sequence[int] = ()
    examples: Sequence[bytes] = ()
    outbox: bytes | None = None
    gauges: Mapping[str, str] = field(default_factory=dict)
    """Fields of `stats` to set."""
    last_write: str = ""
    """From the `StreamState` that was read first. If it is still the store's, `expected` needs no check."""
    clock_read: int = 0
    """The clock that the decision began from. A store that is behind it has lost data since."""


class RegistryUpdate(NamedTuple):
    """A change to the list of models and to their files. It is valid only while the list is as `expected`."""

    expected: bytes | None
    registry: bytes
    files: Mapping[int, bytes | None]
    """By version; None deletes."""
    stats: Mapping[str, str]


class Store(Protocol):
    """Any method may raise `StoreUnavailable`."""

    @property
    def webhook_queues(self) -> WebhookQueues: ...

    async def meta(self) -> dict[str, str]:
        """The settings that are stored with the data, and `clock` and `since` once there has been input."""

    async def set_meta(self, fields: Mapping[str, str]) -> None: ...

    async def heartbeats(self) -> dict[str, Heartbeat]: ...

    async def beat(self, worker: str, heartbeat: Heartbeat) -> None: ...

    async def reports(self) -> dict[str, Report]:
        """By the name of the process."""

    async def report(self, process: str, report: Report) -> None:
        """Store a process's report, and drop those of processes that have long been silent."""

    async def count(self, name: str, amount: int) -> None:
        """Add to a counter of `stats`, for what happens outside any batch."""

    async def unsent_batches(self) -> int: ...

    async def progress(self) -> StreamState: ...

    async def records(self, keys: Sequence[str]) -> list[bytes | None]: ...

    async def due(self, before: int, limit: int | None) -> list[str]:
        """The keys of records that are due before this time, soonest first."""

    async def typical(self, names: Sequence[str]) -> dict[str, int]: ...

    async def daily(self, days: Sequence[int], names: Sequence[str]) -> DailyCounters: ...

    async def commit(self, commit: Commit, *, insist: bool = False) -> list[str]:
        """Write everything, or nothing. Returns the expected records that have changed, if any.

        With `insist`, a conflict also makes other writers wait briefly for this one's next try.
        Raises `Fenced` if an update starts at another offset, and `StoreUnavailable` while the outbox is full.
        """

    async def topics(self) -> list[str]: ...

    def ranked_ids(self, topic: str, step: int) -> AsyncIterator[list[str]]:
        """A topic's ids, about `step` at a time, in no order. One that stays throughout comes at least once."""

    async def ranked(self, board: str, topics: Sequence[str], k: int) -> list[str]:
        """The ids of the first k items of these topics' boards merged, best first, each once."""

    async def board_sizes(self) -> dict[str, int]:
        """How many ranked items each topic has."""

    async def stats(self) -> dict[str, str]: ...

    async def examples(self, limit: int) -> tuple[int, list[bytes]]:
        """How many items have ever been queued for learning, and the latest of them, oldest first."""

    async def registry(self) -> bytes | None: ...

    async def model_file(self, version: int) -> bytes | None: ...

    async def has_model(self, version: int) -> bool:
        """Whether the registry and this version's file are both there."""

    async def update_registry(self, update: RegistryUpdate) -> bool:
        """Write all of it, or nothing if the registry is not as expected."""
