"""Real workers between real Kafka and Redis, under one prefix."""

import json
from contextlib import ExitStack

import redis

from tests.kafka_client import Kafka
from tests.servers import newspop_command, running, wait_for


class Deployment(ExitStack):
    def __init__(self, kafka, redis_url, prefix, folder):
        super().__init__()
        self.kafka = Kafka(kafka, prefix)
        self.topics = self.kafka.topics
        self.redis = self.enter_context(redis.Redis.from_url(redis_url, decode_responses=True, protocol=2))
        self.redis_url = redis_url
        self.prefix = prefix
        self.log = folder / f"{prefix}.log"
        self.options = ["--kafka", kafka, "--redis", redis_url, "--prefix", prefix]

    def start_worker(self, *options, env=None):
        return self.enter_context(running(newspop_command("worker", *self.options, *options), self.log, env))

    def start_worker_at(self, clock, *options):
        """Its wall time is that of a `ShiftedClock`."""
        return self.enter_context(running(clock.command("worker", *self.options, *options), self.log))

    def stat(self, name):
        return int(self.redis.hget(f"{self.prefix}:stats", name) or 0)

    def item(self, item_id):
        return json.loads(self.redis.get(f"{self.prefix}:item:{item_id}") or "{}")

    def items(self):
        keys = list(self.redis.scan_iter(f"{self.prefix}:item:*", count=10_000))
        return {item["id"]: item for item in map(json.loads, filter(None, self.redis.mget(keys)))}

    def unsent(self):
        return self.redis.xlen(f"{self.prefix}:outbox")

    def wait_for(self, condition, seconds=90, every=0.05):
        try:
            return wait_for(condition, seconds, every)
        except TimeoutError as error:
            error.add_note(f"{self.redis.hgetall(f'{self.prefix}:stats')}\n{self.log.read_text()[-5000:]}")
            raise
