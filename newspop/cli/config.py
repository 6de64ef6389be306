"""newspop.toml: settings for every command, which the environment and the command line override."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from newspop_stream.errors import NewspopError
from newspop_stream.messages.mapping import FIELDS

DEFAULT_FILE = Path("newspop.toml")


def read_defaults(path: Path, group: click.Group) -> dict[str, Any]:
    """The file's settings as click's map of defaults."""
    try:
        given = {name.replace("_", "-"): value for name, value in tomllib.loads(path.read_text("utf-8-sig")).items()}
    except ValueError as error:
        raise NewspopError(f"{path}: {error}") from None
    options = list(_all_settings(group))
    known, repeatable = sorted({name for name, _ in options}), {name for name, option in options if option.multiple}
    if unknown := [name for name in given if name not in known]:
        raise NewspopError(f"{path}: there is no setting named {unknown[0]}; there are {', '.join(known)}")
    # These errors show no value, since it may be a password.
    for name, value in given.items():
        if isinstance(value, dict) and name not in repeatable:
            raise NewspopError(f"{path}: {name} is no table; write {name} = ..., above the first [table]")
        if isinstance(value, dict):
            for inner in value:
                # An event's field, such as `topic`, may share a setting's name, and does belong in a table.
                if inner.replace("_", "-") in known and inner not in FIELDS:
                    raise NewspopError(f"{path}: {inner} is under [{name}]; move it above the first [table]")
    return _defaults(group, given, path)


def _settings(command: click.Command) -> dict[str, click.Parameter]:
    """An option is a setting if the environment can give it."""
    return {option.opts[0].removeprefix("--"): option for option in command.params if option.envvar}


def _all_settings(group: click.Group) -> Iterator[tuple[str, click.Parameter]]:
    for command in group.commands.values():
        yield from _all_settings(command) if isinstance(command, click.Group) else _settings(command).items()


def _defaults(command: click.Command, given: dict[str, Any], path: Path) -> dict[str, Any]:
    if isinstance(command, click.Group):
        return {name: _defaults(inner, given, path) for name, inner in command.commands.items()}
    defaults: dict[str, Any] = {}
    for name, option in _settings(command).items():
        if name in given:
            values = _as_cli_strings(given[name])
            if not option.multiple and len(values) != 1:
                raise NewspopError(f"{path}: {name} takes one value")
            defaults[str(option.name)] = values if option.multiple else values[0]
    return defaults


def _as_cli_strings(value: Any) -> list[str]:
    """
    >>> _as_cli_strings({"id": ["guid", "story.id"]}), _as_cli_strings(True)
    (['id=guid', 'id=story.id'], ['True'])
    """
    if isinstance(value, dict):
        return [f"{name}={text}" for name, inner in value.items() for text in _as_cli_strings(inner)]
    return [text for inner in value for text in _as_cli_strings(inner)] if isinstance(value, list) else [str(value)]
