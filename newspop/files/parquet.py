"""Rows from a Parquet file, a batch at a time."""

import os
from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow
from pyarrow import compute, parquet

from newspop.files.unpacking import Allowance
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import MAX_EVENT_BYTES
from newspop_stream.messages.mapping import column_name
from newspop_stream.messages.schema import check_size

_ROWS_AT_ONCE = 128
_BYTES_AT_ONCE = 64_000_000
_BYTES_PER_VALUE = 8
_SUSPECT_COMPRESSION = 10


def parquet_rows(content: Any, path: Path) -> Iterator[tuple[int, dict[str, Any] | BadEvent]]:
    """Rows are numbered from 1."""
    try:
        yield from enumerate((row for batch in _batches(content) for row in _rows(batch)), 1)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise NewspopError(f"{path}: {error}") from None


def _batches(content: Any) -> Iterator[pyarrow.RecordBatch]:
    """Refuses compression bombs: most by the sizes in the footer, and one that repeats a long cell as it unpacks."""
    packed = content.seek(0, os.SEEK_END)
    file = parquet.ParquetFile(content, buffer_size=1 << 20, pre_buffer=False)
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(number) for group in groups for number in range(group.num_columns)]
    Allowance(packed).spend(sum(max(c.total_uncompressed_size, c.num_values * _BYTES_PER_VALUE) for c in chunks))
    _check_lists(content, file, chunks, Allowance(packed))
    # Each row may refer to one cell that fills its whole chunk.
    suspect = [
        c.total_uncompressed_size
        for c in chunks
        if c.physical_type == "BYTE_ARRAY"
        and c.total_uncompressed_size > _SUSPECT_COMPRESSION * c.total_compressed_size
    ]
    rows_at_once = min(_ROWS_AT_ONCE, 1 + _BYTES_AT_ONCE // max(suspect, default=1))
    allowance = Allowance(packed)
    for batch in file.iter_batches(rows_at_once, use_threads=False):
        plain = batch.cast(pyarrow.schema(map(_plain, batch.schema)), safe=False)
        allowance.spend(plain.nbytes)
        yield plain


def _check_lists(content: Any, file: parquet.ParquetFile, chunks: list[Any], allowance: Allowance) -> None:
    """One row's list may repeat a long text without end, so lists are first measured with their texts still coded."""
    columns = map(file.schema.column, range(len(file.schema)))
    texts = {column.path for column in columns if column.max_repetition_level and column.physical_type == "BYTE_ARRAY"}
    # Arrow cannot keep these coded.
    deltas = {chunk.path_in_schema for chunk in chunks if any(name.startswith("DELTA") for name in chunk.encodings)}
    paths = sorted(texts - deltas)
    if paths:
        coded = parquet.ParquetFile(content, read_dictionary=paths, buffer_size=1 << 20, pre_buffer=False)
        for batch in coded.iter_batches(columns=paths, use_threads=False):
            allowance.spend(sum(map(_decoded_size, batch.columns)))


def _decoded_size(array: pyarrow.Array) -> int:
    if pyarrow.types.is_dictionary(array.type):
        return compute.sum(compute.binary_length(array.dictionary).take(array.indices)).as_py() or 0
    if pyarrow.types.is_struct(array.type):
        return sum(map(_decoded_size, array.flatten()))
    return _decoded_size(array.values) if hasattr(array, "values") else 0


def _plain(field: pyarrow.Field) -> pyarrow.Field:
    """Python's times have no nanoseconds, and a row's size is not its whole dictionary's."""
    kind = field.type
    if pyarrow.types.is_timestamp(kind):
        return field.with_type(pyarrow.timestamp("us", kind.tz and "UTC"))
    if pyarrow.types.is_struct(kind):
        return field.with_type(pyarrow.struct(map(_plain, kind)))
    if pyarrow.types.is_dictionary(kind):
        return field.with_type(kind.value_type)
    return field.with_type(pyarrow.large_string()) if pyarrow.types.is_string_view(kind) else field


def _rows(batch: pyarrow.RecordBatch) -> Iterator[dict[str, Any] | BadEvent]:
    if batch.nbytes <= MAX_EVENT_BYTES:
        yield from map(_row, batch.to_pylist())
        return
    for row in (batch.slice(number, 1) for number in range(len(batch))):
        try:
            check_size(row.nbytes)
            yield _row(*row.to_pylist())
        except BadEvent as error:
            yield error


def _row(cells: dict[str, Any]) -> dict[str, Any]:
    # NaN, the one value that differs from itself, is how data frames say that a cell is empty.
    present = {name: value for name, value in cells.items() if value not in (None, "") and value == value}
    return {column_name(name): _as_json(value) for name, value in present.items()}


def _as_json(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return str(value) if isinstance(value, UUID) else value
