"""Read a sample of the user's events, and sum up what was understood: `newspop check`."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from newspop.files.recording import FileReader
from newspop.terminal import counted
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import Deletion, Event, News, Post, Reading
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.messages.mapping import FieldMapping, value_at
from newspop_stream.messages.schema import DECODERS
from newspop_stream.rules.links import LinkRules
from newspop_stream.times import format_time, wall_time

_SHOWN = 5


@dataclass(frozen=True)
class WatchedMapping(FieldMapping):
    """Notes which paths are found, since a mistyped one for an optional field makes no row bad."""

    found: set[str] = field(default_factory=set)

    def renamed(self, message: dict[str, Any]) -> dict[str, Any]:
        self.found.update(path for path in chain(*self.paths.values()) if value_at(message, path) is not None)
        return super().renamed(message)

    def findings(self) -> Iterator[str]:
        for name, paths in self.paths.items():
            yield from (f"never found: --field {name}={path}" for path in paths if path not in self.found)


@dataclass
class Sample:
    events: list[Event] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    """Each says which line or record it is about."""

    def read_files(self, paths: Sequence[Path], horizon: int, mapping: FieldMapping, size: int) -> None:
        reader = FileReader(horizon, self.problems.append, mapping=mapping)
        for path in paths:
            try:
                self.events += islice(reader.events(path), size)
            except NewspopError as error:
                self.problems.insert(0, str(error))

    async def read_kafka(self, cluster: Cluster, inputs: InputTopics, mapping: FieldMapping, size: int) -> None:
        from newspop_stream.kafka.client.records import arrival_of
        from newspop_stream.kafka.client.topic_reader import open_topic_reader
        from newspop_stream.kafka.client.topics import present

        async with open_topic_reader(cluster, (await present(cluster, inputs)).topics) as reader:
            records = await reader.latest(size)
        for record in records:
            decode = DECODERS[inputs.kinds[record.topic]]
            try:
                self.events.append(decode(record.key, record.value, arrival_of(record, wall_time()), record, mapping))
            except BadEvent as error:
                self.problems.append(f"{record.topic}:{record.partition}@{record.offset}: {error}")

    def findings(self, links: LinkRules) -> Iterator[str]:
        news = [event for event in self.events if isinstance(event, News)]
        readings = [event for event in self.events if isinstance(event, Reading)]
        deletions = sum(isinstance(event, Deletion) for event in self.events)
        items = counted(len({event.id for event in news}), "item")
        yield f"news: {counted(len(news), 'event')} for {items}, and {counted(deletions, 'deletion')}"
        if news:
            yield f"  published {_span([item.published for item in news])}"
            yield f"  topics: {_commonest([topic for item in news for topic in item.topics])}"
        totals = sum(reading.is_total for reading in readings)
        yield f"feedback: {counted(totals, 'total')} and {counted(len(readings) - totals, 'increment')}"
        if readings:
            known = {target for item in news for target in links.targets(item)}
            matched = sum(links.target(reading) in known for reading in readings)
            yield f"  observed {_span([reading.observed for reading in readings])}"
            yield f"  platforms: {_commonest([reading.platform for reading in readings])}"
            yield f"  {matched / len(readings):.0%} match an item in the sample"
        posts = [event for event in self.events if isinstance(event, Post)]
        if posts:
            yield f"posts: {len(posts):,}"
            yield f"  published {_span([post.published for post in posts])}"
            yield f"  topics: {_commonest([topic for post in posts for topic in post.topics])}"
        yield f"bad: {len(self.problems):,}"
        yield from (f"  {problem}" for problem in self.problems[:_SHOWN])


def _span(times: list[int]) -> str:
    return f"from {format_time(min(times))} to {format_time(max(times))}"


def _commonest(names: list[str]) -> str:
    counts = Counter(names)
    shown = ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(_SHOWN))
    return f"{shown}, ..." if len(counts) > _SHOWN else shown
