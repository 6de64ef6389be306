"""The commands that keep running, put together from their parts. Each imports only the parts that it needs."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import AsyncExitStack, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from newspop.api.backend import Backend
from newspop.api.settings import Web
from newspop.monitoring.status import Unreachable, read_status
from newspop.sources.protocol import Source, run_sources
from newspop.tasks import together
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.learning.model_files import PostScorer
from newspop_stream.learning.process import LearnerJob
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.redis.client import open_client
from newspop_stream.stores.redis.store import RedisStore

if TYPE_CHECKING:
    from newspop_stream.kafka import agents

logger = logging.getLogger(__name__)


async def work(
    source: "agents.KafkaInput",
    job: LearnerJob,
    rules: Rules,
    seed: bytes | None,
    post_model: PostScorer | None,
    probe: tuple[str, int] | None = None,
) -> None:
    from newspop.monitoring.probes import answering_probes
    from newspop_stream.kafka.worker import Worker

    async with open_client(job.redis) as client:
        worker = Worker(source, RedisStore(client, job.prefix), job, rules, seed, post_model)
        async with answering_probes(*probe, worker.is_ready) if probe else nullcontext():
            await worker.run()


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

    # A wrong address ends us here. An outage does not, since it is ours to report.
    if isinstance(status := await read_status(redis, prefix), Unreachable):
        logger.warning("%s", status.cause)
    async with AsyncExitStack() as stack:
        store = RedisStore(await stack.enter_async_context(open_client(redis)), prefix)
        sink = None
        if kafka:
            sink = Successor(await stack.enter_async_context(KafkaSink(kafka, prefix, inputs)), earlier_checkpoints)
        backend = Backend(store, partial(read_status, redis, prefix), sink)
        await together(serve_http(backend, web), *([run_sources(sources, sink, publish=store.report)] if sink else []))


async def run_on_servers(
    sources: Sequence[Source],
    web: Web,
    source: "agents.KafkaInput",
    job: LearnerJob,
    rules: Rules,
    seed: bytes | None,
    post_model: PostScorer | None,
    moved_from: Path | None,
) -> None:
    from newspop.live.embedded.handover import Handover, read_handover

    earlier = await read_handover(moved_from, rules) if moved_from else Handover(None, {})
    await together(
        work(source, job, rules, seed or earlier.model, post_model),
        serve(web, job.redis, source.cluster, job.prefix, source.inputs, sources, earlier.checkpoints),
    )


async def run_alone(
    sources: Sequence[Source],
    web: Web,
    folder: Path,
    rules: Rules,
    seed: bytes | None,
    frozen: bool,
    post_model: PostScorer | None,
    mapping: FieldMapping,
) -> None:
    from newspop.api.server import serve_http
    from newspop.live.embedded.driver import open_embedded

    async with open_embedded(folder, rules, seed, frozen, post_model, mapping) as embedded:
        backend = Backend(embedded.store, embedded.status, embedded)
        collecting = run_sources(sources, embedded, publish=embedded.store.report)
        await together(embedded.run(), serve_http(backend, web), collecting)
