"""Rows from JSON Lines, CSV, TSV and Parquet files, gzipped or not, one at a time."""

import io
import json
import re
import tempfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from newspop.files import csv_parser
from newspop.files.output import as_text
from newspop.files.unpacking import Allowance, BoundedGzip
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import MAX_EVENT_BYTES
from newspop_stream.messages.mapping import column_name
from newspop_stream.messages.schema import check_size, json_object

Row = dict[str, Any] | BadEvent

_GZIP_MAGIC = b"\x1f\x8b"
_PARQUET_MAGIC = b"PAR1"
_OTHER_FORMATS = {
    b"PK\x03\x04": "a workbook or a zip archive; save the sheet as CSV in UTF-8, or unpack the archive",
    b"\xd0\xcf\x11\xe0": "an Excel workbook; save the sheet as CSV in UTF-8",
    b"\x28\xb5\x2f\xfd": "packed with Zstandard; unpack it, or use gzip",
    b"\xfd7zXZ": "packed with xz; unpack it, or use gzip",
    b"BZh": "packed with bzip2; unpack it, or use gzip",
    b"ARROW1": "an Arrow or Feather file; save it as Parquet",
}
_LINES_SEARCHED_FOR_HEADER = 20
_DELIMITERS = ",;\t|"
_OPEN_QUOTE = "a quote is left open"


def read_rows(
    path: Path,
    on_progress: Callable[[int], None],
    key_columns: Iterable[str] = ("id", "url"),
    on_delimiter: Callable[[str], None] = lambda delimiter: None,
) -> Iterator[tuple[int, Row]]:
    """Each row with its line number. Empty cells are left out, and a row that cannot be read is its error.

    A table's header is the first line that names one of `key_columns`. `on_progress` is told how many
    more bytes of the file have been read.
    """
    allowance = Allowance()

    def on_read(size: int) -> None:
        allowance.earn(size)
        on_progress(size)

    try:
        with _Counted(path, on_read) as raw, io.BufferedReader(raw, 1 << 16) as stored:
            content: Any = BoundedGzip(stored, allowance) if stored.peek(2).startswith(_GZIP_MAGIC) else stored
            start = content.peek(len(_PARQUET_MAGIC))
            if start.startswith(_PARQUET_MAGIC):
                yield from _parquet_rows(content, path, can_seek=content is stored and stored.seekable())
                return
            for magic, other_format in _OTHER_FORMATS.items():
                if start.startswith(magic):
                    raise NewspopError(f"{path}: it is {other_format}")
            # Bytes that are not UTF-8 come through as surrogates, so that only their own row is refused.
            text = io.TextIOWrapper(content, json.detect_encoding(start), "surrogateescape", newline="")
            lines = _bounded_lines(text)
            head = list(islice(lines, _LINES_SEARCHED_FOR_HEADER))
            layout = _table_layout(head, set(map(column_name, key_columns)))
            if layout:
                on_delimiter(layout[1])
                yield from _table_rows(chain(head, lines), *layout, path)
            elif re.match(r"\s*\[\s*\{", "".join(head)):
                raise NewspopError(f"{path} is one JSON array; write JSON Lines, with an object on each line")
            elif any(line.lstrip().startswith("{") for line in head) or not "".join(head).strip():
                yield from _json_rows(chain(head, lines))
            else:
                raise NewspopError(
                    f"{path}: expected JSON Lines, or a table whose header has a column named "
                    f"{' or '.join(key_columns)}, in UTF-8 or UTF-16; "
                    f"--field {next(iter(key_columns))}=NAME names another"
                )
    except (OSError, EOFError, UnicodeError, zlib.error) as error:
        raise NewspopError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


class _Counted(io.FileIO):
    def __init__(self, path: Path, on_progress: Callable[[int], None]) -> None:
        super().__init__(path)
        self._on_progress = on_progress

    def readinto(self, buffer: Any, /) -> int:
        size = super().readinto(buffer) or 0
        self._on_progress(size)
        return size


