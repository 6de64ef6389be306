"""`Sink`: where a source sends its events and keeps its checkpoints."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

Message = Mapping[str, Any]
"""An event with our own field names, and a `type`: `news`, `feedback` or `post`."""


class Checkpoint(NamedTuple):
    source: str
    state: Any
    """Anything that JSON can hold, such as a cursor."""
    changes: Mapping[str, Any] = {}
    """Changes to the source's table: values that JSON can hold, or None to delete a key.

    Do not alter a value afterwards. Each message can carry 200 kB of changes, and `tables.padded` makes sure that there
    are enough messages.
    """


class Sink(Protocol):
    async def send(self, messages: Sequence[Message], checkpoint: Checkpoint | None = None) -> None:
        """Store the messages. The checkpoint is kept if and only if they are, so nothing counts twice.

        With no messages, nothing is kept. After `SinkUnavailable`, go on from `resume`.
        """

    async def resume(self, source: str) -> Any:
        """The state of this source's latest checkpoint, or None."""

    async def restore(self, source: str) -> Checkpoint:
        """`resume` for a source with a table: the latest state, with the whole table as its changes."""
