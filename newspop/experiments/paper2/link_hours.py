"""Link-hour rows, with the eight fields of paper 2's data (section 2)."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from newspop.experiments.paper2.series import Hour, ItemSeries, Point
from newspop.files import csv_parser
from newspop.files.recording import FileReader
from newspop.files.row_events import Line
from newspop.files.rows import Row, read_rows
from newspop.files.styles import FileStyle
from newspop_models.data.spellings import Style, read_number, read_time
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import MAX_EVENT_BYTES, MAX_NUMBER, News
from newspop_stream.times import HOUR, to_millis

_COLUMNS = {
    "time": ("time", "datetime", "date", "timestamp", "hour"),
    "channel": ("channel", "channelid", "source"),
    "section": ("section", "topic"),
    "subsection": ("subsection", "placement"),
    "news_id": ("newsid", "id"),
    "clicks": ("clicks", "hits", "numberofclicks", "numberofhits"),
    "title": ("title",),
}
"""The fields after the line number, in the paper's order, with the names that a header may give them."""
_FIELD_COUNT = 1 + len(_COLUMNS)
_SUBSECTIONS = ("manchete", "headlines", "related", "footer", "null")
_HEADLESS = re.compile(r"\[?\d+(?:\] \[|([,;\t|])\"?)\d{4}-\d\d-\d\d[ T]\d\d:")


class _Entry(NamedTuple):
    time: int
    channel: str
    section: str
    subsection: str
    news_id: str
    clicks: float
    title: str


def has_link_hours(path: Path) -> bool:
    """Whether the file holds link-hour rows. A pipe can be read only once, so it is taken to be a recording."""
    if not path.is_file():
        return False
    with suppress(NewspopError), closing(_rows(path)) as rows:
        return any(
            {"clicks", "time"} <= _fields(row).keys() and not {"observed_at", "published_at"} & row.keys()
            for row in islice((row for _, row in rows if isinstance(row, dict)), 20)
        )
    return False


def link_series(paths: Sequence[Path], reader: FileReader) -> Iterator[ItemSeries]:
    """Each item's series. An item in two places in one hour gets the clicks of both, and the better position."""
    entries_by_id: dict[str, list[_Entry]] = defaultdict(list)
    for path in paths:
        style = FileStyle(path, partial(_entry, reader), reader.mapping.style, whole=True)
        for number, entry in style.parsed(_rows(path)):
            if isinstance(entry, BadEvent):
                reader.refuse(Line(str(path), number), entry)
            else:
                entries_by_id[entry.news_id].append(entry)
    if not entries_by_id:
        raise NewspopError(f"{paths[0]}: no usable row")
    others = sorted({entry.subsection for entries in entries_by_id.values() for entry in entries} - set(_SUBSECTIONS))
    positions = {name: position for position, name in enumerate([*_SUBSECTIONS, *others], 1)}
    return (_series(sorted(entries), positions) for entries in entries_by_id.values())


def _series(entries: Sequence[_Entry], positions: dict[str, int]) -> ItemSeries:
    by_start: dict[int, list[_Entry]] = defaultdict(list)
    for entry in entries:
        by_start[entry.time].append(entry)
    points: list[Point] = []
    hours: list[Hour] = []
    total = 0.0
    for start, together in by_start.items():
        if hours and hours[-1].known < start:
            points.append(Point(hours[-1].known, total))
        points.append(Point(start, total, min(positions[entry.subsection] for entry in together)))
        hours.append(Hour(start, sum(entry.clicks for entry in together), start + HOUR))
        total += hours[-1].gain
    first = entries[0]
    news = News(
        arrival=first.time,
        id=first.news_id,
        title=first.title,
        headline=None,
        topics=[first.section],
        source=first.channel,
        url=None,
        link=None,
        aliases=[],
        published=first.time,
        claimed=first.time,
        updated=None,
        origin=Line("", 0),
    )
    return ItemSeries(news, points, hours)


def _rows(path: Path) -> Any:
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as text:
        headless = _HEADLESS.match(text.readline(MAX_EVENT_BYTES))
    return _headless_rows(path, headless[1]) if headless else read_rows(path, lambda size: None, ["title"])


def _headless_rows(path: Path, delimiter: str | None) -> Iterator[tuple[int, Row]]:
    """With no delimiter, each field is in square brackets, as in the paper."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as text:
        for number, line in enumerate(map(str.strip, text), 1):
            if len(line) > MAX_EVENT_BYTES:
                yield number, BadEvent("the row is over 1 MB")
            elif line:
                if delimiter:
                    cells = next(csv_parser.reader([line], delimiter=delimiter))
                else:
                    cells = line[1:-1].split("] [", 7)
                if len(cells) == _FIELD_COUNT:
                    yield number, dict(zip(_COLUMNS, cells[1:], strict=True))
                else:
                    yield number, BadEvent(f"the row has {len(cells)} fields, not {_FIELD_COUNT}")


def _fields(row: dict[str, Any]) -> dict[str, str]:
    given = {re.sub(r"[\W_]", "", name.casefold()): str(value).strip() for name, value in row.items()}
    if "date" in given and "time" in given:
        given["time"] = f"{given['date']} {given['time']}"
    return {field: given[name] for field, names in _COLUMNS.items() for name in reversed(names) if given.get(name)}


def _entry(reader: FileReader, row: dict[str, Any], style: Style) -> _Entry:
    fields: dict[str, Any] = {"channel": "", "section": "", "subsection": "null"} | _fields(row)
    missing = [name for name in _COLUMNS if name not in fields]
    if missing:
        raise BadEvent(f"{missing[0]} is required")
    if re.search("[\ud800-\udfff]", fields["title"]):
        raise BadEvent("the title is not in UTF-8")
    for name, read in (("time", read_time), ("clicks", read_number)):
        try:
            fields[name] = read(fields[name], style)
        except ValueError as error:
            raise BadEvent(f"{name}: {fields[name]!r} {error}") from None
    if not 0 <= fields["clicks"] <= MAX_NUMBER:
        raise BadEvent(f"clicks: must be from 0 to 10^15, got {fields['clicks']:g}")
    fields |= {name: fields[name].casefold() for name in ("channel", "section", "subsection")}
    fields["time"] = to_millis(fields["time"], reader.mapping.zone)
    return _Entry(**fields)
