"""Reach the store of a data folder from another process, as `top --data` does.

While `run` runs, it answers the store's methods on a socket in the folder. Otherwise the snapshot is the store.
"""

import asyncio
import logging
import os
from collections.abc import Awaitable, Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from inspect import iscoroutinefunction
from pathlib import Path
from typing import Any, cast, get_type_hints

import msgspec

from newspop.live.embedded.folder import check_is_data_folder, locked
from newspop.live.embedded.journal import lines_from
from newspop.live.embedded.snapshot import LATEST, PREVIOUS, Snapshot, encode, read_snapshot, write
from newspop.terminal import remark
from newspop_stream.errors import NewspopError, StoreUnavailable
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import RegistryUpdate, Store
from newspop_stream.times import format_time

logger = logging.getLogger(__name__)

_SOCKET = "socket"
_LONGEST_SOCKET_PATH = 100
_METHODS = {name for name, method in vars(Store).items() if iscoroutinefunction(method)} - {"commit"}


class _Reply(msgspec.Struct):
    value: msgspec.Raw
    error: str | None = None


async def share_store(folder: Path, store: Store, on_write: Callable[[], Awaitable[None]]) -> None:
    """Until cancelled. A connection carries one call: a method's name and its arguments, in MessagePack."""

    async def call(request: bytes) -> Any:
        name, encoded = msgspec.msgpack.decode(request, type=tuple[str, list[msgspec.Raw]])
        if name not in _METHODS:
            raise NewspopError(f"the `newspop run` in {folder} is of another version")
        *types, _ = get_type_hints(getattr(Store, name)).values()
        arguments = [msgspec.msgpack.decode(raw, type=kind) for raw, kind in zip(encoded, types, strict=False)]
        value = await getattr(store, name)(*arguments)
        if name == "update_registry":
            await on_write()
        return value

    async def answer(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(ConnectionError, msgspec.DecodeError):
            try:
                reply = {"value": await call(await reader.read())}
            except NewspopError as error:
                reply = {"value": None, "error": str(error)}
            writer.write(msgspec.msgpack.encode(reply))
            await writer.drain()

    try:
        with _socket_path(folder) as path:
            server = await asyncio.start_unix_server(answer, path)
            (folder / _SOCKET).chmod(0o600)
    except OSError as error:
        logger.warning("%s cannot hold a socket (%s), so `top --data` shows only snapshots", folder, error.strerror)
        return
    try:
        await asyncio.Future()
    finally:
        server.close()
        (folder / _SOCKET).unlink(missing_ok=True)


async def open_folder(folder: Path) -> Store:
    check_is_data_folder(folder)
    running = cast(Store, _RemoteStore(folder))
    try:
        await running.meta()
    except StoreUnavailable:
        return _SavedStore(folder)
    return running


class _RemoteStore:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        return partial(self._call, name)

    async def _call(self, name: str, *arguments: Any) -> Any:
        try:
            with _socket_path(self._folder) as path:
                reader, writer = await asyncio.open_unix_connection(path)
            with closing(writer):
                writer.write(msgspec.msgpack.encode((name, arguments)))
                writer.write_eof()
                reply = msgspec.msgpack.decode(await reader.read(), type=_Reply)
        except (FileNotFoundError, ConnectionError, msgspec.DecodeError):
            raise StoreUnavailable(f"the `newspop run` in {self._folder} has stopped") from None
        if reply.error:
            raise NewspopError(reply.error)
        return msgspec.msgpack.decode(reply.value, type=get_type_hints(getattr(Store, name))["return"])


class _SavedStore(MemoryStore):
    """The store of a `run` that has stopped."""

    def __init__(self, folder: Path) -> None:
        snapshot = _saved_snapshot(folder)
        super().__init__(snapshot.contents, Rules.from_durations(snapshot.settings))
        self._folder = folder
        if next(lines_from(folder / "journal", snapshot.offset), None):
            remark(f"this is as of {format_time(snapshot.contents.clock)}; `newspop run` applies the later events")

    async def update_registry(self, update: RegistryUpdate) -> bool:
        with locked(self._folder):
            snapshot = _saved_snapshot(self._folder)
            if not await MemoryStore(snapshot.contents).update_registry(update):
                return False
            write(self._folder / LATEST, encode(snapshot), keep_as=self._folder / PREVIOUS)
        return await super().update_registry(update)


def _saved_snapshot(folder: Path) -> Snapshot:
    snapshot = read_snapshot(folder / LATEST) or read_snapshot(folder / PREVIOUS)
    if snapshot is None:
        raise NewspopError(f"{folder} has no snapshot: `newspop run` makes one from the journal")
    return snapshot


@contextmanager
def _socket_path(folder: Path) -> Iterator[str]:
    """A socket's path must be short, so a deep folder is named by a file descriptor."""
    path = os.fsencode(folder / _SOCKET)
    if len(path) <= _LONGEST_SOCKET_PATH:
        yield os.fsdecode(path)
        return
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{descriptor}/{_SOCKET}"
    finally:
        os.close(descriptor)
