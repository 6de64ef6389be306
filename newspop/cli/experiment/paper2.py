from typing import Any

import click

from newspop.cli import options
from newspop.cli.help import Command


@click.command(cls=Command)
@options.files
@options.models(
    "Run only these, in one table. Names, separated by commas: default, last-hour, scaled-last-hour, m5p-with-pace, "
    "and linear, reptree or m5p, with ar+, bag+ or ar+bag+ before it. These learn the log10 of the clicks, unless "
    "+raw or +ln follows; +one or +clip then chooses the rule for outliers.",
)
@options.option(
    "--split",
    type=click.Choice(["time", "10-fold"]),
    default="time",
    show_default=True,
    help="How the training hours are split for tables 1 and 2, or for --models in place of the test. "
    "10-fold is the paper's way, and puts one story on both sides.",
)
@options.option(
    "--test-share",
    type=options.Number(0, 1, min_open=True, max_open=True),
    default=0.5,
    show_default=True,
    help="The latest hours, held out for table 3.",
)
@options.option("--platform", metavar="NAME", help="Whose count to predict.  [default: the one with most readings]")
@options.seed
@options.as_json("Print a list with a row for each line of the tables.")
@options.report
@options.jobs
@options.file_options
@options.matching
def hourly(**arguments: Any) -> None:
    """How well each model predicts the next hour's gain.

    This is paper 2's experiment. The files are a recording, or link-hour rows with the paper's eight fields.
    """
    from newspop.experiments.paper2.experiment import Request, run

    run(Request(**arguments))
