"""A user's own Kafka client: plain aiokafka, with nothing of newspop's in between."""

import asyncio
import json
from contextlib import asynccontextmanager, suppress

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewPartitions, NewTopic, RecordsToDelete
from aiokafka.errors import GroupCoordinatorNotAvailableError

from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.topics import PARTITIONS, Topics, create_missing


def encoded(message):
    return json.dumps(message).encode() if isinstance(message, dict) else message


class Kafka:
    def __init__(self, address, prefix):
        self.address = address
        self.group = prefix
        self.topics = Topics.under(prefix)
        asyncio.run(create_missing(Cluster(address), self.topics))

    def create(self, *topics):
        asyncio.run(create_missing(Cluster(self.address), topics))

    def send(self, topic, messages, **record):
        """Unkeyed, unless a key is given, so each message goes to any partition."""
        self.send_records({"topic": topic, "value": message, **record} for message in messages)

    def send_records(self, records):
        """Each is the arguments of a producer's `send`."""

        async def send():
            async with AIOKafkaProducer(
                bootstrap_servers=self.address,
                linger_ms=20,
                enable_idempotence=True,
                max_request_size=1 << 21,
            ) as producer:
                await asyncio.gather(*[await producer.send(**r | {"value": encoded(r["value"])}) for r in records])

        asyncio.run(send())

    def send_in_transaction(self, topic, messages, commit, **record):
        async def send():
            async with AIOKafkaProducer(bootstrap_servers=self.address, transactional_id=self.group) as producer:
                await producer.begin_transaction()
                for message in messages:
                    await producer.send_and_wait(topic, encoded(message), **record)
                await (producer.commit_transaction() if commit else producer.abort_transaction())

        asyncio.run(send())

    def read(self, topic):
        async def read():
            async with self._consumer([topic]) as consumer:
                await consumer.seek_to_beginning()
                records = []
                for partition, end in (await consumer.end_offsets(consumer.assignment())).items():
                    while await consumer.position(partition) < end:
                        records += (await consumer.getmany(partition, timeout_ms=200)).get(partition, [])
                return records

        return asyncio.run(read())

    def group_lag(self):
        """As a lag tool sees it; None while some partition has no commit."""

        async def lag():
            async with self._consumer(self.topics[:2]) as consumer, self._admin() as admin:
                ends = await consumer.end_offsets(consumer.assignment())
                committed = await admin.list_consumer_group_offsets(self.group)
            if committed.keys() != ends.keys():
                return None
            return sum(end - committed[partition].offset for partition, end in ends.items())

        with suppress(GroupCoordinatorNotAvailableError):
            return asyncio.run(lag())

    def members(self):
        """How many members the group has, or 0 while it is rebalancing."""

        async def members():
            async with self._admin() as admin:
                [reply] = await admin.describe_consumer_groups([self.group])
            _, _, state, _, _, members, *_ = reply.groups[0]
            return len(members) if state == "Stable" else 0

        return asyncio.run(members())

    def recreate(self, topic, **configs):
        async def recreate():
            async with self._admin() as admin:
                await admin.delete_topics([topic])
                await admin.create_topics([NewTopic(topic, PARTITIONS, 1, topic_configs=configs)])

        asyncio.run(recreate())

    def add_partitions(self, topic, number):
        self._administer(lambda admin: admin.create_partitions({topic: NewPartitions(PARTITIONS + number)}))

    def delete_before(self, topic, partition, offset):
        """As retention does."""
        self._administer(
            lambda admin: admin.delete_records({TopicPartition(topic, partition): RecordsToDelete(offset)})
        )

    def _administer(self, action):
        async def administer():
            async with self._admin() as admin:
                await action(admin)

        asyncio.run(administer())

    def rewind_group(self):
        async def rewind():
            async with self._consumer(self.topics[:2], group_id=self.group) as consumer:
                await consumer.commit(dict.fromkeys(consumer.assignment(), 0))

        asyncio.run(rewind())

    @asynccontextmanager
    async def _admin(self):
        admin = AIOKafkaAdminClient(bootstrap_servers=self.address)
        await admin.start()
        try:
            yield admin
        finally:
            await admin.close()

    @asynccontextmanager
    async def _consumer(self, topics, **settings):
        async with self._admin() as admin:
            described = await admin.describe_topics(list(topics))
        async with AIOKafkaConsumer(
            bootstrap_servers=self.address, enable_auto_commit=False, fetch_max_wait_ms=20, **settings
        ) as consumer:
            consumer.assign([TopicPartition(t["topic"], p["partition"]) for t in described for p in t["partitions"]])
            yield consumer
