import asyncio
import json
import random

import numpy as np
import pytest

from newspop.files.row_events import Line
from newspop_stream.engine.engine import Engine
from newspop_stream.events import Post
from newspop_stream.rules.settings import Rules
from newspop_stream.rules.top_posts import POST_LIFE, SHOWN
from newspop_stream.runtime.replay import Replay
from newspop_stream.stores.keys import POST_TOPICS
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.redis.store import open_redis
from newspop_stream.times import HOUR, MINUTE


class TextIsTheScore:
    criteria_ = ("half",)

    def scores(self, texts):
        scores = np.array(list(map(float, texts)))
        return scores, scores[:, None] / 2


@pytest.mark.parametrize(("in_redis", "batch_size"), [(False, 7), (True, 2000)])
def test_the_first_posts_are_the_best_of_the_last_day_and_none_is_left_behind(redis_url, prefix, in_redis, batch_size):
    rng = random.Random(0)
    posts = [
        Post(at, str(at), str(score / 10_000), ["tech"], None, at - rng.randrange(HOUR), Line("test", 0))
        for at, score in zip(range(HOUR, 61 * HOUR, MINUTE), rng.sample(range(10_000), 3600), strict=True)
    ]

    async def check(store):
        engine = Engine(store, Rules())
        engine.post_model, replay, played = TextIsTheScore(), Replay(engine, batch_size), 0
        for now in range(10 * HOUR, 90 * HOUR, 13 * HOUR // 2):
            async for _ in replay.run([post for post in posts if played < post.arrival <= now], until=now):
                pass
            played, [top_posts] = now, await store.records(["posts:tech"])
            kept = json.loads(top_posts)["posts"] if top_posts else []
            recent = [float(post.text) for post in posts if now - POST_LIFE < post.published and post.arrival <= now]
            assert [post["score"] for post in kept[:SHOWN]] == sorted(recent, reverse=True)[:SHOWN]
            assert len(kept) < 200
            assert await store.ranked(POST_TOPICS[0], POST_TOPICS[1:], 10) == ["tech"] * bool(kept)
        assert (kept, await store.due(2**60, None), (await store.stats())["posts"]) == ([], [], "3600")

    async def scenario():
        async with open_redis(redis_url, prefix) as store:
            await check(store if in_redis else MemoryStore())

    asyncio.run(scenario())
