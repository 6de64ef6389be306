"""Options that say where users' events are, and how to read them."""

from collections.abc import Iterable
from datetime import UTC, tzinfo
from functools import wraps
from typing import Any

import click

from newspop.cli.options.building import Command, section, setting, stacked
from newspop.cli.options.common import strict
from newspop.cli.options.values import (
    kafka_name,
)
from newspop.files.opening import FileOptions
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.messages.mapping import FIELDS, FieldMapping


def _assignment(text: str) -> tuple[str, str]:
    name, _, value = (part.strip() for part in text.partition("="))
    if name not in FIELDS or not value:
        raise ValueError(f"{text!r} is not NAME=..., where NAME is one of {', '.join(FIELDS)}")
    return name, value


def _zone(text: str) -> tzinfo:
    from zoneinfo import ZoneInfo

    try:
        return UTC if text == "UTC" else ZoneInfo(text)
    except (LookupError, OSError, ValueError):
        raise ValueError(f"{text!r} is not a time zone; write one like Europe/Lisbon") from None


dates = stacked(
    setting("--timezone", type=_zone, default="UTC", metavar="ZONE", help="For times that name no zone."),
    setting("--date-order", type=click.Choice(["dmy", "mdy"]), help="For dates like 01/02/2021."),
)


def mapping(command: Command) -> Command:
    """Passed on as `mapping`."""

    @wraps(command)
    def with_mapping(
        paths: Iterable[tuple[str, str]], constants: Iterable[tuple[str, str]], timezone: tzinfo, **arguments: Any
    ) -> Any:
        style = {name: way for name in ("date-order", "decimal-mark") if (way := arguments.pop(name.replace("-", "_")))}
        by_field: dict[str, list[str]] = {}
        for name, path in paths:
            by_field.setdefault(name, []).append(path)
        return command(mapping=FieldMapping(by_field, dict(constants), timezone, style), **arguments)

    repeatable: dict[str, Any] = {"type": _assignment, "multiple": True}
    return section(
        "Reading your events",
        setting("--field", "paths", metavar="OURS=THEIR.PATH", help="Where a field is. Repeatable.", **repeatable),
        setting("--set", "constants", metavar="FIELD=VALUE", help="Give every event this. Repeatable.", **repeatable),
        dates,
        setting("--decimal-mark", type=click.Choice(["point", "comma"]), help="For numbers like 1,234."),
    )(with_mapping)


def file_options(command: Command) -> Command:
    """How files are read, passed on as `file_options`."""

    @wraps(command)
    def with_file_options(strict: bool, mapping: FieldMapping, **arguments: Any) -> Any:
        return command(file_options=FileOptions(strict, mapping), **arguments)

    return section("Reading your events", strict, mapping)(with_file_options)


def inputs(command: Command) -> Command:
    """The input topics, passed on as `inputs`. The command must have `--prefix`."""

    @wraps(command)
    def with_inputs(
        news_topic: tuple[str, ...], feedback_topic: tuple[str, ...], posts_topic: tuple[str, ...], **arguments: Any
    ) -> Any:
        return command(inputs=InputTopics.of(arguments["prefix"], news_topic, feedback_topic, posts_topic), **arguments)

    repeatable: dict[str, Any] = {"type": kafka_name, "multiple": True, "metavar": "TOPIC"}
    return section(
        "Kafka",
        setting("--news-topic", help="Your own, in place of PREFIX.news. Repeatable.", **repeatable),
        setting("--feedback-topic", help="Your own, in place of PREFIX.feedback. Repeatable.", **repeatable),
        setting("--posts-topic", help="Your own, in place of PREFIX.posts. Repeatable.", **repeatable),
    )(with_inputs)
