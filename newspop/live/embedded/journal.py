"""The input of `newspop run`, as a recording for each day."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from newspop.sinks.protocol import Checkpoint, Message
from newspop.sinks.recording import Recording
from newspop.sinks.tables import Checkpoints
from newspop_stream.errors import SinkUnavailable
from newspop_stream.times import DAY, format_time

KEPT_FOR = 14 * DAY


class JournalOffset(NamedTuple):
    day: str = ""
    size: int = 0
    """How many bytes of that day's file come before it."""


class Journal:
    """`checkpoints` are those that were made before `offset`."""

    def __init__(self, folder: Path, offset: JournalOffset, checkpoints: Checkpoints) -> None:
        folder.mkdir(exist_ok=True)
        self.checkpoints = checkpoints
        self.folder = folder
        # No file is begun for today until there is a row for it: the wall clock may be wrong.
        self._day = max(days_in(folder), default="")
        self.start = JournalOffset(offset.day, min(offset.size, self._size_of(offset.day)))
        """Where to read on. It is before `offset` if that day was deleted or emptied, as to free the disk."""
        for day, start in _days_from(folder, self.start):
            Recording(self._path(day), start, checkpoints=checkpoints).close()
        self._least_day = offset.day
        self._recording = self._open(self._day) if self._day else None

    def _open(self, day: str) -> Recording:
        return Recording(self._path(day), self._size_of(day), checkpoints=self.checkpoints)

    def _size_of(self, day: str) -> int:
        return path.stat().st_size if (path := self._path(day)).exists() else 0

    async def append(self, messages: Sequence[Message], checkpoint: Checkpoint | None, arrival: int) -> None:
        day = max(day_of(arrival), self._least_day)
        if day > self._day or self._recording is None:
            try:
                recording = self._open(day)
            except OSError as error:
                raise SinkUnavailable(f"cannot write {self._path(day)}: {error.strerror}") from None
            self.close()
            self._day, self._recording = day, recording
        await self._recording.append(messages, checkpoint, arrival)

    def lines_from(self, offset: JournalOffset) -> Iterator[tuple[bytes, JournalOffset]]:
        """Each line, with the offset after it."""
        if self._recording and offset.day == self._day:
            return _lines(self.folder, [offset])
        return lines_from(self.folder, offset)

    def forget_old_days(self, now: int, needed_from: JournalOffset) -> None:
        for day in days_in(self.folder):
            if day < min(needed_from.day, day_of(now - KEPT_FOR)):
                self._path(day).unlink()

    def close(self) -> None:
        if self._recording:
            self._recording.close()

    def _path(self, day: str) -> Path:
        return day_path(self.folder, day)


def lines_from(folder: Path, offset: JournalOffset) -> Iterator[tuple[bytes, JournalOffset]]:
    return _lines(folder, _days_from(folder, offset))


def _lines(folder: Path, starts: list[JournalOffset]) -> Iterator[tuple[bytes, JournalOffset]]:
    for day, size in starts:
        with day_path(folder, day).open("rb") as file:
            file.seek(size)
            for line in file:
                size += len(line)
                yield line, JournalOffset(day, size)


def _days_from(folder: Path, offset: JournalOffset) -> list[JournalOffset]:
    return [offset if day == offset.day else JournalOffset(day) for day in days_in(folder) if day >= offset.day]


def days_in(folder: Path) -> list[str]:
    return sorted(path.stem for path in folder.glob("????-??-??.jsonl"))


def day_path(folder: Path, day: str) -> Path:
    return folder / f"{day}.jsonl"


def day_of(time: int) -> str:
    return format_time(time).partition("T")[0]
