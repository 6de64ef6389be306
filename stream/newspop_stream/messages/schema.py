"""The messages that users send, as pydantic models, and their translation into events."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, Strict, ValidationError, ValidationInfo
from pydantic_core import from_json

from newspop_models.data.fields import canonical_topics, default_source
from newspop_models.data.spellings import LAST_CERTAIN_EPOCH, UNKNOWN_STYLE, Style, read_number, read_time
from newspop_stream.errors import BadEvent
from newspop_stream.events import (
    MAX_EVENT_BYTES,
    MAX_ID_CHARS,
    MAX_LINKS,
    MAX_NAME_CHARS,
    MAX_NUMBER,
    MAX_TOPICS,
    Deletion,
    Event,
    News,
    Origin,
    Post,
    Reading,
)
from newspop_stream.messages.mapping import OUR_OWN, FieldMapping
from newspop_stream.rules.clock import believed_time
from newspop_stream.rules.identity import canonical_url, host_of
from newspop_stream.times import to_millis

DEFAULT_PLATFORM = "default"
_SHOWN_INPUT_CHARS = 60
_TOPICS_REMEMBERED = 1000
# A URL may hold a comma, so one parts two URLs only beside a quote or before a scheme.
_BETWEEN_LINKS = re.compile(r"""\s+|["'],["']|[,;|](?=https?://)""")


def _spelled(read: Callable[[object, Style], object]) -> BeforeValidator:
    """A validator that reads a value as people write it, in the `Style` that is the validation's context."""

    def validate(value: object, info: ValidationInfo) -> object:
        return read(value, info.context or UNKNOWN_STYLE)

    return BeforeValidator(validate)


# Each union tries pydantic's native parser first, so that Python runs only for unusual spellings.
# The last member's complaint is the one that the user reads.
_IN_ORDER = Field(union_mode="left_to_right")
_Blank = Annotated[None, BeforeValidator(lambda value: None if value == "" else value)]
# pydantic would take 20210105 and 2021010510 for epoch seconds; the bounds send such values on to read_time.
_PlainTime = Annotated[datetime, Field(ge=datetime(1990, 1, 1, tzinfo=UTC), lt=LAST_CERTAIN_EPOCH)]
_Bounded = Field(ge=-MAX_NUMBER, le=MAX_NUMBER, allow_inf_nan=False)

Time = Annotated[_PlainTime | _Blank | Annotated[datetime, _spelled(read_time)], _IN_ORDER]
Number = Annotated[
    Annotated[float, Strict(), _Bounded] | _Blank | Annotated[float, _Bounded, _spelled(read_number)],
    _IN_ORDER,
]
Id = Annotated[Annotated[int, Strict()] | Annotated[str, Strict(), Field(max_length=MAX_ID_CHARS)], _IN_ORDER]
Name = Annotated[str, Field(max_length=MAX_NAME_CHARS)]


class _Message(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True, cache_strings="keys")

    id: Id | None = None
    url: str | None = None

    def identity(self) -> tuple[str | None, str | None]:
        """The id and the canonical URL, at least one of which is there."""
        item_id = None if self.id is None else str(self.id) or None
        link = canonical_url(self.url) or None if self.url else None
        if len(item_id or link or "") > MAX_ID_CHARS:
            raise BadEvent(f"id: the id, or the url in its place, is over {MAX_ID_CHARS} characters")
        if item_id is None and link is None:
            raise BadEvent("id or url is required")
        return item_id, link


class NewsMessage(_Message):
    """A published, edited or deleted item."""

    title: str | None = None
    topic: Annotated[str | list[str], _IN_ORDER] | None = None
    headline: str | None = None
    source: str | None = None
    published_at: Time | None = None
    updated_at: Time | None = None
    deleted: Annotated[_Blank | bool, _IN_ORDER] | None = None
    aliases: Any = None
    """A URL or a list of them. Producers may have a field of their own by this name, so nothing here is refused."""

    def event(self, arrival: int, origin: Origin, zone: tzinfo) -> News | Deletion:
        item_id, link = self.identity()
        if self.deleted:
            return Deletion(arrival, item_id or link or "", None if item_id else link, origin)
        if not self.title:
            raise BadEvent("title is required")
        return self.news(item_id or link or "", link, _checked_topics(self.topic), arrival, origin, zone)

    def news(
        self, item_id: str, link: str | None, topics: list[str], arrival: int, origin: Origin, zone: tzinfo
    ) -> News:
        """The event, with the defaults filled in. Nothing is required here, so that the API's drafts can use it."""
        claimed = to_millis(self.published_at, zone) if self.published_at else None
        return News(
            arrival=arrival,
            id=item_id,
            title=self.title or "",
            headline=self.headline or None,
            topics=topics,
            source=self.source or default_source(self.url or "") or None,
            url=self.url or None,
            link=link,
            aliases=_links_in(self.aliases) if self.aliases else [],
            published=believed_time(claimed, arrival),
            claimed=claimed,
            updated=to_millis(self.updated_at, zone) if self.updated_at else None,
            origin=origin,
        )


class FeedbackMessage(_Message):
    """A reading: an item's running total on a platform, or an increment to it."""

    count: Number | None = None
    delta: Number | None = None
    observed_at: Time | None = None
    platform: Name | None = None
    position: Number | None = None
    placement: str | None = None

    def event(self, arrival: int, origin: Origin, zone: tzinfo) -> Reading:
        item_id, link = self.identity()
        value = self.delta if self.count is None else self.count
        if value is None:
            raise BadEvent("count or delta is required")
        if self.count is not None and self.delta is not None:
            raise BadEvent("count and delta are both given; send one of them")
        if self.count is not None and value < 0:
            raise BadEvent(f"count: a total cannot be negative, got {value:g}")
        claimed = to_millis(self.observed_at, zone) if self.observed_at else None
        return Reading(
            arrival=arrival,
            target=item_id or link or "",
            url=self.url if item_id is None else None,
            platform=self.platform.casefold() if self.platform else DEFAULT_PLATFORM,
            observed=believed_time(claimed, arrival),
            claimed=claimed,
            value=value,
            is_total=self.count is not None,
            position=self.position,
            origin=origin,
        )


class PostMessage(_Message):
    """A social post, to be judged for its newsworthiness."""

    url: Annotated[str, Field(max_length=MAX_ID_CHARS)] | None = None
    text: str | None = None
    topic: Annotated[str | list[str], _IN_ORDER] | None = None
    published_at: Time | None = None

    def event(self, arrival: int, origin: Origin, zone: tzinfo) -> Post:
        if self.id in (None, ""):
            raise BadEvent("id is required in a post")
        if not self.text:
            raise BadEvent("text is required in a post")
        published = believed_time(to_millis(self.published_at, zone) if self.published_at else None, arrival)
        return Post(arrival, str(self.id), self.text, _checked_topics(self.topic), self.url or None, published, origin)


def _links_in(aliases: object) -> list[str]:
    """The canonical links in an `aliases` field.

    A table's cell holds them as JSON, as Python prints a list, or with spaces, commas, semicolons or bars between.

    >>> _links_in("['https://example.com/?p=1', 'Bob']"), _links_in(["example.org/a", 7])
    (['example.com?p=1'], ['example.org/a'])
    """
    if isinstance(aliases, str):
        aliases = [word.strip("[]{}'\",;|") for word in _BETWEEN_LINKS.split(aliases.strip(), maxsplit=2 * MAX_LINKS)]
        aliases = [word for word in aliases if word]
    if not isinstance(aliases, list):
        return []
    links = [canonical_url(alias.strip()) for alias in aliases[:MAX_LINKS] if isinstance(alias, str)]
    return [link for link in links if len(link) <= MAX_ID_CHARS and link.isprintable() and "." in (host_of(link) or "")]


def _checked_topics(given: str | list[str] | None) -> list[str]:
    if isinstance(given, str) and len(given) <= MAX_NAME_CHARS:
        return [_checked_topic(given)]
    return _check_topics(given)


@lru_cache(_TOPICS_REMEMBERED)
def _checked_topic(given: str) -> str:
    """Most messages name one of a few topics."""
    return _check_topics(given)[0]


def _check_topics(given: str | list[str] | None) -> list[str]:
    topics = canonical_topics(given or [])
    if not topics:
        raise BadEvent("topic is required")
    if len(topics) > MAX_TOPICS:
        raise BadEvent(f"topic: an item has at most {MAX_TOPICS} topics, got {len(topics)}")
    if max(map(len, topics)) > MAX_NAME_CHARS:
        raise BadEvent(f"topic: a name is over {MAX_NAME_CHARS} characters")
    return topics


def decode_news(
    key: bytes | None, value: bytes | None, arrival: int, origin: Origin, mapping: FieldMapping = OUR_OWN
) -> News | Deletion:
    if value is not None:
        message: NewsMessage = _decode(NewsMessage, value, mapping)
        return message.event(arrival, origin, mapping.zone)
    if not key:
        raise BadEvent("the message has neither a value nor a key")
    try:
        item_id, _ = NewsMessage.model_validate({"id": key.decode()}).identity()
    except UnicodeDecodeError:
        raise BadEvent("the key of a deletion is not UTF-8") from None
    except ValidationError as error:
        raise explain(error) from None
    assert item_id is not None
    is_url = item_id.lower().startswith(("http://", "https://"))
    return Deletion(arrival, item_id, canonical_url(item_id) if is_url else None, origin)


def decode_feedback(
    key: bytes | None, value: bytes | None, arrival: int, origin: Origin, mapping: FieldMapping = OUR_OWN
) -> Reading:
    message: FeedbackMessage = _decode(FeedbackMessage, value, mapping)
    return message.event(arrival, origin, mapping.zone)


def decode_post(
    key: bytes | None, value: bytes | None, arrival: int, origin: Origin, mapping: FieldMapping = OUR_OWN
) -> Post:
    message: PostMessage = _decode(PostMessage, value, mapping)
    return message.event(arrival, origin, mapping.zone)


DECODERS: dict[str, Callable[..., Event]] = {"news": decode_news, "feedback": decode_feedback, "post": decode_post}
MESSAGES: dict[str, type[BaseModel]] = {"news": NewsMessage, "feedback": FeedbackMessage, "post": PostMessage}


def _decode(model: type[BaseModel], value: bytes | None, mapping: FieldMapping) -> Any:
    if value is None:
        raise BadEvent("the message has no value")
    try:
        if mapping.paths or mapping.constants or mapping.style:
            message = mapping.completed(mapping.renamed(json_object(value)))
            return model.model_validate(message, context=Style(mapping.style))
        check_size(len(value))
        return model.__pydantic_validator__.validate_json(value)
    except ValidationError as error:
        raise explain(error) from None


def check_size(size: int) -> None:
    if size > MAX_EVENT_BYTES:
        raise BadEvent("the event is over 1 MB")


def json_object(data: bytes) -> dict[str, Any]:
    check_size(len(data))
    try:
        message = from_json(data, cache_strings="keys")
    except ValueError as error:
        raise BadEvent(f"not a JSON object: {error}") from None
    if not isinstance(message, dict):
        raise BadEvent("not a JSON object")
    return message


def explain(error: ValidationError) -> BadEvent:
    """One line that names the first bad field, what is wrong with it, and what it held."""
    problems = error.errors(include_url=False)
    field = problems[0]["loc"][:1]
    problem = [problem for problem in problems if problem["loc"][:1] == field][-1]
    if not field:
        return BadEvent(f"not a JSON object: {problem['msg']}")
    given = ascii(problem["input"]) if problem["type"] == "string_unicode" else repr(problem["input"])
    shown = given if len(given) <= _SHOWN_INPUT_CHARS else given[:_SHOWN_INPUT_CHARS] + "..."
    if problem["type"] == "string_unicode":
        return BadEvent(f"{field[0]}: {shown} is not UTF-8; in a spreadsheet, save as CSV UTF-8")
    if problem["type"] == "value_error":
        return BadEvent(f"{field[0]}: {shown} {problem['ctx']['error']}")
    return BadEvent(f"{field[0]}: {problem['msg'].removeprefix('Input ')}, got {shown}")
