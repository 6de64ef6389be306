import click

from newspop.api.settings import Web
from newspop.cli import options
from newspop.cli.help import Command
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics


@click.command(cls=Command)
@options.web
@options.redis
@options.optional_kafka
@options.prefix
@options.inputs
@options.log_format
def serve(web: Web, redis: str, kafka: Cluster | None, prefix: str, inputs: InputTopics, log_format: str) -> None:
    """Serve the dashboard, the API, feeds and metrics from Redis.

    Given --kafka, it also takes events, and sends them there.
    """
    from newspop.live import logs, service
    from newspop.live.shutdown import run_until_signalled

    logs.configure(log_format)
    run_until_signalled(service.serve(web, redis, kafka, prefix, inputs))
