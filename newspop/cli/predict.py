from pathlib import Path

import click

from newspop.cli import options


@click.command()
@click.argument("file", type=options.existing_file)
@options.model("A model from `newspop train`.", required=True)
@options.out("Where to write the CSV: id, score, title.")
@options.strict
def predict(file: Path, model_file: Path, out: Path, strict: bool) -> None:
    """Predict the count at the horizon for each news row, from the item alone."""
    from itertools import islice

    from newspop.files.output import as_text, csv_rows
    from newspop.terminal import counted, file_reader, progress, remark
    from newspop_stream.engine.scoring import open_model, stories_of
    from newspop_stream.errors import NewspopError
    from newspop_stream.events import News
    from newspop_stream.replay import BATCH_SIZE

    model = open_model(options.file_bytes(model_file), str(model_file), None)
    scored = 0
    with file_reader(0, strict) as reader, csv_rows(out, ("id", "score", "title")) as write:
        with progress("predicting", file.stat().st_size) as reader.on_progress:
            news = (event for event in reader.events(file) if isinstance(event, News))
            while batch := list(islice(news, BATCH_SIZE)):
                scores = model.predict(stories_of(batch)).tolist()
                write((as_text(n.id), score, as_text(n.title)) for n, score in zip(batch, scores, strict=True))
                scored += len(batch)
        if not scored:
            raise NewspopError(f"{file}: no news row to predict")
        remark(f"predicted {counted(scored, 'item')}; wrote {out}")