def _parquet_rows(content: io.BufferedIOBase, path: Path, *, can_seek: bool) -> Iterator[tuple[int, Row]]:
    """Parquet is read from its end, so what comes through gzip or a pipe is first copied to disk."""
    from newspop.files.parquet import parquet_rows

    if can_seek:
        yield from parquet_rows(content, path)
        return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(iter(content.read1, b""))
        yield from parquet_rows(copy, path)


def _bounded_lines(text: IO[str]) -> Iterator[str]:
    """A line beyond the limit is cut just past it, so that it is refused without being held whole."""
    while line := text.readline(MAX_EVENT_BYTES + 2):
        rest = line
        while len(rest) > MAX_EVENT_BYTES + 1 and not rest.endswith(("\n", "\r")):
            rest = text.readline(MAX_EVENT_BYTES + 2)
        yield line


def _as_bytes(line: str) -> bytes:
    return line.rstrip("\r\n").encode(errors="surrogateescape")


def _json_rows(lines: Iterable[str]) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            yield number, _json_row(line)


def _json_row(line: str) -> Row:
    try:
        row = json_object(_as_bytes(line))
    except BadEvent as error:
        return error
    return {name: value for name, value in row.items() if value is not None and value != ""}


def _table_layout(head: list[str], key_columns: set[str]) -> tuple[int, str] | None:
    """How many lines stand above the header, and the delimiter."""
    for above, line in enumerate(head):
        if line.lstrip().startswith("{"):
            return None
        delimiter = max(_DELIMITERS, key=line.count)
        if key_columns & {column_name(cell.strip().strip('"')) for cell in line.split(delimiter)}:
            return above, delimiter
    return None


def _table_rows(lines: Iterator[str], above: int, delimiter: str, path: Path) -> Iterator[tuple[int, Row]]:
    records = _records(islice(lines, above, None), above + 1, delimiter, path)
    number, header = next(records)
    if isinstance(header, BadEvent):
        raise NewspopError(f"{path}:{number}: the header cannot be read: {header}")
    names = [column_name(cell) for cell in header]
    for name, times in Counter(names).items():
        if name and times > 1:
            raise NewspopError(f"{path}: the header has two columns named {name}")
    for number, cells in records:
        if isinstance(cells, BadEvent):
            yield number, cells
        elif any(cells[len(names) :]):
            yield number, BadEvent(f"the row has {len(cells)} cells, but the header has {len(names)}")
        elif any(cells):
            yield number, {name: _unguarded(cell) for name, cell in zip(names, cells, strict=False) if cell}


def _records(
    lines: Iterable[str], number: int, delimiter: str, path: Path
) -> Iterator[tuple[int, list[str] | BadEvent]]:
    """Each row's cells, with the line on which it starts. A stray quote never swallows other rows in silence."""
    taken: list[str] = []
    size = 0
    flaw: BadEvent | None = None

    def bounded_rows() -> Iterator[str]:
        nonlocal size, flaw
        for line in lines:
            size += len(_as_bytes(line)) + bool(taken)
            try:
                check_size(size)
            except BadEvent as error:
                if taken:
                    raise csv_parser.Error(error) from None
                # It may have been cut inside a quote, which would swallow the rows after it.
                flaw = error
                line = "\n"
            taken.append(line)
            yield line
        # Only an open quote makes the reader ask for a line beyond the last and still give a row.
        flaw = BadEvent(_OPEN_QUOTE)

    try:
        for cells in csv_parser.reader(bounded_rows(), delimiter=delimiter, skipinitialspace=True):
            if len(taken) > 1 and not _is_well_quoted(taken, delimiter):
                raise NewspopError(f"{path}:{number}: {_OPEN_QUOTE}, so the rows after it cannot be read")
            yield number, flaw or cells
            number = number + len(taken)
            size = 0
            flaw = None
            taken.clear()
    except csv_parser.Error as error:
        raise NewspopError(f"{path}:{number}: {error}; is a quote left open?") from None


def _is_well_quoted(lines: list[str], delimiter: str) -> bool:
    try:
        next(csv_parser.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv_parser.Error:
        return False
    return True


def _unguarded(cell: str) -> str:
    """Undo `as_text`, so that what we write reads back the same."""
    return cell[1:] if cell[0] == "'" and as_text(cell[1:]) == cell else cell
