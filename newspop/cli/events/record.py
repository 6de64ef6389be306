from pathlib import Path

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.messages.mapping import FieldMapping


@click.command(cls=Command)
@options.kafka
@options.out("A new file for the JSON Lines; a name ending in .gz is compressed.")
@options.option("--since", metavar="TIME", help="Start here, not at the earliest record. 6h means six hours ago.")
@options.option("--until", metavar="TIME", help="Stop here, not at Ctrl-C. `now` saves what is there, and ends.")
@options.prefix
@options.inputs
@options.mapping
def record(
    kafka: Cluster,
    out: Path,
    since: str | None,
    until: str | None,
    prefix: str,
    inputs: InputTopics,
    mapping: FieldMapping,
) -> None:
    """Save the input topics, to replay them later.

    It joins no consumer group, so workers do not notice it.
    """
    import asyncio

    from newspop.live import recorder
    from newspop.terminal import counted, remark, tallied

    span = options.read_moment(since, "--since", mapping.zone), options.read_moment(until, "--until", mapping.zone)
    saved = asyncio.run(recorder.record(kafka, inputs, mapping, out, *span))
    remark(f"saved {tallied(saved)} to {out}")
    if saved["unreadable"]:
        remark(f"left out {counted(saved['unreadable'], 'message')} that workers reject as unreadable")
