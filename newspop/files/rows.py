"""Rows from JSON Lines, CSV, TSV and Parquet files, gzipped or not, one at a time."""

import csv
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from newspop.files.output import as_text
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import MAX_EVENT_BYTES
from newspop_stream.mapping import column_name
from newspop_stream.schema import json_object

Row = dict[str, Any] | BadEvent

_GZIP_MAGIC = b"\x1f\x8b"
_PARQUET_MAGIC = b"PAR1"
_LINES_SEARCHED_FOR_HEADER = 20
_DELIMITERS = ",;\t|"
_OPEN_QUOTE = "a quote is left open, so no row after it can be read"
_POINT_BEFORE_THREE_DIGITS = re.compile(r"[+-]?[1-9]\d{0,2}\.\d{3}")
_TOO_LONG = "the event is over 1 MB"

csv.field_size_limit(MAX_EVENT_BYTES)


def read_rows(
    path: Path, on_progress: Callable[[int], None], key_columns: Iterable[str] = ("id", "url")
) -> Iterator[tuple[int, Row]]:
    """Each row with its line number. Empty cells are left out, and a row that cannot be read is its error.

    A table's header is the first line that names one of `key_columns`. `on_progress` is told how many
    more bytes of the file have been read.
    """
    try:
        with _Counted(path, on_progress) as raw, io.BufferedReader(raw, 1 << 18) as stored:
            content: Any = gzip.open(stored) if stored.peek(2).startswith(_GZIP_MAGIC) else stored  # noqa: SIM115
            start = content.peek(len(_PARQUET_MAGIC))
            if start.startswith(_PARQUET_MAGIC):
                from newspop.files.parquet import parquet_rows

                yield from parquet_rows(content, path)
                return
            # Bytes that are not UTF-8 come through as surrogates, so that only their own row is refused.
            text = io.TextIOWrapper(content, json.detect_encoding(start), "surrogateescape", newline="")
            lines = _bounded_lines(text)
            head = list(islice(lines, _LINES_SEARCHED_FOR_HEADER))
            layout = _table_layout(head, set(map(column_name, key_columns)))
            if layout:
                yield from _table_rows(chain(head, lines), *layout, path)
            elif re.match(r"\s*\[\s*\{", "".join(head)):
                raise NewspopError(f"{path} is one JSON array; write JSON Lines, with an object on each line")
            elif any(line.lstrip().startswith("{") for line in head) or not "".join(head).strip():
                yield from _json_rows(chain(head, lines))
            else:
                raise NewspopError(
                    f"{path}: expected JSON Lines, or a table whose header has a column named "
                    f"{' or '.join(key_columns)}, in UTF-8 or UTF-16; --field id=NAME names another"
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


def _bounded_lines(text: IO[str]) -> Iterator[str]:
    """A line beyond the limit is cut just past it, so that it is refused without being held whole."""
    while line := text.readline(MAX_EVENT_BYTES + 2):
        rest = line
        while len(rest) > MAX_EVENT_BYTES + 1 and not rest.endswith(("\n", "\r")):
            rest = text.readline(MAX_EVENT_BYTES + 2)
        yield line


def _is_too_long(line: str) -> bool:
    return len(line.rstrip("\r\n").encode(errors="surrogateescape")) > MAX_EVENT_BYTES


def _json_rows(lines: Iterable[str]) -> Iterator[tuple[int, Row]]:
    for number, line in enumerate(lines, 1):
        if not line.isspace():
            yield number, _json_row(line)


def _json_row(line: str) -> Row:
    if _is_too_long(line):
        return BadEvent(_TOO_LONG)
    try:
        row = json_object(line.rstrip("\r\n").encode(errors="surrogateescape"))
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
    flaw: str | None = None

    def whole_lines() -> Iterator[str]:
        nonlocal flaw
        for line in islice(lines, above, None):
            if _is_too_long(line):
                # It may have been cut inside a quote, which would swallow the rows after it.
                flaw, line = _TOO_LONG, "\n"
            yield line
        # Only an open quote makes the reader ask for a line beyond the last and still give a row.
        flaw = _OPEN_QUOTE

    reader = csv.reader(whole_lines(), delimiter=delimiter, skipinitialspace=True)
    names = [column_name(cell) for cell in next(reader)]
    if twice := next((name for name in names if name and names.count(name) > 1), None):
        raise NewspopError(f"{path}: the header has two columns named {twice}")
    while True:
        number, flaw = above + reader.line_num + 1, None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            raise NewspopError(f"{path}:{number}: {error}; is a quote left open?") from None
        if flaw == _OPEN_QUOTE and reader.line_num + above > number:
            raise NewspopError(f"{path}:{number}: {flaw}")
        if flaw:
            yield number, BadEvent(flaw)
        elif any(cells[len(names) :]):
            yield number, BadEvent(f"the row has {len(cells)} cells, but the header has {len(names)}")
        elif row := {name: _unguarded(cell) for name, cell in zip(names, cells, strict=False) if cell}:
            yield number, row if delimiter == "," else _unless_ambiguous(row)


def _unguarded(cell: str) -> str:
    """Undo `as_text`, so that what we write reads back the same."""
    return cell[1:] if cell[0] == "'" and as_text(cell[1:]) == cell else cell


def _unless_ambiguous(row: dict[str, Any]) -> Row:
    """Where commas are not the delimiter, they may well be the decimal mark, and points may group digits."""
    for name in ("count", "delta"):
        if _POINT_BEFORE_THREE_DIGITS.fullmatch(cell := row.get(name, "").strip()):
            return BadEvent(f"{name}: {cell!r} has a point that could mark thousands or decimals")
    return row
