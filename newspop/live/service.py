"""The commands that keep running, put together from their parts. Each imports only the parts that it needs."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newspop.api.backend import Backend
from newspop.api.settings import Web
from newspop.live import logs
from newspop.monitoring.status import Unreachable, read_status
from newspop.query.stores import Location
from newspop.sources.protocol import Source, run_sources
from newspop.tasks import together
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.runtime.settings import Settings
from newspop_stream.stores.redis.client import open_client
from newspop_stream.stores.redis.store import RedisStore

if TYPE_CHECKING:
    from newspop_stream.kafka.worker import Servers

logger = logging.getLogger(__name__)


async def work(servers: "Servers", settings: Settings, probe: tuple[str, int] | None = None) -> None:
    from newspop.monitoring.probes import answering_probes
    from newspop_stream.kafka.worker import Worker

    async with open_client(servers.redis) as client:
        worker = Worker(servers, RedisStore(client, servers.prefix), settings)
        try:
            async with answering_probes(*probe, worker.is_ready) if probe else nullcontext():
                await worker.run()
        finally:
            logs.silence_libraries()
            await worker.close()


async def serve(
    web: Web,
    redis: str,
    kafka: Cluster | None,
    prefix: str,
    inputs: InputTopics,
    sources: Sequence[Source] = (),
    earlier_checkpoints: Mapping[str, Any] = {},
) -> None:
    from newspop.api.server import serve_http
    from newspop.live.embedded.handover import Successor
    from newspop.sinks.kafka import KafkaSink

    location = Location(redis, prefix)
    # A wrong address ends us here. An outage does not, since it is ours to report.
    if isinstance(status := await read_status(location), Unreachable):
        logger.warning("%s", status.cause)
    async with AsyncExitStack() as stack:
        store = RedisStore(await stack.enter_async_context(open_client(redis)), prefix)
        sink = None
        if kafka:
            sink = Successor(await stack.enter_async_context(KafkaSink(kafka, prefix, inputs)), earlier_checkpoints)
        backend = Backend(store, partial(read_status, location), sink)
        await together(serve_http(backend, web), *([run_sources(sources, sink, publish=store.report)] if sink else []))


async def run_on_servers(
    sources: Sequence[Source], web: Web, servers: "Servers", settings: Settings, moved_from: Path | None
) -> None:
    from newspop.live.embedded.handover import Handover, read_handover

    earlier = await read_handover(moved_from, settings) if moved_from else Handover(None, {})
    await together(
        work(servers, replace(settings, model=settings.model or earlier.model)),
        serve(web, servers.redis, servers.kafka, servers.prefix, servers.inputs, sources, earlier.checkpoints),
    )


async def run_alone(sources: Sequence[Source], web: Web, folder: Path, settings: Settings) -> None:
    from newspop.api.server import serve_http
    from newspop.live.embedded.driver import open_embedded

    async with open_embedded(folder, settings) as embedded:
        backend = Backend(embedded.store, embedded.status, embedded)
        collecting = run_sources(sources, embedded, publish=embedded.store.report)
        await together(embedded.run(), serve_http(backend, web), collecting)
