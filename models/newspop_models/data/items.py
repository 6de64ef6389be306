"""What a model knows of items when they are published."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]

_SECTION = re.compile(r"//([^/?#]+)(?:/\d+)*(?:/([^/?#]{1,30})/)?")


@dataclass(frozen=True, slots=True)
class ItemTable:
    """Columns of equal length. Text that is absent is the empty string."""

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
        columns: tuple[Any, ...] = (self.title, self.headline, self.source, self.url, self.topics)
        title, headline, source, url, topics = ([column[row] for row in chosen] for column in columns)
        return ItemTable(title, headline, source, url, topics, self.published[chosen])

    def rows_by_topic(self) -> dict[str, Rows]:
        rows: dict[str, list[int]] = {}
        for row, topics in enumerate(self.topics):
            for topic in topics:
                rows.setdefault(topic, []).append(row)
        return {topic: np.array(rows[topic]) for topic in sorted(rows)}

    def sections(self) -> list[str]:
        """Each URL's host and first folder that is not a date, such as `example.com/sport`."""
        return [f"{found[1]}/{found[2] or ''}" if (found := _SECTION.search(url)) else "" for url in self.url]


def as_item_table(table: Any) -> ItemTable:
    """Take a data frame, or a dict of columns, with the fields of a news event. Only `title` is required.

    >>> as_item_table({"title": ["Rates rise"], "topic": ["Economy"], "published_at": ["1970-01-02"]}).published
    array([86400.])
    """
    if isinstance(table, ItemTable):
        return table
    if "title" not in table:
        raise ValueError("the table needs a column named 'title'")
    size = len(table["title"])

    def column(name: str) -> list[Any]:
        return list(table[name]) if name in table else [None] * size

    def texts(name: str) -> list[str]:
        return [text if isinstance(text, str) else "" for text in column(name)]

    lists = ([given] if isinstance(given, str) else given if np.ndim(given) else [] for given in column("topic"))
    topics = [[topic.strip().casefold() for topic in given] for given in lists]
    published = np.array([_seconds(moment) for moment in column("published_at")], dtype=float)
    return ItemTable(texts("title"), texts("headline"), texts("source"), texts("url"), topics, published)


def _seconds(moment: str | datetime | float | None) -> float:
    if isinstance(moment, str):
        moment = datetime.fromisoformat(moment)
    if isinstance(moment, datetime):
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return moment or 0.0
