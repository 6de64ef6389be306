"""Rows from a Parquet file, a batch at a time."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import IO, Any

import pyarrow
from pyarrow import parquet

from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import MAX_EVENT_BYTES
from newspop_stream.mapping import column_name

_ROWS_AT_ONCE = 2000


def parquet_rows(content: IO[bytes], path: Path) -> Iterator[tuple[int, dict[str, Any] | BadEvent]]:
    """Rows are numbered from 1."""
    try:
        batches = parquet.ParquetFile(content).iter_batches(_ROWS_AT_ONCE)
        yield from enumerate((_row(row) for batch in batches for row in batch.to_pylist()), 1)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise NewspopError(f"{path}: {error}") from None


def _row(cells: dict[str, Any]) -> dict[str, Any] | BadEvent:
    if sum(len(value.encode()) for value in cells.values() if isinstance(value, str)) > MAX_EVENT_BYTES:
        return BadEvent("the event is over 1 MB")
    # NaN, the one value that differs from itself, is how data frames say that a cell is empty.
    present = {name: value for name, value in cells.items() if value not in (None, "") and value == value}
    return {column_name(name): str(value) if isinstance(value, Decimal) else value for name, value in present.items()}
