"""Score a file's news or posts, into a CSV file."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from newspop.files.opening import FileOptions, file_reader
from newspop.files.output import as_text, csv_rows
from newspop.files.recording import FileReader
from newspop.offline.post_models import ids_and_texts
from newspop.terminal import counted, progress, remark
from newspop_models.data.trails import Trails
from newspop_models.scorer import Scorer
from newspop_stream.engine.model_input import item_table_of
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
        header, rows = ("id", "score", *criteria, "text"), partial(_post_rows, path, scorer)
        noun, if_empty = "post", "no post to predict, and the model is for posts"
    elif scorer.model is None:
        raise NewspopError(f"{model_file} was exported before it had learned to predict")
    else:
        header, rows = ("id", "score", "low", "high", "p_hit", "title"), partial(_item_rows, path, scorer, scorer.model)
        noun, if_empty = "item", "no news row to predict"

    scored = 0
    with file_reader(0, file_options) as reader, csv_rows(out, header) as write:
        with progress("predicting", path.stat().st_size) as reader.on_progress:
            for row in rows(reader):
                write([row])
                scored += 1
        if not scored:
            raise NewspopError(f"{path}: {if_empty}")
        remark(f"predicted {counted(scored, noun)}; wrote {out}")


def _item_rows(path: Path, scorer: Scorer, model: Any, reader: FileReader) -> Rows:
    for batch in _batches(event for event in reader.events(path) if isinstance(event, News)):
        stories = item_table_of(batch)
        fresh = Trails.of([[]] * len(batch), np.zeros(len(batch)), model.predict(stories), stories.published)
        estimates = np.transpose(scorer.estimate(fresh, stories.topics)).tolist()
        for news, figures in zip(batch, estimates, strict=True):
            yield as_text(news.id), *figures, as_text(news.title)


def _post_rows(path: Path, scorer: PostScorer, reader: FileReader) -> Rows:
    for batch in _batches(ids_and_texts(path, reader)):
        scores, criteria = (figures.tolist() for figures in scorer.scores([text for _, text in batch]))
        for (post_id, text), score, met in zip(batch, scores, criteria, strict=True):
            yield as_text(post_id), score, *met, as_text(text)


def _batches(things: Iterator[T]) -> Iterator[list[T]]:
    while batch := list(islice(things, BATCH_SIZE)):
        yield batch
