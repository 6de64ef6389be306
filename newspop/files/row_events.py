"""From a file's rows to events."""

import ast
import re
from contextlib import suppress
from datetime import tzinfo
from typing import Any, NamedTuple

import msgspec
from pydantic import ValidationError

from newspop_models.data.spellings import Style
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import Event, News, Reading
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.messages.schema import (
    DEFAULT_PLATFORM,
    FeedbackMessage,
    NewsMessage,
    Number,
    PostMessage,
    Time,
    explain,
)
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.times import format_time, to_millis

FORMAT_VERSION = 1
FORMAT_FIELD = "newspop_format"

_ID_AS_FLOAT = re.compile(r"(\d{1,15})\.0|\d{16,}\.0|\d\.\d+[Ee]\+\d\d")
_ESCAPE = r"\\['\\nt]|\\x[0-9a-f]{2}|\\u[0-9a-f]{4}"
_PYTHON_STRING = "|".join(rf"{quote}(?:[^{quote}\\\n]|{_ESCAPE})*+{quote}" for quote in "'\"")
_PYTHON_LIST = re.compile(rf"\[(?:(?:{_PYTHON_STRING}),?\s*)*\]")


class Line(NamedTuple):
    """An event's origin in a file."""

    topic: str
    offset: int
    partition: int = 0
    value: bytes | None = None


class NewsRow(NewsMessage):
    received_at: Time | None = None
    count: Number | None = None
    """In a history, the count at the horizon."""


class FeedbackRow(FeedbackMessage):
    received_at: Time | None = None


class PostRow(PostMessage):
    received_at: Time | None = None


ParsedRow = NewsRow | FeedbackRow | PostRow
_ROWS: dict[str, type[ParsedRow]] = {"news": NewsRow, "feedback": FeedbackRow, "post": PostRow}


def parse_row(row: dict[str, Any], style: Style, mapping: FieldMapping) -> ParsedRow:
    if FORMAT_FIELD in row:
        if str(row[FORMAT_FIELD]).strip().removesuffix(".0") != str(FORMAT_VERSION):
            raise NewspopError(
                f"the recording has format {row[FORMAT_FIELD]}, but this newspop knows only up to "
                f"{FORMAT_VERSION}: upgrade newspop"
            )
        if "received_at" in row:
            # A recorded message is read as the workers read it: alone.
            style = Style(style.given)
    row = mapping.renamed(row)
    as_float = _ID_AS_FLOAT.fullmatch(str(row.get("id")))
    if as_float:
        if not as_float[1]:
            raise BadEvent(
                f"id: {as_float[0]} may have been rounded, as spreadsheets do to long numbers; save it as text"
            )
        # pandas writes a column of integers like 7.0 as soon as one cell is empty.
        row = {**row, "id": as_float[1]}
    kind = kind_of(row, mapping)
    row = mapping.completed(row)
    try:
        return _ROWS[kind].model_validate(row if kind == "feedback" else _with_topic_list(row), context=style)
    except ValidationError as error:
        raise explain(error) from None


def kind_of(row: dict[str, Any], mapping: FieldMapping) -> str:
    """Tables often have a `type` column of their own, so only our three values mean anything."""
    kind = str(mapping.constants.get("type") or row.get("type", "")).strip().casefold()
    if kind in _ROWS:
        return kind
    if "text" in row and row.keys().isdisjoint(("title", "count", "delta", "deleted")):
        return "post"
    # A history whose title and topic have other names must fail as news, not pass as feedback.
    looks_like_news = "topic" in row or ("published_at" in row and "received_at" not in row and "platform" not in row)
    is_feedback = "title" not in row and ("delta" in row or "observed_at" in row or not looks_like_news)
    return "feedback" if is_feedback and "deleted" not in row else "news"


def _with_topic_list(row: dict[str, Any]) -> dict[str, Any]:
    """In a table, a list of topics is written as JSON, or as pandas prints a list or an array."""
    topic = row.get("topic")
    if not isinstance(topic, str) or not topic.startswith(('["', "['", "[]")):
        return row
    with suppress(ValueError):
        return {**row, "topic": msgspec.json.decode(topic, type=list[str])}
    with suppress(ValueError, SyntaxError):
        if _PYTHON_LIST.fullmatch(topic):
            return {**row, "topic": list(map(ast.literal_eval, re.findall(_PYTHON_STRING, topic)))}
    raise BadEvent('topic: a list must look like ["economy", "tech"]')


def own_arrival(row: ParsedRow, now: int, zone: tzinfo) -> int | None:
    if isinstance(row, NewsRow):
        own_time = row.updated_at or row.published_at
    else:
        own_time = row.observed_at if isinstance(row, FeedbackRow) else row.published_at
    moment = row.received_at or own_time
    if moment is None:
        return None
    arrival = to_millis(moment, zone)
    if arrival > now + CLOCK_SKEW:
        raise BadEvent(f"it arrives at {format_time(arrival)}, which is in the future")
    if arrival < 0:
        raise BadEvent("it arrives before 1970")
    return arrival


def row_events(row: ParsedRow, arrival: int, line: Line, horizon: int, now: int, zone: tzinfo) -> list[Event]:
    """The row's event and, for a history, the reading that gives its count at the horizon."""
    event = row.event(arrival, line, zone)
    count = row.count if isinstance(row, NewsRow) else None
    if not isinstance(event, News) or count is None or count < 0 or event.published + horizon > now:
        return [event]
    at = event.published + horizon
    reading = Reading(
        arrival=max(at, arrival),
        target=event.id,
        url=None,
        platform=DEFAULT_PLATFORM,
        observed=at,
        claimed=at,
        value=count,
        is_total=True,
        position=None,
        origin=line,
    )
    return [event, reading]
