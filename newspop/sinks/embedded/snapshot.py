"""All the state of `newspop run`, as of a place in its journal."""

import asyncio
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import msgspec

from newspop.files.output import replacing
from newspop.sinks.embedded.journal import Place
from newspop_stream.errors import NewspopError
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.memory import Contents

FORMAT_VERSION = 2


class _Versioned(msgspec.Struct):
    format: int


class Snapshot(msgspec.Struct):
    settings: dict[str, str]
    place: Place = Place()
    checkpoints: dict[str, Any] = {}
    tables: dict[str, dict[str, Any]] = {}
    contents: Contents = msgspec.field(default_factory=Contents)
    format: int = FORMAT_VERSION


def read_snapshot(path: Path, rules: Rules) -> Snapshot:
    if not path.exists():
        return Snapshot(rules.durations())
    try:
        if (version := msgspec.msgpack.decode(data := path.read_bytes(), type=_Versioned).format) > FORMAT_VERSION:
            raise NewspopError(
                f"{path} has format {version}, but this newspop knows only up to {FORMAT_VERSION}: upgrade newspop"
            )
        snapshot = msgspec.msgpack.decode(data, type=Snapshot)
    except msgspec.DecodeError:
        raise NewspopError(f"{path} is damaged; move it away, and the boards are rebuilt from the journal") from None
    rules.check_against(snapshot.settings, f"the data in {path.parent}", "--data")
    snapshot.format = FORMAT_VERSION
    return snapshot


class Saver:
    """Replaces a file in the order of the calls, so that a slow or cancelled one never overwrites a later one."""

    def __init__(self, path: Path) -> None:
        self._path, self._thread = path, ThreadPoolExecutor(1)

    async def save(self, encoded: bytes) -> None:
        await asyncio.wrap_future(self._thread.submit(self._write, encoded))

    def _write(self, encoded: bytes) -> None:
        with replacing(self._path) as file:
            file.write(encoded)
            file.flush()
            os.fsync(file.fileno())
