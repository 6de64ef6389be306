"""A report: one page, with its plots inside it."""

import base64
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from newspop.files.output import make_folder, replacing
from newspop.tables import Table


class Section(NamedTuple):
    title: str
    tables: Iterable[Table]
    plots: Iterable[tuple[str, Figure]]
    """Each with its caption."""


def write_report(folder: Path, title: str, notes: Sequence[str], sections: Iterable[Section]) -> Path:
    pages = Environment(loader=PackageLoader("newspop"), autoescape=True, trim_blocks=True)
    pages.filters["image"] = _image
    make_folder(folder)
    with replacing(folder / "index.html") as file:
        file.write(pages.get_template("report.html").render(title=title, notes=notes, sections=sections).encode())
    return folder / "index.html"


def _image(figure: Figure) -> str:
    drawing = io.BytesIO()
    figure.savefig(drawing, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
