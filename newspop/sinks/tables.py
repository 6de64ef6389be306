"""The keyed tables that checkpoints change: for a source's state that is too large to save whole each time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import msgspec

from newspop.sinks.protocol import Checkpoint, Message

# A recording keeps each part in a message's row, and a row may have 1 MB.
_PART_BYTES = 200_000


@dataclass
class Checkpoints:
    """What the checkpoints so far add up to, by source."""

    states: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, dict[str, Any]] = field(default_factory=dict)

    def add(self, checkpoint: Checkpoint) -> None:
        self.states[checkpoint.source] = checkpoint.state
        if checkpoint.changes:
            apply_changes(self.tables.setdefault(checkpoint.source, {}), checkpoint.changes)

    def of(self, source: str) -> Checkpoint:
        return Checkpoint(source, self.states.get(source), dict(self.tables.get(source, {})))


def apply_changes(table: dict[str, Any], changes: Mapping[str, Any]) -> None:
    for key, value in changes.items():
        if value is None:
            table.pop(key, None)
        else:
            table[key] = value


def split_changes(changes: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Split changes into parts, each small enough to go with one message."""
    parts: list[dict[str, Any]] = []
    room = 0
    for key, value in changes.items():
        size = len(msgspec.json.encode((key, value)))
        if size > room:
            parts.append({})
            room = _PART_BYTES
        parts[-1][key] = value
        room -= size
    return parts


def padded(messages: Sequence[Message], changes: Mapping[str, Any], filler: Message) -> list[Message]:
    """Enough messages to carry these changes. `filler` is one that does no harm, however often it is sent."""
    missing = len(split_changes(changes)) - len(messages)
    return [*messages, *[filler] * missing]
