"""Fit a model for posts on files, and read the posts that it is to score."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from newspop.files.opening import FileOptions
from newspop.files.output import replacing
from newspop.files.recording import FileReader
from newspop.files.row_events import Line, kind_of
from newspop.files.rows import read_rows
from newspop.offline.labelled_posts import checked_text, read_labelled
from newspop.offline.training import refusing_bad_settings
from newspop.terminal import counted, progress, remark
from newspop_models.model_file import dump_post_model
from newspop_models.newsworthiness.model import Newsworthiness
from newspop_models.paper3.two_layer import TwoLayer
from newspop_stream.errors import BadEvent, NewspopError
from newspop_stream.messages.mapping import FieldMapping

POST_RECIPES = {"newsworthiness": Newsworthiness, "two-layer": TwoLayer}
_ROWS_SAMPLED = 20


def holds_labelled_posts(path: Path, mapping: FieldMapping) -> bool:
    """Whether the file's first rows are labelled posts.

    Posts with no topic cannot be events. They count as labelled, so that the error names their missing label.
    """
    sample: list[dict[str, Any]] = []
    if path.is_file():  # A pipe can be read only once.
        with suppress(NewspopError):
            rows = islice(read_rows(path, lambda size: None, _text_columns(mapping)), _ROWS_SAMPLED)
            sample = [mapping.completed(mapping.renamed(row)) for _, row in rows if isinstance(row, dict)]
    posts = [row for row in sample if kind_of(row, mapping) == "post"]
    if any("relevant" in row for row in posts):
        return True
    without_topic = [row for row in posts if "topic" not in row]
    return bool(sample) and len(without_topic) == len(sample)


def train_on_posts(files: Sequence[Path], out: Path, recipe: str, file_options: FileOptions) -> None:
    if recipe != "default" and recipe not in POST_RECIPES:
        raise NewspopError(f"{recipe} is no recipe for labelled posts: there are {' and '.join(POST_RECIPES)}")
    with replacing(out) as file:
        posts = read_labelled(files, file_options)
        with progress("fitting", None), refusing_bad_settings():
            model = POST_RECIPES.get(recipe, Newsworthiness)().fit(*posts)
            file.write(dump_post_model(model))
    criteria = ", ".join(posts.criteria) or "none"
    remark(f"fitted on {counted(len(posts.texts), 'post')} (criteria: {criteria}); wrote {out}, for --posts-model")


def ids_and_texts(path: Path, reader: FileReader) -> Iterator[tuple[str, str]]:
    """The posts of a file. One with no id gets its line number. News and feedback are skipped."""
    for number, row in read_rows(path, reader.on_progress, ["id", *_text_columns(reader.mapping)]):
        try:
            if isinstance(row, BadEvent):
                raise row
            row = reader.mapping.renamed(row)
            if kind_of({"text": ""} | row, reader.mapping) == "post":
                yield checked_text(str(row.get("id", number))), checked_text(row.get("text"))
        except BadEvent as error:
            reader.refuse(Line(str(path), number), error)


def _text_columns(mapping: FieldMapping) -> list[str]:
    return ["text", *mapping.paths.get("text", ())]
