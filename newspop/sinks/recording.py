"""A sink that appends to a recording. After a crash, a batch that was partly written is cut off."""

import asyncio
import fcntl
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgspec

from newspop.files.row_events import FORMAT_FIELD, FORMAT_VERSION
from newspop.sinks.protocol import Checkpoint, Message
from newspop.sinks.tables import Checkpoints, split_changes
from newspop_stream.errors import NewspopError, SinkUnavailable
from newspop_stream.steady_clock import steady_time
from newspop_stream.times import format_time


class _Batch(msgspec.Struct, omit_defaults=True):
    size: int
    """How many of its rows there are, from this one on."""
    checkpoint: tuple[str, Any] | None = None
    changes: dict[str, Any] = {}


class _Row(msgspec.Struct):
    newspop_batch: _Batch | None = None
    """In the first row of a batch that has a checkpoint, by which to know that the rest is there.

    Changes that are too many for that row go on in the next ones.
    """


class Recording:
    """JSON Lines, added to whatever the file holds. Rows that start before `start` are not looked at."""

    def __init__(
        self, path: Path, start: int = 0, *, dated: bool = True, checkpoints: Checkpoints | None = None
    ) -> None:
        self.path = path
        self.checkpoints = checkpoints or Checkpoints()
        self._dated = dated
        if path.suffix == ".gz":
            raise NewspopError(f"{path}: a recording that grows cannot be compressed; drop the .gz")
        self._file = path.open("ab", buffering=0)
        self._is_stream = not path.is_file()
        if not self._is_stream:
            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._file.truncate(self._whole_size(start))
            except BlockingIOError:
                raise NewspopError(f"another newspop is writing to {path}") from None

    def _whole_size(self, start: int) -> int:
        """Where the last whole batch ends. Notes the checkpoints on the way."""
        whole = position = start
        missing = 0
        parts: list[_Batch] = []
        for line in self.lines(start):
            # After a power cut, a file may end in zeros where its last write was to go.
            first_field = line.rstrip(b"\0")[2 : 2 + len(FORMAT_FIELD)]
            if not line.endswith(b"\n") and FORMAT_FIELD.encode().startswith(first_field):
                break
            try:
                if not line.endswith(b"\n"):
                    raise msgspec.DecodeError
                may_have_part = not missing or b'"newspop_batch"' in line
                part = msgspec.json.decode(line, type=_Row).newspop_batch if may_have_part else None
            except msgspec.DecodeError:
                raise NewspopError(f"{self.path} is not a recording that can be added to; name a new file") from None
            if part:
                parts.append(part)
            position += len(line)
            missing = (missing or (part.size if part else 1)) - 1
            if not missing:
                whole = position
                if parts and parts[0].checkpoint:
                    changes = {key: value for part in parts for key, value in part.changes.items()}
                    self.checkpoints.add(Checkpoint(*parts[0].checkpoint, changes))
                parts = []
        return whole

    def lines(self, start: int = 0) -> Iterator[bytes]:
        with self.path.open("rb") as file:
            file.seek(start)
            yield from file

    @property
    def size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    async def append(self, messages: Sequence[Message], checkpoint: Checkpoint | None, arrival: int) -> None:
        ours = {"received_at": format_time(arrival)} if self._dated else {}
        rows = [{FORMAT_FIELD: FORMAT_VERSION, **message, **ours} for message in messages]
        if rows and checkpoint:
            _attach(checkpoint, rows)
        data = msgspec.json.Encoder().encode_lines(rows)
        before = self.size
        try:
            unwritten = memoryview(data)
            while unwritten:
                unwritten = unwritten[self._file.write(unwritten) :]
        except OSError as error:
            if self._is_stream:
                raise
            self._file.truncate(before)
            raise SinkUnavailable(f"cannot write {self.path}: {error.strerror}") from None
        if rows and checkpoint:
            self.checkpoints.add(checkpoint)
        if rows and not self._is_stream:
            await asyncio.to_thread(os.fsync, self._file.fileno())

    async def send(self, messages: Sequence[Message], checkpoint: Checkpoint | None = None) -> None:
        await self.append(messages, checkpoint, steady_time())

    async def resume(self, source: str) -> Any:
        return self.checkpoints.states.get(source)

    async def restore(self, source: str) -> Checkpoint:
        return self.checkpoints.of(source)

    def close(self) -> None:
        self._file.close()


def _attach(checkpoint: Checkpoint, rows: list[dict[str, Any]]) -> None:
    parts = split_changes(checkpoint.changes) or [{}]
    if len(parts) > len(rows):
        raise NewspopError(f"the changes in a checkpoint of {checkpoint.source} need {len(parts)} messages to go with")
    for index, changes in enumerate(parts):
        state = None if index else (checkpoint.source, checkpoint.state)
        rows[index]["newspop_batch"] = _Batch(len(rows) - index, state, changes)
