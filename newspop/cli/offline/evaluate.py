from pathlib import Path

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.files.opening import FileOptions
from newspop_stream.rules.settings import Rules


@click.command(cls=Command)
@options.files
@options.model("Start from this model, not cold.")
@options.freeze
@options.option(
    "--warm-up",
    type=options.Number(0, 1, max_open=True),
    default=0.5,
    show_default=True,
    help="The share of the items that is learned from, but not judged.",
)
@options.as_json("Print the figures as one object.")
@options.report
@options.file_options
@options.rules
def evaluate(
    files: tuple[Path, ...],
    model_file: Path | None,
    freeze: bool,
    warm_up: float,
    as_json: bool,
    report: Path | None,
    file_options: FileOptions,
    rules: Rules,
) -> None:
    """Backtest on recordings or histories, beside simple baselines.

    The files run through the production engine. It learns each count only when it would have in life, and is
    judged on the scores that it really held.
    """
    from newspop.offline.evaluation import Evaluation
    from newspop.offline.training import read_examples
    from newspop.terminal import remark
    from newspop_stream.learning.model_files import open_scorer

    scorer = open_scorer(model_file.read_bytes(), str(model_file), rules.horizon) if model_file else None
    examples = read_examples(files, rules, file_options, scorer, learn=not freeze)
    evaluation = Evaluation.of(examples, rules, warm_up)
    evaluation.print(as_json)
    if report:
        remark(f"wrote {evaluation.write_report(report)}")
