"""Quix Streams, as fast as we could make it while it stays at least once. The argument is `linear` or `newspop`."""

import gc
import sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path

import msgspec
import numpy as np
from quixstreams import Application
from quixstreams.sinks import BaseSink
from redis import Redis
from sklearn.feature_extraction.text import HashingVectorizer
from sklearn.linear_model import Ridge

from benchmarks.peers.settings import HISTORY, KAFKA, MODEL, PREFIX, REDIS, TOPIC
from benchmarks.traffic import labelled_texts
from newspop_models.data.items import ItemTable
from newspop_models.data.trails import Trails
from newspop_stream.learning.model_files import open_scorer
from newspop_stream.rules.settings import Rules
from newspop_stream.times import SECOND

BATCH = 1000


class News(msgspec.Struct, gc=False):
    id: str
    title: str
    topic: str
    published_at: datetime
    headline: str = ""
    source: str = ""
    url: str = ""
    score: float | None = None
    low: float | None = None
    high: float | None = None
    p_hit: float | None = None
    next_hour: float | None = None


decode, encode = msgspec.json.Decoder(News).decode, msgspec.json.Encoder().encode


def zadds(board, items, scores):
    by_topic = defaultdict(list)
    for item, score in zip(items, encode(scores.tolist())[1:-1].split(b","), strict=True):
        by_topic[item.topic] += score, item.id
    return [("ZADD", f"{PREFIX}:{board}:{topic}", *pairs) for topic, pairs in by_topic.items()]


class Linear:
    def __init__(self):
        texts, counts = zip(*labelled_texts(HISTORY), strict=True)
        self._words = HashingVectorizer(n_features=2**18)
        self._model = Ridge().fit(self._words.transform(texts), np.log1p(counts))

    def commands(self, items):
        words = self._words.transform([f"{item.title} {item.headline} {item.source}" for item in items])
        return zadds("top", items, np.expm1(words @ self._model.coef_ + self._model.intercept_))


class Newspop:
    def __init__(self):
        self._scorer = open_scorer(Path(MODEL).read_bytes(), MODEL, None)

    def commands(self, items):
        published, topics = np.array([item.published_at.timestamp() for item in items]), [[i.topic] for i in items]
        texts = zip(*((item.title, item.headline, item.source, item.url) for item in items), strict=True)
        predicted = self._scorer.model.predict(ItemTable(*map(list, texts), topics, published))
        snapshots = Trails.of([[]] * len(items), np.zeros(len(items)), predicted, published)
        estimates, gains = self._scorer.estimate(snapshots, topics), self._scorer.gains(snapshots, None)
        documents = []
        for item, figures in zip(items, np.column_stack([*estimates, gains]).tolist(), strict=True):
            item.score, item.low, item.high, item.p_hit, item.next_hour = figures
            documents += f"{PREFIX}:item:{item.id}", encode(item)
        return [
            ("MSET", *documents),
            *zadds("hot", items, np.log2(1 + estimates.score) + published * SECOND / Rules().half_life),
            *zadds("rising", items, gains),
            *zadds("top", items, estimates.score),
        ]


class PipelinedSink(BaseSink):
    """Like `BatchingSink`, but with no object for each event, and with one batch for all the partitions.

    Redis writes a batch while the next is read and scored. Its replies are awaited before offsets are committed.
    """

    def __init__(self, scorer):
        super().__init__()
        self._scorer, self._values, self._unanswered = scorer, [], 0
        self._redis = Redis.from_url(REDIS)
        self._connection = self._redis.connection_pool.get_connection()

    def add(self, value, key, timestamp, headers, topic, partition, offset):
        self._values.append(value)
        if len(self._values) >= BATCH:
            self._write()

    def flush(self):
        if self._values:
            self._write()
        for _ in range(self._unanswered):
            self._connection.read_response()
        self._unanswered = 0

    def _write(self):
        commands = self._scorer.commands(list(map(decode, self._values)))
        self._connection.send_packed_command(self._connection.pack_commands(commands), check_health=False)
        self._values, self._unanswered = [], self._unanswered + len(commands)


if __name__ == "__main__":
    app = Application(
        KAFKA,
        consumer_group=PREFIX,
        auto_offset_reset="earliest",
        loglevel="WARNING",
        # A backlog's last, partial batch waits for the next checkpoint, so longer ones would count against it.
        commit_interval=0.1,
        consumer_poll_timeout=0.01,
        # Spares two checks for each event.
        broker_availability_timeout=0,
        # By default librdkafka stops fetching for a second whenever its queue is full.
        consumer_extra_config={"fetch.queue.backoff.ms": 10},
    )
    sink = PipelinedSink({"linear": Linear, "newspop": Newspop}[sys.argv[1]]())
    app.dataframe(app.topic(TOPIC, value_deserializer="bytes")).sink(sink)
    gc.freeze()
    gc.set_threshold(50_000)
    app.run()
