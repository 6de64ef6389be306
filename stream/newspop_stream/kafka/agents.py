"""The Faust app: its settings, and an agent for each kind of message."""

import asyncio
from collections.abc import AsyncIterable, Awaitable, Callable
from functools import partial
from typing import Any, NamedTuple

from faust.auth import SASLCredentials

from newspop_stream.kafka.batches import Decode
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.faust_internals import BatchingApp, FetchSchema
from newspop_stream.kafka.reader import Fetch, Reader
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.messages.schema import decode_feedback, decode_news, decode_post

Fetches = AsyncIterable[list[Fetch]]


class KafkaInput(NamedTuple):
    """Where the events are, and how to read them."""

    cluster: Cluster
    inputs: InputTopics
    group: str
    mapping: FieldMapping


def build_app(source: KafkaInput, reader: Reader, consume: Callable[[Fetches, Decode], Awaitable[None]]) -> BatchingApp:
    cluster, inputs, group, mapping = source
    login: dict[str, Any] = {"username": cluster.user, "password": cluster.password, "mechanism": cluster.sasl}
    app = BatchingApp(
        group,
        broker=[f"kafka://{server.strip()}" for server in cluster.servers.split(",")],
        broker_credentials=SASLCredentials(**login, ssl_context=cluster.ssl_context) if cluster.sasl else None,
        ssl_context=cluster.ssl_context,
        loop=asyncio.get_running_loop(),
        broker_client_id="newspop",
        broker_heartbeat_interval=1,
        broker_session_timeout=10,
        consumer_metadata_max_age_ms=5000,
        stream_buffer_maxsize=1,
        stream_wait_empty=False,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
    app.reader = reader

    @app.agent(app.topic(*inputs.news, schema=FetchSchema(), acks=False))
    async def scoring_agent(fetches: Fetches) -> None:
        await consume(fetches, partial(decode_news, mapping=mapping))

    @app.agent(app.topic(*inputs.feedback, schema=FetchSchema(), acks=False))
    async def feedback_agent(fetches: Fetches) -> None:
        await consume(fetches, partial(decode_feedback, mapping=mapping))

    if inputs.posts:

        @app.agent(app.topic(*inputs.posts, schema=FetchSchema(), acks=False))
        async def posts_agent(fetches: Fetches) -> None:
            await consume(fetches, partial(decode_post, mapping=mapping))

    return app
