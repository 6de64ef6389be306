"""The engine's real commits, prepared beforehand and then sent to Redis with nothing else running."""

import asyncio
from itertools import islice
from unittest.mock import patch

import msgspec
from redis.asyncio import Redis

from benchmarks.stage import check
from benchmarks.throughput import Stopwatch
from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.kafka.reader import MAX_RECORDS
from newspop_stream.learning.model_files import open_scorer
from newspop_stream.messages.schema import decode_news
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.protocol import OffsetUpdate
from newspop_stream.stores.redis import store as redis
from newspop_stream.stores.redis.store import RedisStore
from newspop_stream.times import wall_time


async def _apply_news(stage, size):
    async with Redis.from_url(stage.redis_url, protocol=2) as client:
        scorer = open_scorer(stage.rig.model.read_bytes(), "the model", None)
        engine = Engine(RedisStore(client, stage.prefix), Rules(), scorer, outbox=True)
        messages, offset = stage.news(size), 0
        while chunk := list(islice(messages, MAX_RECORDS)):
            now = wall_time()
            events = [decode_news(None, msgspec.json.encode(message), now, None) for message in chunk]
            await engine.apply(
                Batch(events, [OffsetUpdate("news:0", offset or None, offset + len(chunk), now)], ["news:0"])
            )
            offset += len(chunk)


def run(stage, size):
    connection = stage.redis.connection_pool.get_connection()
    with patch.object(redis, "call", wraps=redis.call) as calls:
        asyncio.run(_apply_news(stage, size))
    commands = [connection.pack_command(*call.args[1]) for call in calls.call_args_list if call.args[1][0] == "EVAL"]
    stage.redis.flushall()
    stopwatch = Stopwatch(stage)
    for command in commands:
        connection.send_packed_command(command)
    for _ in commands:
        connection.read_response()
    result = stopwatch.stop(size)
    check("the count of news", stage.stat("news"), size)
    check("items on the board", stage.ranked(), size)
    return result
