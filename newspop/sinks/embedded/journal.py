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


class Place(NamedTuple):
    day: str = ""
    size: int = 0
    """How many bytes of that day's file come before it."""


class Journal:
    """`checkpoints` are those that were made before `place`."""

    def __init__(self, folder: Path, place: Place, checkpoints: Checkpoints, now: int) -> None:
        folder.mkdir(exist_ok=True)
        self.checkpoints = checkpoints
        self._folder = folder
        self._day = max([_day(now), place.day, *self._days()])
        self.start = Place(place.day, min(place.size, self._size_of(place.day)))
        """Where to read on. It is before `place` if that day was deleted or emptied, as to free the disk."""
        for day, start in self._days_from(self.start):
            Recording(self._path(day), start, checkpoints=checkpoints).close()
        self._recording = self._open(self._day)

    def _open(self, day: str) -> Recording:
        return Recording(self._path(day), self._size_of(day), checkpoints=self.checkpoints)

    def _size_of(self, day: str) -> int:
        return path.stat().st_size if (path := self._path(day)).exists() else 0

    async def append(self, messages: Sequence[Message], checkpoint: Checkpoint | None, arrival: int) -> None:
        if (day := _day(arrival)) > self._day:
            try:
                recording = self._open(day)
            except OSError as error:
                raise SinkUnavailable(f"cannot write {self._path(day)}: {error.strerror}") from None
            self._recording.close()
            self._day, self._recording = day, recording
        await self._recording.append(messages, checkpoint, arrival)

    def lines_from(self, place: Place) -> Iterator[tuple[bytes, Place]]:
        """Each with the place after it."""
        for day, size in [place] if place.day == self._day else self._days_from(place):
            with self._path(day).open("rb") as file:
                file.seek(size)
                for line in file:
                    size += len(line)
                    yield line, Place(day, size)

    def forget_old_days(self, now: int, needed_from: Place) -> None:
        for day in self._days():
            if day < min(needed_from.day, _day(now - KEPT_FOR)):
                self._path(day).unlink()

    def close(self) -> None:
        self._recording.close()

    def _days_from(self, place: Place) -> list[Place]:
        return [place if day == place.day else Place(day) for day in self._days() if day >= place.day]

    def _days(self) -> list[str]:
        return sorted(path.stem for path in self._folder.glob("????-??-??.jsonl"))

    def _path(self, day: str) -> Path:
        return self._folder / f"{day}.jsonl"


def _day(time: int) -> str:
    return format_time(time).partition("T")[0]
