from pathlib import Path
from typing import Any

import click

from newspop.cli import options
from newspop.cli.help import Command


@click.command(cls=Command)
@options.files
@options.models(
    "Names, separated by commas: default, char-logistic, two-layer, or a row of the tables, such as rf@lda or "
    "svm+std+pearson.  [default: all]",
)
@options.option("--folds", type=click.IntRange(2), metavar="N", default=10, show_default=True, help="Stratified.")
@options.seed
@options.option("--no-tagger", is_flag=True, help="Leave out the features from spaCy, whose tagger knows only English.")
@options.lexicon
@options.as_json("Print a list with a row for each model.")
@options.report
@options.jobs
@options.file_options
def newsworthiness(lexicon: Path | None, **arguments: Any) -> None:
    """How well each model tells which posts are newsworthy.

    Gives tables 8 to 17 of Pinto et al., by cross-validation. The files have `text`, `relevant`, and a
    column for each criterion. A label is 0 or 1, or ratings from 1 to 5, such as 4;5;3.
    """
    from newspop.experiments.paper3 import Request, run
    from newspop_models.paper1.words import Lexicon

    run(Request(lexicon=Lexicon.hu_liu(lexicon) if lexicon else Lexicon.default(), **arguments))
