"""After each fault, the items and boards are those of a replay of the topics, which nothing disturbs."""

import random
import signal
from collections import Counter
from contextlib import ExitStack, suppress
from itertools import count

import pytest

from newspop_stream.times import DAY, HOUR, MINUTE, format_time, wall_time
from tests import audience, servers
from tests.deployment import Deployment
from tests.shifted_clock import ShiftedClock

TOPICS = ["world", "tech", "sport"]
COMPARED = "title", "topics", "published_at", "state", "score", "low", "high", "predicted", "count", "partial", "trail"


class Newsroom:
    """Synthetic news, edits and deletions, and unkeyed feedback: increments by id or URL, and some totals."""

    def __init__(self, live, model, newspop):
        self.live, self.options, self._newspop = live, ("--model", model, "--freeze"), newspop
        self.sent = Counter()
        self._rng, self._numbers, self._began = random.Random(3), count(), wall_time()
        self._published, self._totals = {}, Counter()

    def start_worker(self):
        return self.live.start_worker(*self.options)

    def send(self, size=3000, keyed=False):
        """What arrives now, about items of all ages before the horizon."""
        news = [self._news(self._hours_ago(self._rng.randrange(46))) for _ in range(10)]
        self.live.kafka.send_records([*news, self._edit(), self._deletion()])
        readings = [self._reading(self._rng.choice(list(self._published))) for _ in range(size)]
        self.live.kafka.send_records(
            reading | {"key": b"%d" % next(self._numbers) if keyed else None} for reading in readings
        )

    def history(self, hours):
        """The records of the past hours, with their times."""
        records = []
        for hour in range(hours, 0, -1):
            for at in sorted(self._hours_ago(hour - 1) for _ in range(3)):
                records.append(self._news(at) | {"timestamp_ms": at})
                item = max(self._published)
                for later in sorted(at + round(self._rng.expovariate(1 / (9 * HOUR))) for _ in range(100)):
                    # An hour after a reading its gain is estimated again, which must not fall during a test either.
                    if later < self._began and not 45 * MINUTE < self._began - later < 61 * MINUTE:
                        records.append(self._reading(item) | {"timestamp_ms": later})
                change = self._rng.choice([self._edit, self._deletion, None, None, None, None])
                if change and (later := at + self._rng.randrange(DAY)) < self._began:
                    records.append(change(item) | {"timestamp_ms": later})
        return sorted(records, key=lambda record: record["timestamp_ms"])

    def _hours_ago(self, hours):
        """Timed steps fall on an item's whole hours and its first half, so none falls during a test."""
        return self._began - hours * HOUR - self._rng.randrange(31 * MINUTE, 45 * MINUTE)

    def _news(self, published):
        item = next(self._numbers)
        self._published[item] = published
        return self._article(item, topic=self._rng.choice(TOPICS))

    def _edit(self, item=None):
        item = self._rng.choice(list(self._published)) if item is None else item
        return self._article(
            item, topic=self._rng.sample(TOPICS, 2), updated_at=self._published[item] + len(self._published)
        )

    def _article(self, item, **fields):
        title = f"{self._rng.choice(audience.SUBJECTS)} report {item}"
        published = self._published[item]
        return self._to_news(item, title=title, url=f"https://a.example/{item}", published_at=published, **fields)

    def _deletion(self, item=None):
        return self._to_news(self._rng.choice(list(self._published)) if item is None else item, deleted=True)

    def _to_news(self, item, **fields):
        self.sent["news"] += 1
        return {"topic": self.live.topics.news, "key": b"%d" % item, "value": {"id": item, **fields}}

    def _reading(self, item):
        self.sent["feedback"] += 1
        value = {"id": item} if self._rng.random() < 0.8 else {"url": f"a.example/{item}"}
        if item % 5:
            value |= {"delta": self._rng.randint(1, 3), "platform": self._rng.choice(["web", "app"])}
        else:
            self._totals[item] += self._rng.randint(1, 3)
            value |= {"count": self._totals[item], "platform": self._rng.choice(["shares", "likes"])}
        return {"topic": self.live.topics.feedback, "value": value}

    def wait_until_applied(self):
        self.live.wait_for(lambda: all(self.live.stat(name) >= sent for name, sent in self.sent.items()))

    def assert_undisturbed(self):
        live, now = self.live, format_time(wall_time())
        recording = live.log.with_name(f"{next(self._numbers)}.jsonl")
        self._newspop(
            "record", "--kafka", live.kafka.address, "--prefix", live.prefix, "--until", now, "--out", recording
        )
        with ExitStack() as stack:
            folder = recording.with_suffix("")
            folder.mkdir()
            url = stack.enter_context(servers.redis_server(folder))
            calm = stack.enter_context(Deployment(live.kafka.address, url, live.prefix, folder))
            self._newspop("replay", recording, *self.options, "--until", now, "--redis", url, "--prefix", live.prefix)
            expected = outcome(calm)
        assert len(expected) > 10
        self.wait_until_applied()
        with suppress(TimeoutError):
            live.wait_for(lambda: outcome(live) == expected, seconds=20, every=0.2)
        assert outcome(live) == expected
        assert {name: live.stat(name) for name in self.sent} == self.sent
        assert [live.stat(name) for name in ("offsets_lost", "partitions_recreated")] == [0, 0]


