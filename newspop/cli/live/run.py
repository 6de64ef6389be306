from pathlib import Path
from typing import TYPE_CHECKING

import click

from newspop.api.settings import Web
from newspop.cli import options
from newspop.cli.help import Command
from newspop_stream.errors import NewspopError
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.rules.settings import Rules

if TYPE_CHECKING:
    from newspop_stream.learning.model_files import PostScorer


@click.command(cls=Command)
@options.sources
@options.web
@options.setting(
    "--data", type=Path, default="newspop-data", metavar="DIR", help="The folder for the journal and the boards."
)
@options.model("A model from `newspop train`, for a --data that holds none yet.")
@options.post_model
@options.freeze
@options.rules
@options.mapping
@options.section(
    "On Kafka and Redis, in place of --data",
    options.setting("--redis", metavar="URL", show_default=False, help="Keep the boards here. Give --kafka too."),
    options.option(
        "--moved-from", type=Path, metavar="DIR", help="Go on with the model and checkpoints of this --data."
    ),
    options.prefix,
    options.group,
)
@options.optional_kafka
@options.inputs
@options.log_format
def run(
    sources: options.Sources,
    web: Web,
    data: Path,
    model_file: Path | None,
    post_model: "PostScorer | None",
    freeze: bool,
    rules: Rules,
    redis: str | None,
    kafka: Cluster | None,
    moved_from: Path | None,
    prefix: str,
    inputs: InputTopics,
    group: str | None,
    mapping: FieldMapping,
    log_format: str,
) -> None:
    """Collect, rank and serve, all in one process. It needs no Kafka and no Redis.

    Give it a source, or post events to its API, with the token in the --data folder. `newspop init` writes a
    newspop.toml to start from. A restart keeps the boards and the model.

    \b
      newspop run --feed tech=https://example.com/rss --bluesky
      newspop run --hacker-news
    """
    from newspop.live import logs, service
    from newspop.live.shutdown import run_until_signalled
    from newspop_stream.runtime.settings import Settings

    if bool(kafka) != bool(redis):
        raise NewspopError("give both --kafka and --redis, or neither")
    if moved_from and not kafka:
        raise NewspopError("--moved-from needs --kafka and --redis")
    settings = Settings(rules, mapping, options.read_model(model_file, rules.horizon), post_model, freeze)
    logs.configure(log_format)
    if kafka and redis:
        from newspop_stream.kafka.worker import Servers

        servers = Servers(kafka, inputs, group or prefix, redis, prefix)
        run_until_signalled(service.run_on_servers(sources(), web, servers, settings, moved_from))
    else:
        web = web._replace(token_file=data / "token")
        run_until_signalled(service.run_alone(sources(), web, data, settings))
