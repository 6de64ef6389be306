"""The command line. Each command imports its machinery when it runs, which keeps `--help` and `top` quick."""

import sys

import click

from newspop.cli import (
    demo,
    evaluate,
    experiment,
    explain,
    importing,
    model,
    predict,
    publish,
    replay,
    top,
    train,
    worker,
)
from newspop.terminal import printable
from newspop_stream.errors import NewspopError


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    commands=[
        demo.demo,
        worker.worker,
        top.top,
        replay.replay,
        publish.publish,
        train.train,
        predict.predict,
        explain.explain,
        evaluate.evaluate,
        model.model,
        experiment.experiment,
        importing.importing,
    ],
)
@click.version_option(package_name="newspop")
def cli() -> None:
    """Score news by the popularity that it will have, and keep the live top-k per topic.

    Start with `newspop demo`, which needs no server.
    """


def main() -> None:
    try:
        cli(prog_name="newspop")
    except NewspopError as error:
        sys.exit(f"newspop: {printable(str(error))}")
    except OSError as error:
        sys.exit(f"newspop: {printable(error.strerror or str(error))}")