def outcome(deployment):
    items = {item_id: {name: item.get(name) for name in COMPARED} for item_id, item in deployment.items().items()}
    boards = [f"{deployment.prefix}:{board}:{topic}" for board in ("top", "hot", "rising") for topic in TOPICS]
    return items | {board: deployment.redis.zrevrange(board, 0, -1, withscores=True) for board in boards}


@pytest.fixture(scope="module")
def model(newspop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    newspop("train", audience.write_recording(folder / "past.jsonl", 600), "--out", folder / "model")
    return folder / "model"


@pytest.fixture
def redis(tmp_path):
    with servers.Restartable(servers.redis_server, tmp_path) as server:
        yield server


@pytest.fixture
def newsroom(broker, redis, prefix, tmp_path, model, newspop):
    with Deployment(broker.address, redis.address, prefix, tmp_path) as live:
        yield Newsroom(live, model, newspop)


def logged(live, text):
    """Makes a condition: that the text is logged from now on."""
    before = live.log.read_text().count(text)
    return lambda: live.log.read_text().count(text) > before


def test_redis_restarts_loses_its_last_writes_loses_everything_and_runs_out_of_memory(newsroom, redis):
    live, worker = newsroom.live, newsroom.start_worker()
    newsroom.send()
    newsroom.wait_until_applied()

    def restart():
        has_noticed = logged(live, "cannot use Redis")
        redis.kill()
        newsroom.send()
        live.wait_for(has_noticed)
        redis.start()
        live.redis.connection_pool.disconnect()

    live.redis.save()
    restart()
    newsroom.assert_undisturbed()

    live.redis.save()
    newsroom.send()
    newsroom.wait_until_applied()
    restart()
    newsroom.assert_undisturbed()

    newsroom.send()
    live.redis.flushall()
    newsroom.assert_undisturbed()

    is_full = logged(live, "maxmemory")
    live.redis.config_set("maxmemory", 1)
    newsroom.send()
    live.wait_for(is_full)
    live.redis.config_set("maxmemory", 0)
    newsroom.assert_undisturbed()
    assert worker.poll() is None


def test_workers_join_pause_and_leave_and_partitions_are_added(newsroom):
    live, first, second = newsroom.live, newsroom.start_worker(), newsroom.start_worker()
    newsroom.send()
    newsroom.wait_until_applied()
    live.wait_for(lambda: live.kafka.members() == 2)

    # Both hold a batch that Redis refuses. The paused one brings its own back after the other has applied it.
    live.redis.config_set("min-replicas-to-write", 1)
    newsroom.send()
    second.send_signal(signal.SIGSTOP)
    live.redis.config_set("min-replicas-to-write", 0)
    newsroom.wait_until_applied()
    assert live.kafka.members() == 1
    second.send_signal(signal.SIGCONT)
    while live.kafka.members() != 2:
        newsroom.send(500)
    newsroom.assert_undisturbed()

    for topic in live.topics[:2]:
        live.kafka.add_partitions(topic, 2)
    newsroom.send()
    newsroom.assert_undisturbed()
    assert live.redis.hlen(f"{live.prefix}:offsets") == 12

    newsroom.send(10_000)
    first.terminate()
    newsroom.send()
    newsroom.assert_undisturbed()
    second.terminate()
    assert (first.wait(30), second.wait(30)) == (0, 0)
    assert (live.unsent(), live.kafka.group_lag(), live.redis.hlen(f"{live.prefix}:workers")) == (0, 0, 0)


def test_the_broker_is_killed_and_started_again(newsroom, broker):
    live, worker = newsroom.live, newsroom.start_worker()
    newsroom.send()
    newsroom.wait_until_applied()
    worker.send_signal(signal.SIGSTOP)
    newsroom.send(10_000)
    broker.kill()
    worker.send_signal(signal.SIGCONT)
    broker.start()
    newsroom.wait_until_applied()
    newsroom.send()
    newsroom.assert_undisturbed()
    live.wait_for(lambda: not live.unsent())
    assert worker.poll() is None


def test_aborted_transactions_and_compacted_gaps(newsroom):
    live, feedback = newsroom.live, newsroom.live.topics.feedback
    live.kafka.recreate(
        feedback, **{"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
    )

    def send_filler():
        """Orphans with one key, of which compaction keeps the last."""
        filler = {"topic": feedback, "key": b"filler", "value": {"id": "filler", "delta": 1}}
        live.kafka.send_records(filler | {"partition": number % 4} for number in range(40))

    def fillers():
        return sum(record.key == b"filler" for record in live.kafka.read(feedback))

    def is_compacted():
        send_filler()
        return fillers() <= 44

    newsroom.send(keyed=True)
    live.kafka.send_in_transaction(feedback, [{"id": item, "delta": 1000} for item in range(10)], False, key=b"aborted")
    send_filler()
    worker = newsroom.start_worker()
    live.wait_for(lambda: live.kafka.group_lag() == 0)
    worker.terminate()
    assert worker.wait(30) == 0
    send_filler()
    newsroom.send(keyed=True)
    live.kafka.send_in_transaction(feedback, [{"id": item, "delta": 1000} for item in range(10)], False, key=b"aborted")
    live.wait_for(is_compacted, every=0.5)
    newsroom.start_worker()
    del newsroom.sent["feedback"]  # How many fillers it meets is up to the broker.
    newsroom.assert_undisturbed()


@pytest.mark.parametrize("outage", ["stopped", "frozen"])
def test_three_days_of_outage_and_then_the_backlog(newsroom, tmp_path, outage):
    live = newsroom.live
    clock = ShiftedClock(tmp_path / "clock", really_passes=True)
    began = wall_time() - 3 * DAY
    records = newsroom.history(hours=5 * 24)
    before = [record for record in records if record["timestamp_ms"] < began]
    live.kafka.send_records(before)
    clock.set(began - 1)
    worker = live.start_worker_at(clock, *newsroom.options)
    live.wait_for(lambda: live.stat("news") + live.stat("feedback") == len(before) and live.kafka.group_lag() == 0)

    worker.send_signal(signal.SIGTERM if outage == "stopped" else signal.SIGSTOP)
    if outage == "stopped":
        assert worker.wait(30) == 0
    live.kafka.send_records(records[len(before) :])
    clock.set(wall_time())
    if outage == "stopped":
        newsroom.start_worker()
    else:
        worker.send_signal(signal.SIGCONT)
    newsroom.assert_undisturbed()
    assert {item["state"] for item in live.items().values()} >= {"forecast", "observed"}
