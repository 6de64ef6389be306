from pathlib import Path

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop_stream.errors import NewspopError
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.rules.links import LinkRules


@click.command(cls=Command)
@click.argument("files", nargs=-1, type=options.existing_file, metavar="[FILE]...")
@options.kafka
@options.option(
    "--sample", "size", type=click.IntRange(1), default=10_000, show_default=True, help="Events per file or topic."
)
@options.prefix
@options.horizon
@options.inputs
@options.mapping
@options.matching
def check(
    files: tuple[Path, ...],
    kafka: Cluster,
    size: int,
    prefix: str,
    horizon: int,
    inputs: InputTopics,
    mapping: FieldMapping,
    links: LinkRules,
) -> None:
    """See how your events are read, without writing anything.

    It reads the start of each FILE or, with none, the end of each input topic. It fails only if no event is usable.
    """
    import asyncio

    from newspop.offline.checking import Sample, WatchedMapping
    from newspop.terminal import printable

    sample, mapping = Sample(), WatchedMapping(**vars(mapping))
    if files:
        sample.read_files(files, horizon, mapping, size)
    else:
        asyncio.run(sample.read_kafka(kafka, inputs, mapping, size))
    print(*map(printable, [*sample.findings(links), *mapping.findings()]), sep="\n")
    if not sample.events:
        advice = "; --field and --set say where our fields are" if sample.problems else ""
        raise NewspopError(f"no usable event{advice}")
