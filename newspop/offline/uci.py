"""Moniz and Torgo's data set "News Popularity in Multiple Social Media Platforms" (UCI, CC BY 4.0)."""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

from newspop.files.recording import FileReader
from newspop.files.row_events import FORMAT_FIELD, FORMAT_VERSION, Line
from newspop.files.rows import read_rows
from newspop.files.styles import FileStyle
from newspop_models.data.spellings import DECIMAL_MARK, Style, read_number, read_time
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.times import MINUTE, format_time, to_millis

PLATFORMS = ("facebook", "googleplus", "linkedin")
_NEWS_COLUMNS = (FORMAT_FIELD, "type", "id", "topic", "title", "headline", "source", "published_at")
HISTORY_COLUMNS = (*_NEWS_COLUMNS, "count")
RECORDING_COLUMNS = (*_NEWS_COLUMNS, "platform", "observed_at", "count")

_SLICE = 20 * MINUTE
_SLICES = 144
_THOUSANDS = re.compile(r"[1-9]\d{0,2}([.,])(?!000)\d{3}")

Row = dict[str, Any]
T = TypeVar("T")


class Importer:
    """Reads `News_Final.csv` first, since the time slices count from its dates."""

    def __init__(self, reader: FileReader) -> None:
        self._reader = reader
        self._published: dict[str, int] = {}

    def news(self, path: Path, platforms: Sequence[str]) -> Iterator[Row]:
        """Each item, with the sum of those of these platforms' counts that are known."""

        def parse(row: Row, style: Style) -> tuple[int, Row]:
            if "ts1" in row:
                raise NewspopError("it holds time slices, which have no dates or text: put News_Final.csv first")
            published = to_millis(_field(row, "publishdate", read_time, style))
            counts = [_count(row, name, style) for name in platforms]
            known = [count for count in counts if count is not None]
            return published, {
                FORMAT_FIELD: FORMAT_VERSION,
                "type": "news",
                "id": _id(row, style),
                **{name: _field(row, name, html.unescape) for name in ("title", "topic")},
                **{name: html.unescape(str(row.get(name, ""))) for name in ("headline", "source")},
                "published_at": format_time(published),
                "count": sum(known) if known else None,
            }

        for published, item in self._parsed(path, parse):
            self._published.setdefault(item["id"], published)
            yield item
        if not self._published:
            raise NewspopError(f"{path}: no usable row")

    def readings(self, path: Path) -> Iterator[Row]:
        platform = platform_of(path)

        def parse(row: Row, style: Style) -> tuple[str, list[int | None]]:
            if "publishdate" in row:
                raise NewspopError("it holds news, and no time slices")
            item_id = _id(row, style)
            if item_id not in self._published:
                raise BadEvent(f"IDLink {item_id} is not among the news")
            return item_id, [_count(row, f"ts{number}", style) for number in range(1, _SLICES + 1)]

        for item_id, counts in self._parsed(path, parse):
            for number, count in enumerate(counts, 1):
                if count is not None:
                    at = format_time(self._published[item_id] + number * _SLICE)
                    yield {
                        "type": "feedback",
                        "id": item_id,
                        "platform": platform,
                        "observed_at": at,
                        "count": count,
                    }

    def _parsed(self, path: Path, parse: Callable[[Row, Style], T]) -> Iterator[T]:
        style = FileStyle(path, lambda row, style: parse({name.replace("_", ""): row[name] for name in row}, style))
        rows = read_rows(path, self._reader.on_progress, ["idlink", "id link"], style.note_delimiter)
        for number, row in style.parsed(rows):
            if isinstance(row, BadEvent):
                self._reader.refuse(Line(str(path), number), row)
            else:
                yield row


def platform_of(path: Path) -> str:
    platform = path.name.partition("_")[0].casefold()
    if platform not in PLATFORMS:
        raise NewspopError(f"{path}: a time-slice file's name must start with Facebook_, GooglePlus_ or LinkedIn_")
    return platform


def _field(row: Row, name: str, read: Callable[..., T], *arguments: Any) -> T:
    if name not in row:
        raise BadEvent(f"{name} is required")
    try:
        return read(str(row[name]), *arguments)
    except ValueError as error:
        raise BadEvent(f"{name}: {row[name]!r} {error}") from None


def _whole_number(text: str, style: Style) -> int:
    """R writes 100000 as 1e+05. In a whole number such as 1,234 or 1.234, the mark can only separate thousands."""
    grouped = _THOUSANDS.fullmatch(text)
    if grouped:
        style.observe(DECIMAL_MARK, "point" if grouped[1] == "," else "comma", text)
    number = read_number(text, style)
    if not number.is_integer():
        raise ValueError("is not a whole number")
    return int(number)


def _id(row: Row, style: Style) -> str:
    return str(_field(row, "idlink", _whole_number, style))


def _count(row: Row, name: str, style: Style) -> int | None:
    """-1 means unknown."""
    count = _field(row, name, _whole_number, style) if name in row else -1
    return count if count >= 0 else None
