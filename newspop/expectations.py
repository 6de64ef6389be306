"""Keep a replay's boards in a text file, as a regression test."""

from collections.abc import Mapping
from difflib import unified_diff
from pathlib import Path
from typing import Any

from newspop.boards import Boards
from newspop.files.output import replacing
from newspop.terminal import printable
from newspop_stream.errors import NewspopError

_SHOWN_TITLE_CHARS = 80


def write_expected(boards: Boards, path: Path) -> None:
    with replacing(path) as file:
        file.write("".join(f"{line}\n" for line in _lines(boards)).encode())


def differences(boards: Boards, path: Path) -> list[str]:
    """A unified diff from the file to these boards."""
    if not path.exists():
        raise NewspopError(f"{path}: no such file; --update writes it")
    expected = [line.rstrip() for line in path.read_text("utf-8-sig", "replace").splitlines()]
    return list(unified_diff(expected, _lines(boards), str(path), "this replay", lineterm=""))


def _lines(boards: Boards) -> list[str]:
    """There are no rank numbers, so that one item moving is one line of the diff."""
    return [printable(line).rstrip() for topic, items in boards.items() for line in (f"[{topic}]", *map(_line, items))]


def _line(item: Mapping[str, Any]) -> str:
    """An estimate has four digits, since its last ones may differ between machines."""
    score = item["score"] if item["state"] == "observed" else float(f"{item['score']:.4g}")
    state = item["state"] + " (partial)" * item["partial"]
    return f"{score:>12.15g}  {state:<9}  {item['id']}  {item['title'][:_SHOWN_TITLE_CHARS]}"
