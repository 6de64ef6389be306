"""Read posts that people have labelled."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from newspop.files.opening import FileOptions, file_reader
from newspop.files.row_events import Line
from newspop.files.rows import Row, read_rows
from newspop.terminal import remark
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.messages.mapping import FIELDS, column_name

if TYPE_CHECKING:
    from newspop.files.recording import FileReader

_WORDS = {"true": 1.0, "yes": 1.0, "false": 0.0, "no": 0.0}
_SEPARATORS = re.compile(r"[\s,;|]+")
_DECIMAL_COMMA = re.compile(r"\d,(0+|\d\d+)")
_LEAST_POSITIVE_MEDIAN = 4
_LEAST_SHARE_OF_LABELS = 0.8

Votes = tuple[float, ...]
"""The labels or ratings in one cell."""
Cells = dict[str, Any]


class LabelledPosts(NamedTuple):
    texts: list[str]
    relevant: NDArray[np.bool_]
    criteria: dict[str, NDArray[np.bool_]]


def read_labelled(paths: Sequence[Path], file_options: FileOptions) -> LabelledPosts:
    """Every column of labels besides `relevant` is a criterion.

    A column holds 0 or 1, or else ratings from 1 to 5, whose median of 4 or more is positive. A post's
    ratings may share a cell, or stand in several rows with the same text.
    """
    with file_reader(0, file_options) as reader:
        files = [_read(path, reader) for path in paths]
    for path, posts in zip(paths, files, strict=True):
        if posts.criteria.keys() != files[0].criteria.keys():
            theirs, first = (", ".join(each.criteria) or "none" for each in (posts, files[0]))
            raise NewspopError(f"{path}: its criteria ({theirs}) are not those of {paths[0]} ({first})")
    return LabelledPosts(
        [text for posts in files for text in posts.texts],
        np.concatenate([posts.relevant for posts in files]),
        {name: np.concatenate([posts.criteria[name] for posts in files]) for name in files[0].criteria},
    )


def _read(path: Path, reader: "FileReader") -> LabelledPosts:
    lines = list(_rows(path, reader))
    rows = [cells for _, cells in lines if not isinstance(cells, BadEvent)]
    for name in ("text", "relevant"):
        if rows and not any(name in row for row in rows):
            raise NewspopError(f"{path}: no row has `{name}`; labelled posts need `text` and `relevant`")
    is_rated = {name: _is_rated(name, rows) for name in ["relevant", *_criteria(path, rows, reader)]}
    posts: dict[str | Line, tuple[str, dict[str, list[float]]]] = {}
    for line, cells in lines:
        try:
            if isinstance(cells, BadEvent):
                raise cells
            text = checked_text(cells.get("text"))
            votes = {name: _checked(name, cells.get(name), rated) for name, rated in is_rated.items()}
        except BadEvent as error:
            reader.refuse(line, error)
            continue
        # Rows with the same text are one post's ratings. With labels of 0 and 1, each row is a post.
        key = text if is_rated["relevant"] else line
        _, pooled = posts.setdefault(key, (text, {name: [] for name in votes}))
        for name, given in votes.items():
            pooled[name] += given
    if not posts:
        raise NewspopError(f"{path}: no usable row")
    labels = {}
    for name, rated in is_rated.items():
        medians = np.array([median(votes[name]) for _, votes in posts.values()])
        labels[name] = medians >= (_LEAST_POSITIVE_MEDIAN if rated else 1)
    relevant = labels.pop("relevant")
    return LabelledPosts([text for text, _ in posts.values()], relevant, labels)


def _rows(path: Path, reader: "FileReader") -> Iterator[tuple[Line, Row]]:
    key_columns = [column for key in ("text", "relevant") for column in (key, *reader.mapping.paths.get(key, ()))]
    for number, row in read_rows(path, reader.on_progress, key_columns):
        if not isinstance(row, BadEvent):
            row = {column_name(name): cell for name, cell in reader.mapping.renamed(row).items()}
        yield Line(str(path), number), row


def _criteria(path: Path, rows: Sequence[Cells], reader: "FileReader") -> list[str]:
    """The columns that most rows fill, and nearly always with a label."""
    mapped = {column_name(column) for columns in reader.mapping.paths.values() for column in columns}
    taken = {"", *FIELDS, *mapped}
    filled = Counter(name for row in rows for name in row if name not in taken)
    labels = Counter(name for row in rows for name, cell in row.items() if name in filled and _votes(cell))
    found = [name for name, size in filled.items() if labels[name] >= max(_LEAST_SHARE_OF_LABELS * size, len(rows) / 2)]
    others = [name for name in filled if name not in found]
    if others:
        remark(f"{path}: not taken as criteria, since too few of their cells are labels: {', '.join(others)}")
    return found


def _is_rated(name: str, rows: Sequence[Cells]) -> bool:
    """Whether a column has ratings rather than 0 and 1. A lone 1 fits both scales, so the other cells decide."""
    cells = [_votes(row.get(name)) for row in rows]
    ratings = sum(min(votes) >= 1 and votes != (1,) for votes in cells if votes)
    zeros = cells.count((0,))
    return ratings > zeros


def _votes(cell: Any) -> Votes:
    """The numbers in a cell; none if it holds anything else.

    >>> _votes("4;5;3"), _votes([4, 5]), _votes("TRUE"), _votes(0.0), _votes("17"), _votes(None)
    ((4.0, 5.0, 3.0), (4.0, 5.0), (1.0,), (0.0,), (), ())
    """
    spelled = str(cell).casefold().strip().strip("[]").strip()
    if spelled in _WORDS:
        return (_WORDS[spelled],)
    parts = _SEPARATORS.split(spelled.replace(",", ".") if _DECIMAL_COMMA.fullmatch(spelled) else spelled)
    try:
        votes = tuple(float(part.strip("'\"")) for part in parts)
    except ValueError:
        return ()
    return votes if all(0 <= vote <= 5 for vote in votes) else ()


def _checked(name: str, cell: Any, is_rated: bool) -> Votes:
    if cell is None:
        raise BadEvent(f"{name}: it is missing")
    votes = _votes(cell)
    if is_rated and str(cell).strip() == "3,5":
        # As a decimal it is negative, and as two ratings positive.
        raise BadEvent(f"{name}: 3,5 may be one rating or two; write 3.5 or 3;5")
    if is_rated:
        expected = "ratings from 1 to 5"
        is_valid = bool(votes) and all(1 <= vote <= 5 for vote in votes)
    else:
        expected = "0 or 1"
        is_valid = votes in [(0,), (1,)]
    if not is_valid:
        raise BadEvent(f"{name}: expected {expected}, got {str(cell)[:40]!r}")
    return votes


def checked_text(cell: Any) -> str:
    if not isinstance(cell, str) or not cell.strip():
        raise BadEvent("text: it is missing, or is not text")
    try:
        cell.encode()
    except UnicodeError:
        raise BadEvent("text: it is not UTF-8; save the file in UTF-8") from None
    return cell.strip()
