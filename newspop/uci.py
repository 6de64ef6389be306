"""Moniz and Torgo's data set "News Popularity in Multiple Social Media Platforms" (UCI, CC BY 4.0)."""

import html
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from newspop.files.recording import FileReader
from newspop.files.row_events import FORMAT_FIELD, FORMAT_VERSION, Line
from newspop.files.rows import read_rows
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.spellings import read_number, read_time
from newspop_stream.times import MINUTE, format_time, to_millis

PLATFORMS = ("facebook", "googleplus", "linkedin")
NEWS_COLUMNS = (FORMAT_FIELD, "type", "id", "topic", "title", "headline", "source", "published_at")
HISTORY_COLUMNS = (*NEWS_COLUMNS, "count")
RECORDING_COLUMNS = (*NEWS_COLUMNS, "platform", "observed_at", "count")

_SLICE = 20 * MINUTE
_SLICES = 144

Row = dict[str, Any]


class Importer:
    """Reads `News_Final.csv` first, since the time slices count from its dates."""

    def __init__(self, reader: FileReader) -> None:
        self._reader = reader
        self._published: dict[str, int] = {}

    def news(self, path: Path, platforms: Sequence[str]) -> Iterator[Row]:
        """Each item, with the sum of those of these platforms' counts that are known."""
        for line, row in self._rows(path):
            if "ts1" in row:
                raise NewspopError(f"{path} holds time slices, which have no dates or text: put News_Final.csv first")
            try:
                item_id, published = _id(row), to_millis(_field(row, "publishdate", read_time))
                title, topic = (_field(row, name, html.unescape) for name in ("title", "topic"))
                known = [count for name in platforms if (count := _count(row, name)) is not None]
            except BadEvent as error:
                self._reader.refuse(line, error)
                continue
            self._published.setdefault(item_id, published)
            yield {
                FORMAT_FIELD: FORMAT_VERSION,
                "type": "news",
                "id": item_id,
                "topic": topic,
                "title": title,
                **{name: html.unescape(row.get(name, "")) for name in ("headline", "source")},
                "published_at": format_time(published),
                "count": sum(known) if known else None,
            }
        if not self._published:
            raise NewspopError(f"{path}: no usable row")

    def readings(self, path: Path) -> Iterator[Row]:
        platform = platform_of(path)
        for line, row in self._rows(path):
            if "publishdate" in row:
                raise NewspopError(f"{path} holds news, and no time slices")
            try:
                if (published := self._published.get(item_id := _id(row))) is None:
                    raise BadEvent(f"IDLink {item_id} is not among the news")
                counts = [_count(row, f"ts{number}") for number in range(1, _SLICES + 1)]
            except BadEvent as error:
                self._reader.refuse(line, error)
                continue
            for number, count in enumerate(counts, 1):
                if count is not None:
                    at = format_time(published + number * _SLICE)
                    yield {
                        "type": "feedback",
                        "id": item_id,
                        "platform": platform,
                        "observed_at": at,
                        "count": count,
                    }

    def _rows(self, path: Path) -> Iterator[tuple[Line, Row]]:
        for number, row in read_rows(path, self._reader.on_progress, key_columns=["idlink"]):
            if isinstance(row, BadEvent):
                self._reader.refuse(Line(str(path), number), row)
            else:
                yield Line(str(path), number), row


def platform_of(path: Path) -> str:
    if (platform := path.name.partition("_")[0].casefold()) not in PLATFORMS:
        raise NewspopError(f"{path}: a time-slice file's name must start with Facebook_, GooglePlus_ or LinkedIn_")
    return platform


def _field(row: Row, name: str, read: Any) -> Any:
    if name not in row:
        raise BadEvent(f"{name} is required")
    try:
        return read(str(row[name]))
    except ValueError as error:
        raise BadEvent(f"{name}: {row[name]!r} {error}") from None


def _whole_number(text: str) -> int:
    """R writes 100000 as 1e+05."""
    if not (number := read_number(text)).is_integer():
        raise ValueError("is not a whole number")
    return int(number)


def _id(row: Row) -> str:
    return str(_field(row, "idlink", _whole_number))


def _count(row: Row, name: str) -> int | None:
    """-1 means unknown."""
    count: int = _field(row, name, _whole_number) if name in row else -1
    return count if count >= 0 else None
