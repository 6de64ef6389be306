"""Read recordings and histories as events."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from newspop.files.row_events import Line, ParsedRow, own_arrival, parse_row, row_events
from newspop.files.rows import read_rows
from newspop.files.spool import Spool
from newspop.files.styles import FileStyle
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import Event, Origin, Rejection
from newspop_stream.messages.mapping import OUR_OWN, FieldMapping
from newspop_stream.times import wall_time

_MAX_UNDATED_ROWS_HELD = 10_000


@dataclass
class FileReader:
    """Reads events from files, and counts the rows that it skips."""

    horizon: int
    report: Callable[[str], None]
    """Is told of each bad row."""
    strict: bool = False
    mapping: FieldMapping = OUR_OWN
    on_progress: Callable[[int], None] = lambda size: None
    now: int = field(default_factory=wall_time)
    default_arrival: int | None = None
    """The arrival for a file that has no times; by default, now."""
    skipped: int = 0

    def refuse(self, origin: Origin, reason: object) -> None:
        message = f"{origin.topic}:{origin.offset}: {reason}"
        if self.strict:
            raise NewspopError(message)
        self.skipped += 1
        self.report(message)

    def refuse_all(self, rejections: Iterable[Rejection]) -> None:
        for rejection in rejections:
            self.refuse(rejection.origin, rejection.reason)

    def events(self, path: Path) -> Iterator[Event]:
        """A file's events, in the order of its rows."""
        is_usable = False
        for line, row, arrival in self._dated_rows(path):
            try:
                events = row_events(row, arrival, line, self.horizon, self.now, self.mapping.zone)
            except BadEvent as error:
                self.refuse(line, error)
            else:
                is_usable = True
                yield from events
        if not is_usable:
            raise NewspopError(f"{path}: no usable row")

    def _dated_rows(self, path: Path) -> Iterator[tuple[Line, ParsedRow, int]]:
        """A row with no time arrives with the row before it; at the top, with the first that has one."""
        undated_rows: list[tuple[Line, ParsedRow]] = []
        arrival = None
        name = str(path)
        key_columns = [column for key in ("id", "url") for column in (key, *self.mapping.paths.get(key, ()))]
        style = FileStyle(path, lambda fields, style: parse_row(fields, style, self.mapping), self.mapping.style)
        for number, row in style.parsed(read_rows(path, self.on_progress, key_columns, style.note_delimiter)):
            line = Line(name, number)
            try:
                if isinstance(row, BadEvent):
                    raise row
                own = own_arrival(row, self.now, self.mapping.zone)
                if own is None and arrival is None:
                    # Validate it before it is buffered, so that errors are reported in the order of the rows.
                    row.event(self.now, line, self.mapping.zone)
            except BadEvent as error:
                self.refuse(line, error)
                continue
            arrival = arrival if own is None else own
            if arrival is None and len(undated_rows) < _MAX_UNDATED_ROWS_HELD:
                undated_rows.append((line, row))
                continue
            arrival = (self.default_arrival or self.now) if arrival is None else arrival
            while undated_rows:
                yield *undated_rows.pop(0), arrival
            yield line, row, arrival
        yield from ((line, row, self.default_arrival or self.now) for line, row in undated_rows)

    @contextmanager
    def merged(self, paths: Sequence[Path]) -> Iterator[Spool]:
        """All the files' events in order of arrival, whatever the order of their rows."""
        with closing(Spool()) as spool:
            for path in paths:
                for event in self.events(path):
                    spool.add(event)
            yield spool
