from pathlib import Path
from typing import TYPE_CHECKING

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.rules.settings import Rules

if TYPE_CHECKING:
    from newspop_stream.learning.model_files import PostScorer


@click.command(cls=Command)
@options.kafka
@options.redis
@options.model("A model from `newspop train`, for a Redis that holds none yet.")
@options.post_model
@options.freeze
@options.prefix
@options.inputs
@options.group
@options.mapping
@options.rules
@options.log_format
@options.setting(
    "--probe", type=options.listen_address, metavar="[HOST:]PORT", help="Answer GET /live and /ready here."
)
def worker(
    kafka: Cluster,
    redis: str,
    model_file: Path | None,
    post_model: "PostScorer | None",
    freeze: bool,
    prefix: str,
    inputs: InputTopics,
    group: str | None,
    mapping: FieldMapping,
    rules: Rules,
    log_format: str,
    probe: tuple[str, int] | None,
) -> None:
    """Score the events in Kafka, and keep the boards in Redis.

    Creates our topics if they are missing, and resumes where Redis says, else from the earliest offset.
    Run more workers to share the partitions. SIGTERM or Ctrl-C stops it cleanly.
    """
    from newspop.live import logs, service
    from newspop.live.shutdown import run_until_signalled
    from newspop_stream.kafka.worker import Servers
    from newspop_stream.runtime.settings import Settings

    servers = Servers(kafka, inputs, group or prefix, redis, prefix)
    settings = Settings(rules, mapping, options.read_model(model_file, rules.horizon), post_model, freeze)
    logs.configure(log_format)
    run_until_signalled(service.work(servers, settings, probe))
