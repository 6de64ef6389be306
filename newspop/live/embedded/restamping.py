"""Correct the journal's arrival times, once it is known that the wall clock was wrong when they were written."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec

from newspop.files.output import replacing
from newspop.live.embedded.journal import JournalOffset, day_of, day_path, days_in, lines_from
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.times import format_time, to_millis

_PLAN = "restamped"
_FIRST_STAMP = "newspop_first_received_at"


def needs_restamping(folder: Path, start: JournalOffset, earliest: int, now: int) -> bool:
    rows = zip(lines_from(folder, start), _restamped_rows(folder, start, earliest, now), strict=True)
    return any(_arrival(msgspec.json.decode(old)) != _arrival(msgspec.json.decode(new)) for (old, _), new in rows)


def restamp(folder: Path, start: JournalOffset, earliest: int, now: int) -> None:
    """Rewrite the rows from `start` on. They go to one file first, so that a crash can be made good."""
    with replacing(folder / _PLAN) as plan:
        plan.write(msgspec.json.encode(start) + b"\n")
        plan.writelines(_restamped_rows(folder, start, earliest, now))
        plan.flush()
        os.fsync(plan.fileno())
    finish_restamping(folder)


def finish_restamping(folder: Path) -> None:
    if not (folder / _PLAN).exists():
        return
    with (folder / _PLAN).open("rb") as plan:
        start = msgspec.json.decode(next(plan), type=JournalOffset)
        for day in days_in(folder):
            if day > start.day:
                day_path(folder, day).unlink()
            elif day == start.day:
                os.truncate(day_path(folder, day), min(start.size, day_path(folder, day).stat().st_size))
        for day, lines in groupby(plan, lambda line: max(start.day, day_of(_arrival(msgspec.json.decode(line))))):
            with day_path(folder, day).open("ab") as file:
                file.writelines(lines)
                file.flush()
                os.fsync(file.fileno())
    (folder / _PLAN).unlink()


def _restamped_rows(folder: Path, start: JournalOffset, earliest: int, now: int) -> Iterator[bytes]:
    """A row keeps its first stamp too, since it may be this correction that turns out to be wrong."""
    for line, _ in lines_from(folder, start):
        row = msgspec.json.decode(line)
        first = row.pop(_FIRST_STAMP, row["received_at"])
        row["received_at"] = first
        stamp = _arrival(row)
        earliest = max(earliest, _corrected(stamp, row, now))
        if earliest != stamp:
            row |= {"received_at": format_time(earliest), _FIRST_STAMP: first}
        yield msgspec.json.encode(row) + b"\n"


def _corrected(stamp: int, row: dict[str, Any], now: int) -> int:
    """A row cannot have arrived in the future, nor before what it tells of."""
    if stamp > now + CLOCK_SKEW:
        return now
    with suppress(TypeError, ValueError):
        claimed = to_millis(datetime.fromisoformat(row.get("observed_at") or row.get("published_at") or ""))
        if stamp + CLOCK_SKEW < claimed <= now + CLOCK_SKEW:
            return min(claimed, now)
    return stamp


def _arrival(row: dict[str, Any]) -> int:
    return to_millis(datetime.fromisoformat(row["received_at"]))
