"""Tables of figures, for the terminal and for reports."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich import box, table
from rich.text import Text

from newspop.terminal import output_console, printable


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    best: frozenset[tuple[int, int]] = frozenset()
    """The row and column of each cell to stress."""
    text_columns: int = 1
    """So many columns are set left; the others hold figures."""


def print_tables(tables: Iterable[Table], notes: Iterable[str]) -> None:
    console = output_console()
    for title, header, rows, best, text_columns in tables:
        grid = table.Table(box=box.MARKDOWN)
        for column, name in enumerate(header):
            grid.add_column(name, justify="left" if column < text_columns else "right")
        for line, row in enumerate(rows):
            grid.add_row(*(Text(printable(cell), "bold" * ((line, column) in best)) for column, cell in enumerate(row)))
        console.print(Text(printable(title), "bold"), grid)
    for note in notes:
        console.print(Text(printable(note)))
