"""Our topics: their names, and their creation."""

import asyncio
import socket
import ssl
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, suppress
from difflib import get_close_matches
from typing import NamedTuple, Self

from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.conn import collect_hosts, create_conn
from aiokafka.errors import (
    KafkaError,
    SaslAuthenticationFailed,
    TopicAlreadyExistsError,
    UnsupportedSaslMechanismError,
    for_code,
)

from newspop_stream.errors import KafkaUnavailable, NewspopError
from newspop_stream.kafka.client.cluster import REQUEST_TIMEOUT_MS, Cluster
from newspop_stream.kafka.client.inputs import InputTopics

PARTITIONS = 4
_KNOCK_MS = 3000
_REPLICATION = "default.replication.factor"
_MOST_REPLICAS = 3
_NO_ANSWER = "no broker answers there"
_HUNG_UP = "it hangs up; do --kafka-tls, --kafka-cert and --kafka-sasl match its listener?"


class Topics(NamedTuple):
    news: str
    feedback: str
    scores: str
    rejected: str

    @classmethod
    def under(cls, prefix: str) -> Self:
        return cls(*(f"{prefix}.{name}" for name in cls._fields))


@asynccontextmanager
async def translating_kafka_errors(cluster: Cluster) -> AsyncIterator[None]:
    """Turn Kafka's errors into one line."""
    try:
        yield
    except (KafkaError, OSError) as error:
        if "Unable to bootstrap" in str(error):
            cause = await _why_not(cluster)
            # A proxy hangs up too, while the broker behind it starts.
            may_pass = cause in (_NO_ANSWER, _HUNG_UP)
        else:
            cause = str(error) or repr(error)
            may_pass = getattr(error, "retriable", isinstance(error, ConnectionError | TimeoutError))
        raise (KafkaUnavailable if may_pass else NewspopError)(
            f"cannot use Kafka at {cluster.servers}: {cause}"
        ) from error


async def _why_not(cluster: Cluster) -> str:
    """aiokafka keeps to itself why it could not connect, so we knock once more."""
    host, port, _ = collect_hosts(cluster.servers)[0]
    try:
        (await create_conn(host, port, **cluster.connection | {"request_timeout_ms": _KNOCK_MS})).close()
    except ssl.SSLCertVerificationError as error:
        return f"its certificate is not trusted ({error.verify_message}); see --kafka-ca"
    except SaslAuthenticationFailed:
        return f"it refuses the user {cluster.user} or the password"
    except UnsupportedSaslMechanismError:
        return f"it does not offer {cluster.sasl}"
    except (ConnectionRefusedError, socket.gaierror, TimeoutError):
        return _NO_ANSWER
    except (KafkaError, OSError):
        pass
    return _HUNG_UP


@asynccontextmanager
async def administering(cluster: Cluster) -> AsyncIterator[AIOKafkaAdminClient]:
    try:
        admin = AIOKafkaAdminClient(**cluster.client)
        try:
            async with translating_kafka_errors(cluster):
                await admin.start()
                yield admin
        finally:
            await admin.close()
    except (ValueError, OverflowError):
        raise NewspopError(f"the Kafka address must look like HOST:PORT, not {cluster.servers!r}") from None


async def create_missing(
    cluster: Cluster, names: Sequence[str], users_own: Sequence[str] = (), configs: Mapping[str, str] = {}
) -> None:
    """The topics in `users_own` must exist already."""
    async with administering(cluster) as admin:
        existing = await _existing(admin, users_own)
        await _create(admin, sorted(set(names) - existing), configs)


class Destinations:
    """Where each kind of message is sent. Nobody needs a topic for posts until there is a post."""

    def __init__(self, cluster: Cluster, inputs: InputTopics) -> None:
        self._cluster, self._inputs = cluster, inputs
        self._has_posts_topic = False

    async def create(self) -> None:
        needed = self._inputs.without_posts()
        await create_missing(self._cluster, needed.topics, needed.users_own)

    async def of(self, kind: str) -> str:
        topic = self._inputs.topic_for(kind)
        if kind == "post" and not self._has_posts_topic:
            await create_missing(self._cluster, [topic], self._inputs.users_own)
            self._has_posts_topic = True
        return topic


async def present(cluster: Cluster, inputs: InputTopics) -> InputTopics:
    """Our topic for posts is there only if someone has used it."""
    async with administering(cluster) as admin:
        existing = await _existing(admin, inputs.users_own)
    return inputs if existing.issuperset(inputs.posts) else inputs.without_posts()


async def partitions_of(cluster: Cluster, names: Sequence[str]) -> list[TopicPartition]:
    async with administering(cluster) as admin:
        await _existing(admin, names)
        described = await admin.describe_topics(list(names))
    return [TopicPartition(topic["topic"], part["partition"]) for topic in described for part in topic["partitions"]]


async def _existing(admin: AIOKafkaAdminClient, required: Sequence[str]) -> set[str]:
    """Asks for all topics, since asking for one by name can make a broker create it."""
    existing = set(await admin.list_topics())
    for name in required:
        if name not in existing:
            likely = "".join(f"; did you mean {other}?" for other in get_close_matches(name, existing, n=1))
            raise NewspopError(f"Kafka has no topic named {name}{likely}")
    return existing


async def _create(admin: AIOKafkaAdminClient, names: Sequence[str], configs: Mapping[str, str]) -> None:
    if not names:
        return
    topics = [
        NewTopic(name, PARTITIONS, await _default_replication(admin), topic_configs=dict(configs)) for name in names
    ]
    for name, code, *detail in (await admin.create_topics(topics)).topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise NewspopError(f"cannot create the topic {name}: {for_code(code).__name__} {detail[0] or ''}")
    # The controller answers before the brokers have heard of them.
    async with asyncio.timeout(REQUEST_TIMEOUT_MS / 1000):
        while not set(await admin.list_topics()).issuperset(names):  # noqa: ASYNC110
            await asyncio.sleep(0.05)


async def _default_replication(admin: AIOKafkaAdminClient) -> int:
    """aiokafka's requests are too old to say "the broker's default", so look it up. A managed broker may hide it."""
    brokers = (await admin.describe_cluster())["brokers"]
    setting = ConfigResource(ConfigResourceType.BROKER, str(brokers[0]["node_id"]), {_REPLICATION: None})
    with suppress(KafkaError):
        for reply in await admin.describe_configs([setting]):
            for *_, entries in reply.resources:
                for name, value, *_ in entries:
                    if name == _REPLICATION and value:
                        return int(value)
    return min(len(brokers), _MOST_REPLICAS)


async def has_read_before(cluster: Cluster, group: str) -> bool:
    async with administering(cluster) as admin:
        with suppress(KafkaError):
            return bool(await admin.list_consumer_group_offsets(group))
    return False
