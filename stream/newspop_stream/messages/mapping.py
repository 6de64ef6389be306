"""Users' own field names, constants and time zone. They apply to Kafka and to files alike."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import lru_cache
from typing import Any

FIELDS = (
    *("id", "url", "title", "topic", "headline", "source", "published_at", "updated_at", "deleted", "aliases"),
    *("count", "delta", "observed_at", "platform", "position", "placement", "type", "received_at"),
    *("text", "relevant"),
)


@lru_cache(1024)
def column_name(cell: str) -> str:
    """A header cell as a field's name: `Published At` becomes `published_at`."""
    return re.sub(r"[\s-]+", "_", cell.strip().casefold())


@dataclass(frozen=True)
class FieldMapping:
    paths: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each of our fields, where to look. The first path that has a value wins, else our own name stands."""
    constants: Mapping[str, str] = field(default_factory=dict)
    zone: tzinfo = UTC
    """For times that name none."""
    style: Mapping[str, str] = field(default_factory=dict)
    """What the user says of `date-order` (dmy or mdy) and `decimal-mark` (point or comma)."""

    def renamed(self, message: dict[str, Any]) -> dict[str, Any]:
        """
        >>> FieldMapping({"id": ["story.ids.0"]}).renamed({"story": {"ids": [7]}})["id"]
        7
        """
        if not self.paths:
            return message
        renamed = message.copy()
        for name, paths in self.paths.items():
            for path in paths:
                value = value_at(message, path)
                if value not in (None, ""):
                    renamed[name] = value
                    break
        return renamed

    def completed(self, message: dict[str, Any]) -> dict[str, Any]:
        """With the constants set."""
        return {**message, **self.constants} if self.constants else message


def value_at(message: dict[str, Any], path: str) -> Any:
    for name in (path, column_name(path)):
        if name in message:
            return message[name]
    column, *steps = path.split(".")
    value: Any = message.get(column, message.get(column_name(column)))
    for step in steps:
        if isinstance(value, list):
            value = value[int(step)] if step.isdecimal() and int(step) < len(value) else None
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


OUR_OWN = FieldMapping()
