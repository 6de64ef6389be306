from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.query.stores import Location, open_store
from newspop.terminal import remark
from newspop_stream.errors import NewspopError
from newspop_stream.times import parse_duration, wall_time

if TYPE_CHECKING:
    from newspop_stream.learning.registry import Registry
    from newspop_stream.stores.protocol import Store


@click.group()
def model() -> None:
    """List, export, import and roll back the model's versions.

    Workers and `run` follow the serving version within seconds. They go on learning from it, unless given --freeze.
    """


@model.command("list", cls=Command)
@options.as_json("Print a list with a row for each version.")
@options.location
def list_versions(as_json: bool, location: Location) -> None:
    """Show the stored versions, oldest first."""
    import json

    from newspop.tables import Table, print_tables

    async def show(registry: "Registry", store: "Store") -> None:
        rows = [
            {
                "version": v.number,
                "serving": v == registry.serving,
                "made_at": v.made_at,
                "origin": v.origin,
                "settled": v.examples,
            }
            for v in registry.versions
        ]
        if as_json:
            print(json.dumps(rows))
        elif not rows:
            remark("there is no model yet")
        else:
            cells = [
                [
                    f"{r['version']}{' (serving)' * bool(r['serving'])}",
                    str(r["made_at"]),
                    str(r["origin"]),
                    f"{r['settled']:,}",
                ]
                for r in rows
            ]
            print_tables(
                [Table("versions", ["version", "made at", "origin", "items settled"], cells, text_columns=3)], []
            )

    _with_registry(location, show)


@model.command(cls=Command)
@click.argument("version", type=int, required=False)
@options.out("Where to write the model.")
@options.location
def export(version: int | None, out: Path, location: Location) -> None:
    """Write VERSION, or the serving version, to a file."""
    from newspop.files.output import replacing

    async def write(registry: "Registry", store: "Store") -> None:
        chosen = registry.version(version)
        with replacing(out) as file:
            file.write(await registry.file(chosen))
        remark(f"wrote version {chosen.number} to {out}")

    _with_registry(location, write)


@model.command("import", cls=Command)
@click.argument("file", type=options.existing_file)
@options.location
def import_file(file: Path, location: Location) -> None:
    """Make FILE the serving version."""
    from newspop_stream.learning.model_files import open_scorer

    data = file.read_bytes()

    async def add(registry: "Registry", store: "Store") -> None:
        if (horizon := (await store.meta()).get("horizon")) is None:
            raise NewspopError(f"no worker has run {location}: start one with --model {file}")
        open_scorer(data, str(file), parse_duration(horizon))
        registry.add(data, "imported", wall_time())
        await _save(registry)

    _with_registry(location, add)


@model.command(cls=Command)
@click.argument("version", type=int, required=False)
@options.location
def rollback(version: int | None, location: Location) -> None:
    """Serve VERSION again, or the one that the serving version replaced."""

    async def go_back(registry: "Registry", store: "Store") -> None:
        if (number := registry.version(None).replaced if version is None else version) is None:
            raise NewspopError("no version served before this one")
        registry.serving = registry.version(number)
        await _save(registry)

    _with_registry(location, go_back)


async def _save(registry: "Registry") -> None:
    if not await registry.save():
        raise NewspopError("the learner has just stored a version, so nothing was changed; try again")
    remark(f"version {registry.version(None).number} is now serving")


def _with_registry(location: Location, work: Callable[["Registry", "Store"], Awaitable[None]]) -> None:
    import asyncio

    from newspop_stream.learning.registry import Registry

    async def connected() -> None:
        async with open_store(location) as store:
            await work(await Registry.read(store), store)

    asyncio.run(connected())
