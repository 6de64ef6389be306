"""One run's topics and processes, what has been sent to them, and the checks that it was all applied."""

import json
import random
import sys
import time
from collections import Counter
from contextlib import chdir, contextmanager
from itertools import count
from zlib import crc32

import msgspec
from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient

from benchmarks import traffic
from newspop_stream.kafka.client.topics import PARTITIONS
from tests.deployment import Deployment
from tests.servers import ROOT, running

WARM_UP = 1000
# Faust's command line overrides `web_enabled`, and would listen on every interface.
FAUST_ARGUMENTS = ("worker", "--without-web")
_POLL_SECONDS = 0.01
_PATIENCE_SECONDS = 120
_IN_FLIGHT = 50_000
_numbers = count(1)


def check(what, found, expected):
    if found != expected:
        raise RuntimeError(f"{what}: expected {expected}, found {found}")


class Stage(Deployment):
    def __init__(self, rig, redis_url, folder):
        super().__init__(rig.kafka, redis_url, f"bench{next(_numbers)}", folder)
        self.rig = rig
        self.board = f"{self.prefix}:top:{traffic.TOPIC}"
        self.processes = []
        self.sent = Counter()
        """By topic and partition."""
        self._next_id = 0
        self._client = {"bootstrap.servers": rig.kafka, "log_level": 3}
        self._rng = random.Random(0)
        self.callback(self._delete_topics)

    def news(self, size, published=None):
        """Items that this stage has not had yet."""
        self._next_id += size
        return traffic.news(self.rig.rows, size, self._next_id - size, published)

    def producer(self, settings):
        return Producer(self._client | settings)

    def produce(self, producer, topic, message, keyed=True):
        key = (message.get("id") or message["url"]).encode() if keyed else None
        partition = crc32(key) % PARTITIONS if keyed else self._rng.randrange(PARTITIONS)
        producer.produce(topic, msgspec.json.encode(message), key, partition)
        self.sent[topic, partition] += 1

    def send(self, topic, messages):
        self._send_all(self.producer({"enable.idempotence": True}), topic, messages, keyed=True)

    @contextmanager
    def held_back(self, topic, messages, keyed=True):
        """Put a backlog on the broker in an open transaction. It is released, all at once, as the block ends."""
        producer = self.producer({"transactional.id": self.prefix, "transaction.timeout.ms": 900_000})
        producer.init_transactions(_PATIENCE_SECONDS)
        producer.begin_transaction()
        self._send_all(producer, topic, messages, keyed)
        yield
        producer.commit_transaction(_PATIENCE_SECONDS)

    def _send_all(self, producer, topic, messages, keyed):
        producer.list_topics(topic, _PATIENCE_SECONDS)
        for number, message in enumerate(messages, 1):
            self.produce(producer, topic, message, keyed)
            if number % _IN_FLIGHT == 0:
                producer.flush(_PATIENCE_SECONDS)
        check("messages that Kafka has not taken", producer.flush(_PATIENCE_SECONDS), 0)

    def total_sent(self, topic):
        return sum(self.sent[topic, partition] for partition in range(PARTITIONS))

    def add_worker(self):
        self.processes.append(self.start_worker("--model", self.rig.model))

    def add_peer(self, topic, module, *arguments):
        settings = {"KAFKA": self.rig.kafka, "REDIS": self.redis_url, "TOPIC": topic, "PREFIX": self.prefix}
        settings |= {"HISTORY": self.rig.history, "MODEL": self.rig.model}
        env = {f"PEER_{name}": str(value) for name, value in settings.items()}
        env["PYTHONPATH"] = ":".join(map(str, (ROOT, ROOT / "stream", ROOT / "models")))
        command = [sys.executable, "-m", f"benchmarks.peers.{module}", *arguments]
        with chdir(self.log.parent):
            self.processes.append(self.enter_context(running(command, self.log, env)))

    def warm_up_workers(self):
        """Both agents load and compile what they need now, and not in a measurement."""
        items = self.load(WARM_UP)
        self.send(self.topics.feedback, traffic.increments(items, WARM_UP))
        self.wait_until_applied()

    def load(self, size, published=None):
        items = list(self.news(size, published))
        self.send(self.topics.news, items)
        self.wait_until_applied()
        return items

    def applied(self):
        return sum(int(number or 0) for number in self.redis.hmget(f"{self.prefix}:stats", "news", "feedback"))

    def ranked(self):
        return self.redis.zcard(self.board)

    def wait_until(self, progress, goal):
        """Wait for as long as `progress()` keeps changing, until it is exactly the goal."""
        last, changed_at = None, 0
        while (now := progress()) < goal:
            if now != last:
                last, changed_at = now, time.monotonic()
            has_ended = any(process.poll() is not None for process in self.processes)
            if has_ended or time.monotonic() - changed_at > _PATIENCE_SECONDS:
                raise RuntimeError(f"the work stopped at {now} of {goal}:\n{self.log.read_text()[-3000:]}")
            time.sleep(_POLL_SECONDS)
        check("the work done", now, goal)

    def wait_until_applied(self):
        """A worker is done only when every change is on the scores topic too."""
        self.wait_until(self.applied, self.sent.total())
        self.wait_until(lambda: -self.unsent(), 0)

    def check_workers(self):
        items = self.total_sent(self.topics.news)
        expected = {"news": items, "feedback": self.total_sent(self.topics.feedback)}
        for name, number in (expected | {"rejected": 0, "orphaned": 0, "waiting": 0}).items():
            check(f"the count of {name}", self.stat(name), number)
        check("items on the board", self.ranked(), items)
        if (changes := self._end_offsets(self.topics.scores)) < items:
            raise RuntimeError(f"{items} items gave only {changes} messages on the scores topic")

    def check_counts(self, counts):
        documents = self.redis.mget([f"{self.prefix}:item:{item_id}" for item_id in counts])
        for (item_id, expected), document in zip(counts.items(), documents, strict=True):
            check(f"the count of item {item_id}", json.loads(document or "{}").get("count"), expected)

    def _end_offsets(self, topic):
        consumer = Consumer(self._client | {"group.id": f"{self.prefix}-check"})
        try:
            partitions = (TopicPartition(topic, partition) for partition in range(PARTITIONS))
            return sum(consumer.get_watermark_offsets(partition, _PATIENCE_SECONDS)[1] for partition in partitions)
        finally:
            consumer.close()

    def _delete_topics(self):
        admin = AdminClient(self._client)
        for deletion in admin.delete_topics(list(self.topics)).values():
            deletion.result()
