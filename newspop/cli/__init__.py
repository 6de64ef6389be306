"""The command line. Each command imports its machinery when it runs, which keeps `--help` and `top` quick."""

import gc
import io
import logging
import sys
from pathlib import Path

import click

from newspop.cli import config, experiment, options
from newspop.cli.events import check, collect, importing, publish, record, rejected
from newspop.cli.help import Group
from newspop.cli.live import demo, init, rebuild, run, serve, worker
from newspop.cli.offline import evaluate, predict, replay, train
from newspop.cli.query import explain, model, status, top
from newspop.terminal import printable
from newspop_stream.errors import NewspopError


@click.group(
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    cls=Group,
    sections={
        "Start here": [demo.demo, init.init, run.run],
        "On Kafka and Redis": [worker.worker, serve.serve, top.top, status.status, explain.explain, rebuild.rebuild],
        "Events in and out": [
            collect.collect,
            check.check,
            publish.publish,
            record.record,
            rejected.rejected,
            importing.importing,
        ],
        "Models and backtests": [
            replay.replay,
            train.train,
            predict.predict,
            evaluate.evaluate,
            experiment.experiment,
            model.model,
        ],
    },
)
@click.version_option(package_name="newspop")
@options.setting(
    "--config",
    "file",
    type=options.existing_file,
    metavar="FILE",
    help="Settings; also NEWSPOP_CONFIG.  [default: ./newspop.toml]",
)
@click.pass_context
def cli(context: click.Context, file: Path | None) -> None:
    """Score news by the popularity that it will have, and keep the live top-k per topic.

    Start with `newspop demo`, which needs no server. `newspop COMMAND --help` lists the options.
    """
    if file or config.DEFAULT_FILE.is_file():
        context.default_map = config.read_defaults(file or config.DEFAULT_FILE, cli)


def main() -> None:
    # A batch makes tens of thousands of short-lived objects; the default of 700 would sweep them over and over.
    gc.set_threshold(100_000)
    # It logs each failed attempt. We report the failure once, in our own words.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        cli(prog_name="newspop")
    except NewspopError as error:
        sys.exit(f"newspop: {printable(str(error))}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"newspop: {printable(place + (error.strerror or str(error)))}")
