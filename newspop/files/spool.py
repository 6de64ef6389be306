"""Put any number of events in order of arrival, in bounded memory."""

import heapq
import tempfile
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import msgspec

from newspop.files.row_events import Line
from newspop_stream.events import Deletion, Event, News, Post, Reading

_EVENTS_IN_MEMORY = 100_000
_BLOCKS_PER_RUN = 200
_CHARS_PER_EVENT = 500
_KINDS: tuple[Any, ...] = (News, Reading, Deletion, Post)
_by_arrival = attrgetter("arrival")


class Spool:
    """Events that arrive together keep the order in which they were added."""

    def __init__(self, events_in_memory: int = _EVENTS_IN_MEMORY) -> None:
        self.last_arrival = 0
        self.has_posts = False
        self._events_in_memory = events_in_memory
        self._size = 0
        self._buffer: list[Event] = []
        self._weight = 0
        """Of the events in the buffer. One with a long text counts as several."""
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._runs: list[list[tuple[int, int]]] = []
        """For each sorted run in the file, the start and size of its blocks."""

    def __len__(self) -> int:
        return self._size

    def add(self, event: Event) -> None:
        self._buffer.append(event)
        self._size += 1
        self.last_arrival = max(self.last_arrival, event.arrival)
        self._weight += 1
        if isinstance(event, News):
            self._weight += (len(event.title) + len(event.headline or "")) // _CHARS_PER_EVENT + len(event.aliases)
        elif isinstance(event, Post):
            self.has_posts = True
            self._weight += len(event.text) // _CHARS_PER_EVENT
        if self._weight >= self._events_in_memory:
            self._spill()

    def _spill(self) -> None:
        self._buffer.sort(key=_by_arrival)
        blocks = []
        per_block = 1 + len(self._buffer) // _BLOCKS_PER_RUN
        for first in range(0, len(self._buffer), per_block):
            events = self._buffer[first : first + per_block]
            rows = [(_KINDS.index(type(event)), *msgspec.structs.astuple(event)) for event in events]
            blocks.append((self._file.tell(), self._file.write(msgspec.msgpack.encode(rows))))
        self._runs.append(blocks)
        self._buffer = []
        self._weight = 0

    def __iter__(self) -> Iterator[Event]:
        self._buffer.sort(key=_by_arrival)
        return iter(heapq.merge(*map(self._read_run, self._runs), self._buffer, key=_by_arrival))

    def _read_run(self, blocks: list[tuple[int, int]]) -> Iterator[Event]:
        for start, size in blocks:
            self._file.seek(start)
            for kind, *fields, line in msgspec.msgpack.decode(self._file.read(size)):
                yield _KINDS[kind](*fields, Line(*line))

    def close(self) -> None:
        self._file.close()
