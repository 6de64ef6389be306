from pathlib import Path

import click
from click.core import ParameterSource

from newspop.cli import options
from newspop.cli.help import Command
from newspop_stream.errors import NewspopError
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics


@click.command(cls=Command)
@options.sources
@options.dates
@options.option("--once", is_flag=True, help="Collect what there is now, and end.")
@options.option("--out", type=click.Path(path_type=Path), metavar="FILE", help="Add the events to this recording.")
@options.optional_kafka
@options.post_model
@options.horizon
@options.grace
@options.links
@options.prefix
@options.inputs
@options.log_format
def collect(
    sources: options.Sources,
    once: bool,
    out: Path | None,
    kafka: Cluster | None,
    prefix: str,
    inputs: InputTopics,
    log_format: str,
    **_for_the_sources: object,
) -> None:
    """Collect from feeds and other sources, into a file or Kafka.

    It keeps polling until Ctrl-C, and sends what is new or edited.
    """
    from newspop.live import collecting, logs
    from newspop.live.shutdown import run_until_signalled

    if out and click.get_current_context().get_parameter_source("kafka") is ParameterSource.COMMANDLINE:
        raise NewspopError("give --out or --kafka, not both")
    if not (chosen := sources()):
        raise NewspopError("there is nothing to collect: give --feed URL_OR_FILE, or another source")
    logs.configure(log_format)
    if out:
        run_until_signalled(collecting.to_file(chosen, out, once))
    elif kafka:
        run_until_signalled(collecting.to_kafka(chosen, kafka, prefix, inputs, once))
    else:
        raise NewspopError("say where the events go: --out FILE or --kafka HOST:PORT")
