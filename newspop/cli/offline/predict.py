from pathlib import Path

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.files.opening import FileOptions


@click.command(cls=Command)
@click.argument("file", type=options.existing_file)
@options.model("A model from `newspop train`.", required=True)
@options.out("Where to write the CSV: id, score, low, high, p_hit, title.")
@options.file_options
def predict(file: Path, model_file: Path, out: Path, file_options: FileOptions) -> None:
    """Predict each news row's count, from the item alone.

    With a model for posts, it writes each post's id (else its line), score, criteria and text.
    """
    from newspop.offline.predicting import predict_file

    predict_file(file, model_file, out, file_options)
