"""Whatever happens to the workers, every increment counts exactly once."""

import json
import random
import signal
from collections import Counter

import pytest

ITEMS = 40
RUBBISH = [b"", b"\x00\xff", b"{", b"[]", b'{"id": 1}', b'{"id": 1, "delta": "many"}', b'{"delta": 1}']


class Traffic:
    """Unkeyed increments, by id and by URL, with rubbish among them."""

    def __init__(self, live):
        self.live = live
        self.counts = Counter()
        self.increments = self.rubbish = 0
        self._rng = random.Random(7)

    def send_news(self):
        items = [{"id": n, "title": "Story", "topic": "tech", "url": f"https://a.example/{n}"} for n in range(ITEMS)]
        self.live.kafka.send(self.live.topics.news, items)

    def send_feedback(self, size):
        self.live.kafka.send(self.live.topics.feedback, [self._message() for _ in range(size)])

    def _message(self):
        if self._rng.random() < 0.02:
            self.rubbish += 1
            return self._rng.choice(RUBBISH)
        item, delta = self._rng.randrange(ITEMS), self._rng.randint(1, 3)
        self.counts[str(item)] += delta
        self.increments += 1
        target = {"id": item} if self._rng.random() < 0.8 else {"url": f"http://www.a.example/{item}/"}
        return {**target, "delta": delta}

    def wait_for_progress(self):
        before = self.live.stat("feedback")
        self.live.wait_for(lambda: self.live.stat("feedback") > before, every=0.002)

    def assert_exact(self):
        live = self.live
        live.wait_for(lambda: live.stat("feedback") >= self.increments and live.kafka.group_lag() == 0)
        assert {item_id: item["count"] for item_id, item in live.items().items()} == self.counts
        assert self._board() == {item_id: item["score"] for item_id, item in live.items().items()}
        stats = [live.stat(name) for name in ("news", "feedback", "rejected", "waiting")]
        assert stats == [ITEMS, self.increments, self.rubbish, 0]

    def _board(self):
        return dict(self.live.redis.zrange(f"{self.live.prefix}:top:tech", 0, -1, withscores=True))

    def assert_output_is_whole(self):
        live = self.live
        live.wait_for(lambda: not live.unsent())
        changes = sorted((json.loads(r.value) for r in live.kafka.read(live.topics.scores)), key=lambda c: c["version"])
        assert {change["id"]: change["score"] for change in changes} == self._board()
        assert len({record.headers[1:] for record in live.kafka.read(live.topics.rejected)}) == self.rubbish


@pytest.fixture
def traffic(live):
    traffic = Traffic(live)
    traffic.send_news()
    return traffic


def test_counts_are_exact_after_kills_refused_writes_and_a_rewound_group(live, traffic):
    traffic.send_feedback(60_000)
    for refuse_writes in (False, True, False):
        worker = live.start_worker()
        traffic.wait_for_progress()
        if refuse_writes:
            live.redis.config_set("maxmemory", 1)
            live.wait_for(lambda: "maxmemory" in live.log.read_text())
        worker.kill()
        worker.wait()
        live.redis.config_set("maxmemory", 0)
        assert live.stat("feedback") < traffic.increments, "the kill should come in the middle of the work"
        traffic.send_feedback(20_000)

    worker = live.start_worker()
    traffic.assert_exact()
    traffic.assert_output_is_whole()

    worker.terminate()
    assert worker.wait(30) == 0
    live.kafka.rewind_group()
    assert live.kafka.group_lag() > traffic.increments
    traffic.send_feedback(100)
    live.start_worker()
    traffic.assert_exact()


def test_a_refused_batch_is_retried_until_redis_takes_it(live, traffic):
    live.start_worker()
    live.wait_for(lambda: live.stat("news") == ITEMS)
    live.redis.config_set("min-replicas-to-write", 1)
    traffic.send_feedback(10_000)
    live.wait_for(lambda: "NOREPLICAS" in live.log.read_text())
    assert live.stat("feedback") == 0
    live.redis.config_set("min-replicas-to-write", 0)
    traffic.assert_exact()


def test_two_workers_share_the_partitions_and_survive_rebalances(live, traffic):
    traffic.send_feedback(60_000)
    first = live.start_worker()
    traffic.wait_for_progress()
    second = live.start_worker()
    while live.kafka.members() != 2:
        assert traffic.increments < 1_000_000, live.log.read_text()
        traffic.send_feedback(5000)
    traffic.send_feedback(40_000)
    traffic.assert_exact()

    # While one is paused, and before the group notices, only the other's share can be read.
    second.send_signal(signal.SIGSTOP)
    before = traffic.increments
    traffic.send_feedback(4000)
    live.wait_for(lambda: live.stat("feedback") > before + 1500)
    assert live.stat("feedback") < before + 2500
    second.send_signal(signal.SIGCONT)

    traffic.send_feedback(40_000)
    first.terminate()
    traffic.send_feedback(20_000)
    traffic.assert_exact()
    traffic.assert_output_is_whole()
    assert (first.wait(30), second.poll()) == (0, None)
