from collections.abc import Callable
from typing import Any

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop_stream.times import parse_duration

_shared = options.stacked(
    options.files,
    options.models(
        "Names, separated by commas: constant, time, source, bandari, default, and svm, mars or rf, each alone or "
        "with +under, +over, +smoter or +is.  [default: all]",
    ),
    options.option("--repeats", type=click.IntRange(1), default=50, show_default=True, help="Monte Carlo splits."),
    options.as_json("Print a list with a row for each model and topic."),
    options.report,
    options.jobs,
    options.file_options,
    options.rules,
    options.recipe_settings,
)


@click.command(cls=Command)
@_shared
def prediction(**arguments: Any) -> None:
    """How well each model predicts the counts of the rare hits, and whether it finds them.

    Each repeat trains on half of a topic's items and tests on the next quarter. No training item's horizon reaches
    into the test.
    """
    _run("prediction", **arguments)


@click.command(cls=Command)
@_shared
def ranking(**arguments: Any) -> None:
    """How well each model ranks each day's items."""
    _run("ranking", **arguments)


@click.command(cls=Command)
@options.option(
    "--pool",
    type=click.Choice(["positions", "window"]),
    help="The items with recorded positions, or a sample of the window.  [default: positions, if there are any]",
)
@options.option(
    "--step",
    type=parse_duration,
    default="30m",
    show_default=True,
    metavar="DURATION",
    help="Between pools.",
)
@_shared
def pool(**arguments: Any) -> None:
    """How well each model ranks a pool of items of mixed ages.

    A pool has up to 100 items, and some are already observed.
    """
    if arguments["step"] < parse_duration("1m"):
        raise click.BadParameter("must be at least 1m", param_hint="--step")
    _run("pool", **arguments)


def _run(kind: str, settings: Callable[[], Any], **arguments: Any) -> None:
    from newspop.experiments.paper1.experiment import Request, run

    run(Request(kind, settings(), **arguments))
