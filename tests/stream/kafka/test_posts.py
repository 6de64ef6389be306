import asyncio
import json
import random

from aiokafka import AIOKafkaProducer

from newspop.sinks.kafka import KafkaSink
from newspop.sinks.protocol import Checkpoint
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.client.topics import present
from newspop_stream.times import HOUR, SECOND, wall_time
from tests.in_process import run
from tests.post_samples import post, text_of, write_rows


def test_live_posts_equal_a_replays_and_need_no_topic_until_they_are_scored(live, posts_model):
    kafka, redis = (["--prefix", live.prefix, *where] for where in (live.options[:2], live.options[2:4]))
    cluster, inputs = Cluster(live.kafka.address), InputTopics.of(live.prefix)
    plain = live.start_worker()
    run("publish", write_rows("news.jsonl", [{"id": "a", "title": "Fair opens", "topic": "town"}]), *kafka)
    live.wait_for(lambda: live.item("a") and live.redis.hlen(f"{live.prefix}:workers"))
    assert "posts are not being scored" in run("status", *redis).stdout
    assert "news: 1 event" in run("check", *kafka).stdout
    assert not asyncio.run(present(cluster, inputs)).posts

    # The two share a group, as they do during an upgrade.
    live.start_worker("--posts-model", posts_model)
    live.wait_for(lambda: asyncio.run(present(cluster, inputs)).posts)
    rng, now = random.Random(0), wall_time()
    posts = [
        post(
            n,
            text_of(rng, n % 2 == 0),
            topic=rng.sample("abc", 2),
            published_at=now - rng.randrange(20 * HOUR),
        )
        for n in range(3000)
    ]
    old = post("old", published_at=now - 25 * HOUR)
    said = run("publish", write_rows("posts.jsonl", [*posts[:2000], old]), *kafka).stderr
    assert "too old to be ranked (over 24h): 1 post" in said
    assert "and 2,001 posts" in said

    async def collect():
        async with KafkaSink(cluster, live.prefix, inputs) as sink:
            await sink.resume("test")
            await sink.send([*posts[2000:], post("bad", "")], Checkpoint("test", 1))

    asyncio.run(collect())
    live.wait_for(lambda: live.stat("posts") == 3001 and live.kafka.read(live.topics.rejected))
    status = json.loads(run("status", "--json", *redis).stdout)
    assert (status["scores_posts"], status["counts"]["posts"]) == (True, 3001)
    assert "disagree on --posts-model" in status["warnings"][0]
    assert json.loads(run("rejected", "--json", *kafka).stdout)["problem"] == "text is required in a post"
    plain.terminate()

    board = "--board", "posts", "-k", 100, "--json"
    shown = json.loads(run("top", *board, *redis).stdout)
    assert {topic: len(best) for topic, best in shown.items()} == {"a": 20, "b": 20, "c": 20}
    assert json.loads(live.redis.get(f"{live.prefix}:posts:a"))["posts"][:20] == shown["a"]
    assert list(json.loads(run("top", "--json", *redis).stdout)) == ["town"]
    assert "and 3,002 posts" in run("record", "--until", "now", "--out", "recording.jsonl", *kafka).stderr
    for file in ("recording.jsonl", write_rows("sent.jsonl", posts)):
        assert json.loads(run("replay", file, "--posts-model", posts_model, *board).stdout) == shown

    async def hold_the_posts_topic_open():
        async with AIOKafkaProducer(bootstrap_servers=live.kafka.address, transactional_id=live.prefix) as producer:
            await producer.begin_transaction()
            await producer.send_and_wait(inputs.posts[0], b"{}")
            later = wall_time() + 2 * SECOND
            await asyncio.to_thread(
                live.wait_for, lambda: int(live.redis.hget(f"{live.prefix}:meta", "clock")) > later, 30
            )
            await producer.abort_transaction()

    plain.wait()
    asyncio.run(hold_the_posts_topic_open())
