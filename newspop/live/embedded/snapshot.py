"""All the state of `newspop run`, as of an offset in its journal, and the files that hold it."""

import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from newspop.files.output import replacing
from newspop.live.embedded.journal import JournalOffset
from newspop_stream.errors import NewspopError
from newspop_stream.stores.memory import Contents

logger = logging.getLogger(__name__)

FORMAT_VERSION = 2
LATEST = "snapshot"
PREVIOUS = "snapshot.previous"
BEFORE_LEAP = "snapshot.before-leap"


class Snapshot(msgspec.Struct):
    settings: dict[str, str]
    offset: JournalOffset = msgspec.field(default=JournalOffset(), name="place")
    checkpoints: dict[str, Any] = {}
    tables: dict[str, dict[str, Any]] = {}
    contents: Contents = msgspec.field(default_factory=Contents)
    since_leap: int = 0
    """For how long it has run since `BEFORE_LEAP` was saved."""


class _Envelope(msgspec.Struct):
    """Format 1 had none: its file is the snapshot itself."""

    format: int
    checksum: int | None = None
    snapshot: bytes = b""


def encode(snapshot: Snapshot) -> bytes:
    data = msgspec.msgpack.encode(snapshot)
    return msgspec.msgpack.encode(_Envelope(FORMAT_VERSION, crc32(data, FORMAT_VERSION), data))


def read_snapshot(path: Path) -> Snapshot | None:
    """None if it is missing or damaged."""
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    with suppress(msgspec.DecodeError, UnicodeError):
        envelope = msgspec.msgpack.decode(data, type=_Envelope)
        if envelope.checksum in (None, crc32(envelope.snapshot, envelope.format)):
            if envelope.format > FORMAT_VERSION:
                raise NewspopError(
                    f"{path} has format {envelope.format}, but this newspop knows only up to {FORMAT_VERSION}: "
                    "upgrade newspop"
                )
            return msgspec.msgpack.decode(data if envelope.checksum is None else envelope.snapshot, type=Snapshot)
    logger.error("%s is damaged: going on from an earlier state, and the journal", path)
    return None


def latest_snapshot(folder: Path) -> Snapshot | None:
    """The journal leads from any of them to the present."""
    for name in (LATEST, PREVIOUS):
        if snapshot := read_snapshot(folder / name):
            return snapshot
        if (folder / name).exists():
            (folder / name).replace(folder / "snapshot.damaged")
    return None


class Saver:
    """Replaces files in the order of the calls, so that a slow or cancelled one never overwrites a later one."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)

    async def save(self, path: Path, encoded: bytes, keep_as: Path | None = None) -> None:
        await asyncio.wrap_future(self._thread.submit(write, path, encoded, keep_as))


def write(path: Path, encoded: bytes, keep_as: Path | None = None) -> None:
    """`keep_as` is where the file that is replaced goes."""
    with replacing(path) as file:
        file.write(encoded)
        file.flush()
        os.fsync(file.fileno())
        if keep_as and path.exists():
            path.replace(keep_as)
