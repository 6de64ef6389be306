"""Keep a replay's boards in a text file, as a regression test."""

import json
from collections.abc import Mapping
from difflib import unified_diff
from pathlib import Path
from typing import Any

from newspop.files.output import replacing
from newspop.query.boards import Boards
from newspop.terminal import printable
from newspop_stream.errors import NewspopError

_SHOWN_TITLE_CHARS = 80


def write_expected(boards: Boards, path: Path) -> None:
    old = _saved_lines(path) if path.is_file() else []
    if old and not any(line.startswith("[") for line in old):
        raise NewspopError(f"{path} holds something other than boards, so --update will not replace it")
    with replacing(path) as file:
        file.write("".join(f"{line}\n" for line in _lines(boards)).encode())


def differences(boards: Boards, path: Path) -> list[str]:
    """A unified diff from the file to these boards."""
    if not path.exists():
        raise NewspopError(f"{path}: no such file; --update writes it")
    return list(unified_diff(_saved_lines(path), _lines(boards), str(path), "this replay", lineterm=""))


def _saved_lines(path: Path) -> list[str]:
    saved = path.read_bytes()
    text = saved.decode(json.detect_encoding(saved), "replace")
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def _lines(boards: Boards) -> list[str]:
    """The boards as text. There are no rank numbers, so that one item moving is one line of the diff."""
    lines = []
    for topic, items in boards.items():
        lines.append(f"[{topic}]")
        lines.extend(map(_line, items))
    return [printable(line).rstrip() for line in lines]


def _line(item: Mapping[str, Any]) -> str:
    """An item or a post. An estimate is cut to four digits, since its last ones may differ between machines."""
    if "criteria" in item:
        return f"{item['score']:>12.3f}  {item['id']}  {item['text'][:_SHOWN_TITLE_CHARS]}"
    score = item["score"] if item["state"] == "observed" else float(f"{item['score']:.4g}")
    state = f"{item['state']} (partial)" if item["partial"] else item["state"]
    return f"{score:>12.15g}  {state:<9}  {item['id']}  {item['title'][:_SHOWN_TITLE_CHARS]}"
