"""Files that we write."""

import csv
import gzip
import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from uuid import uuid4

from newspop_stream.errors import NewspopError

DRAFTS = ".*.part"
"""What a kill in the midst of `replacing` leaves behind."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Write a file whole or not at all, so that a failed run leaves the old one as it was."""
    try:
        stream = _open_stream(path) if path.exists() else None
        if stream:
            with stream:
                yield stream
            return
        draft = path.resolve().with_name(f".{uuid4().hex}.part")
        try:
            with draft.open("wb") as file:
                yield file
            draft.replace(path.resolve())
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise NewspopError(f"cannot write {path}: {error.strerror}") from None


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise NewspopError(f"cannot write {folder}: {error.strerror}") from None


def _open_stream(path: Path) -> IO[bytes] | None:
    """A pipe, a device, or the file that standard output goes to, cannot be replaced."""
    if os.path.samestat(path.stat(), os.fstat(1)):
        return os.fdopen(os.dup(1), "wb")
    return None if path.is_file() else path.open("wb")


@contextmanager
def csv_rows(path: Path, header: Sequence[str]) -> Iterator[Callable[[Iterable[Sequence[Any]]], None]]:
    """Gives a function that writes rows. A name ending in .gz is compressed."""
    with replacing(path) as file:
        content: Any = gzip.GzipFile("", "wb", 6, file, mtime=0) if path.suffix == ".gz" else file
        with io.TextIOWrapper(content, "utf-8", newline="") as text:
            writer = csv.writer(text)
            writer.writerow(header)
            yield writer.writerows


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running users' text as a formula.

    >>> as_text("=1+1"), as_text("-42"), as_text("plain")
    ("'=1+1", '-42', 'plain')
    """
    return "'" + cell if cell.startswith(_FORMULA_STARTS) and not cell[1:].isdigit() else cell
