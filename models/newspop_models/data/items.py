"""What a model knows of items when they are published."""

import re
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from newspop_models.data.fields import canonical_topics, default_source
from newspop_models.data.spellings import read_time

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

_SECTION = re.compile(r"//(?P<host>[^/?#]+)(?:/\d+)*(?:/(?P<folder>[^/?#]{1,30})/)?")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


@dataclass(frozen=True, slots=True)
class ItemTable:
    """Columns of equal length, with a row for each item. Text that is absent is the empty string."""

    title: Sequence[str]
    headline: Sequence[str]
    source: Sequence[str]
    url: Sequence[str]
    topics: Sequence[Sequence[str]]
    published: Floats
    """Seconds since the Unix epoch."""

    def __len__(self) -> int:
        return len(self.title)

    def take(self, rows: ArrayLike) -> "ItemTable":
        chosen = np.asarray(rows, dtype=np.intp).tolist()
        return ItemTable(
            title=[self.title[row] for row in chosen],
            headline=[self.headline[row] for row in chosen],
            source=[self.source[row] for row in chosen],
            url=[self.url[row] for row in chosen],
            topics=[self.topics[row] for row in chosen],
            published=self.published[chosen],
        )

    def rows_by_topic(self) -> dict[str, Rows]:
        rows: dict[str, list[int]] = {}
        for row, topics in enumerate(self.topics):
            for topic in topics:
                rows.setdefault(topic, []).append(row)
        return {topic: np.array(rows[topic]) for topic in sorted(rows)}

    def sections(self) -> list[str]:
        """Each URL's host and first folder that is not a date, such as `example.com/sport`."""
        return [f"{found['host']}/{found['folder'] or ''}" if found else "" for found in map(_SECTION.search, self.url)]


def as_item_table(table: Any) -> ItemTable:
    """Read a data frame, or a dict of columns, that has the fields of a news event. Only `title` is required.

    Each field is read as it is in a message. So a missing source is the URL's host, and a missing time is now.

    >>> items = as_item_table({"title": [" Rates rise"], "url": ["https://example.com/1"], "topic": ["Economy"]})
    >>> items.title, items.source, items.topics
    (['Rates rise'], ['example.com'], [['economy']])
    """
    if isinstance(table, ItemTable):
        return table
    if "title" not in table:
        raise ValueError("the table needs a column named 'title'")
    size = len(table["title"])
    now = time.time()

    def column(name: str) -> list[Any]:
        return list(table[name]) if name in table else [None] * size

    urls = [_text(cell) for cell in column("url")]
    return ItemTable(
        title=[_text(cell) for cell in column("title")],
        headline=[_text(cell) for cell in column("headline")],
        source=[_text(cell) or default_source(url) for cell, url in zip(column("source"), urls, strict=True)],
        url=urls,
        topics=[_topics(cell) for cell in column("topic")],
        published=np.array([_seconds(cell, now) for cell in column("published_at")], dtype=float),
    )


def _is_missing(cell: Any) -> bool:
    """NaN and NaT are not equal to themselves, and pandas' NA does not say."""
    return cell is None or not isinstance(cell == cell, bool | np.bool_) or cell != cell


def _text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    is_number = isinstance(cell, Number) and not _is_missing(cell)
    return str(cell) if is_number else ""


def _topics(cell: Any) -> list[str]:
    is_list = isinstance(cell, list | tuple | set | np.ndarray)
    return canonical_topics(map(_text, cell) if is_list else _text(cell))


def _seconds(cell: Any, default: float) -> float:
    """Since the Unix epoch, to the millisecond. A time with no zone is in UTC."""
    if isinstance(cell, np.datetime64):
        cell = cell.astype("datetime64[us]")
    if isinstance(cell, np.generic):
        cell = cell.item()
    if _is_missing(cell) or (isinstance(cell, str) and not cell.strip()):
        return default
    moment = _moment(cell)
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000) / 1000


def _moment(cell: Any) -> datetime:
    # Nearly every table is in ISO 8601, which the general parser is slow to read.
    if isinstance(cell, str) and _ISO_DATE.match(cell):
        with suppress(ValueError):
            return datetime.fromisoformat(cell)
    try:
        return read_time(cell)
    except ValueError as error:
        # Made-up data often counts seconds from 0.
        if isinstance(cell, int | float) and 0 <= cell < time.time():
            return datetime.fromtimestamp(cell, UTC)
        raise ValueError(f"published_at: {cell!r} {error}") from None
