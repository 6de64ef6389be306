"""From a file's rows to events."""

import re
from datetime import tzinfo
from typing import Any, NamedTuple

import msgspec
from pydantic import ValidationError

from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.events import Event, News, Reading
from newspop_stream.mapping import FieldMapping
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.schema import DEFAULT_PLATFORM, FeedbackMessage, NewsMessage, Number, Time, explain
from newspop_stream.times import format_time, to_millis

FORMAT_VERSION = 1
FORMAT_FIELD = "newspop_format"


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


def parse_row(row: dict[str, Any], mapping: FieldMapping) -> NewsRow | FeedbackRow:
    if FORMAT_FIELD in row and str(row[FORMAT_FIELD]).strip() != str(FORMAT_VERSION):
        raise NewspopError(
            f"the recording has format {row[FORMAT_FIELD]}, but this newspop knows only up to "
            f"{FORMAT_VERSION}: upgrade newspop"
        )
    row = mapping.renamed(row)
    # pandas writes a column of integers like this as soon as one cell is empty.
    if whole := re.fullmatch(r"(\d{1,15})\.0", str(row.get("id"))):
        row = {**row, "id": whole[1]}
    try:
        if _kind(row, mapping) == "feedback":
            return FeedbackRow.model_validate(mapping.completed(row))
        return NewsRow.model_validate(_with_topic_list(mapping.completed(row)))
    except ValidationError as error:
        raise explain(error) from None


def _kind(row: dict[str, Any], mapping: FieldMapping) -> str:
    """Tables often have a `type` column of their own, so only our three values mean anything."""
    kind = str(mapping.constants.get("type") or row.get("type", "")).strip().casefold()
    if kind in ("news", "feedback"):
        return kind
    if kind == "post" or ("text" in row and "title" not in row):
        raise BadEvent("posts are not scored")
    is_feedback = "title" not in row and ("delta" in row or "observed_at" in row or "topic" not in row)
    return "feedback" if is_feedback and "deleted" not in row else "news"


def _with_topic_list(row: dict[str, Any]) -> dict[str, Any]:
    """In a table, a list of topics is written as JSON."""
    if isinstance(topic := row.get("topic"), str) and topic.startswith('["'):
        try:
            return {**row, "topic": msgspec.json.decode(topic, type=list[str])}
        except ValueError:
            raise BadEvent('topic: a list must look like ["economy", "tech"]') from None
    return row


def own_arrival(row: NewsRow | FeedbackRow, now: int, zone: tzinfo) -> int | None:
    own_time = row.observed_at if isinstance(row, FeedbackRow) else row.updated_at or row.published_at
    if (moment := row.received_at or own_time) is None:
        return None
    if (arrival := to_millis(moment, zone)) > now + CLOCK_SKEW:
        raise BadEvent(f"it arrives at {format_time(arrival)}, which is in the future")
    if arrival < 0:
        raise BadEvent("it arrives before 1970")
    return arrival


def row_events(
    row: NewsRow | FeedbackRow, arrival: int, line: Line, horizon: int, now: int, zone: tzinfo
) -> list[Event]:
    """The row's event and, for a history, the reading that gives its count at the horizon."""
    event = row.event(arrival, line, zone)
    if not isinstance(event, News) or row.count is None or row.count < 0 or event.published + horizon > now:
        return [event]
    at = event.published + horizon
    return [
        event,
        Reading(max(at, arrival), event.id, False, DEFAULT_PLATFORM, at, row.count, True, None, line),
    ]
