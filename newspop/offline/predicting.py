"""Score a file's news or posts, into a CSV file."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from newspop.files.opening import FileOptions, file_reader
from newspop.files.output import as_text, csv_rows
from newspop.files.recording import FileReader
from newspop.offline.post_models import ids_and_texts
from newspop.terminal import counted, progress, remark
from newspop_models.scorer import Scorer
from newspop_stream.engine.scoring.model_input import estimate_news
from newspop_stream.errors import NewspopError
from newspop_stream.events import News
from newspop_stream.learning.model_files import PostScorer, open_model
from newspop_stream.runtime.replay import BATCH_SIZE

T = TypeVar("T")
Rows = Iterable[Sequence[Any]]


def predict_file(path: Path, model_file: Path, out: Path, file_options: FileOptions) -> None:
    scorer = open_model(model_file.read_bytes(), str(model_file))
    if isinstance(scorer, PostScorer):
        criteria = ["score_criterion" if name == "score" else as_text(name) for name in scorer.criteria_]
        header = ("id", "score", *criteria, "text")
        rows = partial(_post_rows, path, scorer)
        noun = "post"
        if_empty = "no post to predict, and the model is for posts"
    elif scorer.model is None:
        raise NewspopError(f"{model_file} was exported before it had learned to predict")
    else:
        header = ("id", "score", "low", "high", "p_hit", "title")
        rows = partial(_item_rows, path, scorer)
        noun = "item"
        if_empty = "no news row to predict"

    scored = 0
    with file_reader(0, file_options) as reader, csv_rows(out, header) as write:
        with progress("predicting", path.stat().st_size) as reader.on_progress:
            for row in rows(reader):
                write([row])
                scored += 1
        if not scored:
            raise NewspopError(f"{path}: {if_empty}")
        remark(f"predicted {counted(scored, noun)}; wrote {out}")


def _item_rows(path: Path, scorer: Scorer, reader: FileReader) -> Rows:
    for batch in _batches(event for event in reader.events(path) if isinstance(event, News)):
        for news, estimate in zip(batch, estimate_news(scorer, batch), strict=True):
            yield as_text(news.id), *estimate, as_text(news.title)


def _post_rows(path: Path, scorer: PostScorer, reader: FileReader) -> Rows:
    for batch in _batches(ids_and_texts(path, reader)):
        scores, by_criterion = scorer.scores([text for _, text in batch])
        for (post_id, text), score, criteria in zip(batch, scores.tolist(), by_criterion.tolist(), strict=True):
            yield as_text(post_id), score, *criteria, as_text(text)


def _batches(things: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(things, BATCH_SIZE)):
        yield batch
