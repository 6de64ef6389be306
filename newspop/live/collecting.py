"""Run sources by themselves, into a file or into Kafka."""

import socket
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from zlib import crc32

from newspop.monitoring.reporting import Publish
from newspop.sinks.protocol import Checkpoint, Message
from newspop.sinks.recording import Recording
from newspop.sources.protocol import Source, run_sources
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.steady_clock import steady_time
from newspop_stream.stores.reports import Report
from newspop_stream.times import format_time

_OWN_TIMES = {"published_at", "updated_at", "observed_at"}


class _SinglePass(Recording):
    """Its rows replay at their own times, however old. Only one that has no time needs that of its collection."""

    async def send(self, messages: Sequence[Message], checkpoint: Checkpoint | None = None) -> None:
        now = {"received_at": format_time(steady_time())}
        await super().send([row if _OWN_TIMES & row.keys() else {**row, **now} for row in messages], checkpoint)


async def to_file(sources: Sequence[Source], path: Path, once: bool) -> None:
    with closing(_SinglePass(path, dated=False) if once else Recording(path)) as recording:
        await run_sources(sources, recording, once)


async def to_kafka(sources: Sequence[Source], cluster: Cluster, prefix: str, inputs: InputTopics, once: bool) -> None:
    from newspop.sinks.kafka import KafkaSink
    from newspop_stream.kafka.reports import ReportWriter

    async with KafkaSink(cluster, prefix, inputs) as sink, ReportWriter(cluster, prefix) as reports:
        await run_sources(sources, sink, once, partial(_publish_pass, reports.publish) if once else reports.publish)


async def _publish_pass(publish: Publish, _process: str, report: Report) -> None:
    """Named by its command, not its process, so that each pass of a cron job replaces the report of the last."""
    command = crc32(ascii((Path.cwd(), sys.argv)).encode())
    await publish(f"collect --once {socket.gethostname()}:{command:08x}", report)
