"""Our topics: their names, and their creation."""

import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from difflib import get_close_matches
from typing import NamedTuple, Self

from aiokafka import TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import KafkaError, TopicAlreadyExistsError, for_code

from newspop_stream.errors import NewspopError

PARTITIONS = 4
REQUEST_TIMEOUT_MS = 15_000

# aiokafka logs each failed connection, many times a second. We say it once, in our own words.
logging.getLogger("aiokafka").setLevel(logging.CRITICAL)


class Topics(NamedTuple):
    news: str
    feedback: str
    scores: str
    rejected: str

    @classmethod
    def under(cls, prefix: str) -> Self:
        return cls(*(f"{prefix}.{name}" for name in cls._fields))


@asynccontextmanager
async def reaching(servers: str) -> AsyncIterator[None]:
    """Turn Kafka's errors into one line."""
    try:
        yield
    except (KafkaError, OSError) as error:
        raise NewspopError(f"cannot use Kafka at {servers}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    return "no broker answers there" if "Unable to bootstrap" in str(error) else str(error) or repr(error)


@asynccontextmanager
async def _administering(servers: str) -> AsyncIterator[AIOKafkaAdminClient]:
    try:
        admin = AIOKafkaAdminClient(bootstrap_servers=servers, request_timeout_ms=REQUEST_TIMEOUT_MS)
        try:
            async with reaching(servers):
                await admin.start()
                yield admin
        finally:
            await admin.close()
    except (ValueError, OverflowError):
        raise NewspopError(f"the Kafka address must look like HOST:PORT, not {servers!r}") from None


async def create_missing(servers: str, names: Sequence[str], users_own: Sequence[str] = ()) -> None:
    """The topics in `users_own` must exist already."""
    async with _administering(servers) as admin:
        existing = await _existing(admin, users_own)
        await _create(admin, sorted(set(names) - existing))


async def partitions_of(servers: str, names: Sequence[str]) -> list[TopicPartition]:
    async with _administering(servers) as admin:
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


async def _create(admin: AIOKafkaAdminClient, names: Sequence[str]) -> None:
    if not names:
        return
    topics = [NewTopic(name, PARTITIONS, await _default_replication(admin)) for name in names]
    for name, code, *detail in (await admin.create_topics(topics)).topic_errors:
        if code not in (0, TopicAlreadyExistsError.errno):
            raise NewspopError(f"cannot create the topic {name}: {for_code(code).__name__} {detail[0] or ''}")


async def _default_replication(admin: AIOKafkaAdminClient) -> int:
    """aiokafka's requests are too old to say "the broker's default", so look it up."""
    broker = str((await admin.describe_cluster())["brokers"][0]["node_id"])
    setting = ConfigResource(ConfigResourceType.BROKER, broker, {"default.replication.factor": None})
    [reply] = await admin.describe_configs([setting])
    [(code, detail, _, _, entries)] = reply.resources
    if code:
        raise NewspopError(
            f"cannot read the broker's default replication ({detail or for_code(code).__name__}): "
            "create the topics yourself"
        )
    return int(entries[0][1])
