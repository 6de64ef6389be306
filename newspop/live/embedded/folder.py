"""The data folder of `newspop run`: its lock, its journal and its snapshots."""

import fcntl
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from newspop.files.output import DRAFTS
from newspop.live.embedded.journal import Journal, JournalOffset, days_in
from newspop.live.embedded.restamping import finish_restamping, needs_restamping, restamp
from newspop.live.embedded.snapshot import (
    BEFORE_LEAP,
    LATEST,
    PREVIOUS,
    Saver,
    Snapshot,
    encode,
    latest_snapshot,
    read_snapshot,
)
from newspop.sinks.tables import Checkpoints
from newspop_stream.errors import NewspopError
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.rules.settings import Rules
from newspop_stream.steady_clock import DOUBT_LASTS
from newspop_stream.stores.memory import Contents
from newspop_stream.times import HOUR, format_time, wall_time

logger = logging.getLogger(__name__)

_LEAP_IS_UNDONE_WITHIN = HOUR


def check_is_data_folder(path: Path) -> None:
    if not (path / "journal").is_dir():
        raise NewspopError(f"{path} has no journal, so it is not the --data of a `newspop run`")


@contextmanager
def locked(path: Path) -> Iterator[None]:
    path.mkdir(parents=True, exist_ok=True)
    with (path / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise NewspopError(f"another newspop is using {path}: stop it, or choose another --data") from None
        for draft in (*path.glob(DRAFTS), *path.glob(f"journal/{DRAFTS}")):
            draft.unlink()
        yield


class _BeforeLeap(NamedTuple):
    clock: int
    offset: JournalOffset


class DataFolder:
    """The caller holds the lock. `snapshot` is the live state, which `save` writes down.

    A wall clock that leaps may be right, as after a stop or a sleep, so `run` follows it at once. But the state from
    before the leap is kept for an hour. If the clock turns out to have been wrong, `go_back` returns to that state.
    """

    def __init__(self, path: Path, rules: Rules) -> None:
        self.path = path
        finish_restamping(path / "journal")
        self.snapshot = latest_snapshot(path) or self._first_snapshot(rules)
        rules.check_against(self.snapshot.settings, f"the data in {path}", "--data")
        self.checkpoints = Checkpoints(self.snapshot.checkpoints, self.snapshot.tables)
        self._saver = Saver()
        self._open_journal()
        earlier = read_snapshot(path / BEFORE_LEAP)
        self._before_leap = _BeforeLeap(earlier.contents.clock, earlier.offset) if earlier else None

    def _first_snapshot(self, rules: Rules) -> Snapshot:
        snapshot = Snapshot(rules.durations())
        if days_in(self.path / "journal"):
            snapshot.contents.meta["lost_at"] = format_time(wall_time())
        return snapshot

    def _open_journal(self) -> None:
        self.journal = Journal(self.path / "journal", self.snapshot.offset, self.checkpoints)
        self.snapshot.offset = self.journal.start

    def close(self) -> None:
        self.journal.close()

    @property
    def clock(self) -> int:
        return self.snapshot.contents.clock

    async def save(self, encoded: bytes, offset: JournalOffset) -> None:
        """`encoded` is the snapshot as of this offset. The journal's old days go, unless a snapshot needs them."""
        await self._saver.save(self.path / LATEST, encoded, keep_as=self.path / PREVIOUS)
        earlier = self._before_leap
        if earlier:
            # The clock may yet turn out to be ahead.
            self.journal.forget_old_days(min(self.clock, earlier.clock), earlier.offset)
        else:
            self.journal.forget_old_days(self.clock, offset)

    def was_wrong(self, now: int) -> bool:
        """Whether the wall time shows that the clock has been wrong, and there is a state to go back to."""
        earlier = self._before_leap
        if abs(now - self.clock) <= CLOCK_SKEW or earlier is None or earlier.clock > now + CLOCK_SKEW:
            return False
        return now < self.clock or needs_restamping(self.journal.folder, earlier.offset, earlier.clock, now)

    async def go_back(self, now: int) -> Contents | None:
        """Correct the journal. Returns the state from before the leap, from which it must be applied again."""
        earlier = read_snapshot(self.path / BEFORE_LEAP)
        if earlier is None:
            self._before_leap = None
            return None
        logger.warning("the wall clock has been wrong: doing over what followed from it")
        # The offsets of later snapshots mean nothing in the rewritten journal.
        encoded = encode(earlier)
        for name in (PREVIOUS, LATEST):
            await self._saver.save(self.path / name, encoded)
        self.journal.close()
        restamp(self.journal.folder, earlier.offset, earlier.contents.clock, now)
        self.snapshot.offset = earlier.offset
        self._open_journal()
        return earlier.contents

    async def prepare_for(self, now: int) -> None:
        """The clock is about to be moved to this wall time."""
        step = now - self.clock
        if abs(step) <= CLOCK_SKEW:
            self.snapshot.since_leap += max(step, 0)
            if self._before_leap and self.snapshot.since_leap > _LEAP_IS_UNDONE_WITHIN:
                (self.path / BEFORE_LEAP).unlink(missing_ok=True)
                self._before_leap = None
        elif self._before_leap is None or (step > 0 and self.snapshot.since_leap > DOUBT_LASTS):
            self.snapshot.since_leap = 0
            await self._saver.save(self.path / BEFORE_LEAP, encode(self.snapshot))
            self._before_leap = _BeforeLeap(self.clock, self.snapshot.offset)
        contents = self.snapshot.contents
        if step > CLOCK_SKEW and contents.since and not contents.heard:
            # Whether it was stopped or its clock was behind, it has not been listening.
            contents.since = now
