"""Exactly once, whatever other engines do to the same store."""

import asyncio

import pytest

from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.errors import Fenced, StoreUnavailable
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.protocol import OffsetUpdate
from newspop_stream.stores.redis.store import RedisStore
from tests.stream.scenario import HORIZON, HOUR, START, TITLE_MODEL, WINDOW, TitleModel, feedback, news, scorer_with

URL = "example.com/story"
PARTITIONS = ["ours", "theirs"]


class Meddled:
    """A store in which something happens between an engine's reads and each of its commits."""

    def __init__(self, store, meddle):
        self._store, self._meddle = store, meddle
        self.commits = 0

    def __getattr__(self, name):
        return getattr(self._store, name)

    async def commit(self, commit, *, insist=False):
        self.commits += 1
        await self._meddle(self.commits)
        return await self._store.commit(commit, insist=insist)


class WatchedModel(TitleModel):
    def __init__(self):
        self.calls = []

    def predict(self, items):
        self.calls.append(list(items.title))
        return super().predict(items)


def batch(partition, events, to=HOUR, start=None, among=PARTITIONS):
    update = OffsetUpdate(partition, start, (start or 0) + len(events), START + to)
    return Batch(events, [update], among, max_due=None)


def race(s, ours, theirs, model=TITLE_MODEL, **settings):
    """Their batch is committed after ours was decided. Returns our outcome."""

    async def meddle(commits):
        if commits == 1:
            await s.engine.apply(batch("theirs", theirs, **settings))

    store = Meddled(s.store, meddle)
    outcome = s.run(Engine(store, Rules(), scorer_with(model)).apply(batch("ours", ours, **settings)))
    assert store.commits == 2, "there was no conflict"
    return outcome


def test_only_conflicting_items_are_decided_again(s):
    model = WatchedModel()
    ours = [news("a", title="A"), news("b", title="B"), *(feedback(id, at=1, delta=20) for id in "ab")]
    outcome = race(s, ours, [feedback("a", at=1, delta=300)], model)
    assert model.calls == [["A", "B"], ["A"]]
    assert (s.item("a")["count"], s.item("b")["count"]) == (320, 20)
    assert sorted((c.id, c.score) for c in outcome.changes) == [("a", 300), ("a", 320), ("b", 10), ("b", 20)]
    counters = ("news", "feedback", "waiting", "items:forecast", "items:predicted")
    assert [s.stat(name) for name in counters] == [2, 3, 0, 2, 0]


def test_items_that_share_a_url_are_decided_again_together(s):
    s.read("setup", news("a", url=URL), news("b", url=URL), news("c"), to=0, among=PARTITIONS)
    race(s, [feedback(url=URL, at=1, delta=1), feedback("c", at=1, delta=1)], [feedback("a", at=1, delta=10)])
    assert [s.item(id)["count"] for id in "abc"] == [11, 1, 1]


def test_an_item_that_takes_the_url_meanwhile_gets_the_reading_too(s):
    s.read("setup", news("a", url=URL), news("b"), to=0, among=PARTITIONS)
    ours = [feedback("b", at=1, delta=1), feedback(url=URL, at=1, delta=10)]
    race(s, ours, [news("b", at=1, url=URL), news("new", at=1, url=URL)])
    assert [s.item(id)["count"] for id in ("a", "b", "new")] == [10, 11, 10]
    assert s.stat("waiting") == 0


def test_a_deletion_that_wins_the_race_is_not_undone(s):
    outcome = race(s, [news(url=URL)], [news(None, url=URL, deleted=True)])
    assert (outcome.changes, s.item(), s.topics(), s.stat("items:predicted")) == ([], None, [], 0)


def test_a_timed_step_that_two_engines_take_happens_once(s):
    s.read("setup", news(), feedback(at=HORIZON, count=5), to=0, among=PARTITIONS)

    async def meddle(commits):
        if commits == 1:
            await s.engine.apply(batch("theirs", [], WINDOW - 1, among=["theirs"]))

    ours = Engine(Meddled(s.store, meddle), Rules(), scorer_with(TITLE_MODEL))
    outcome = s.run(ours.apply(batch("ours", [], WINDOW - 1, among=["ours"])))
    assert (outcome.changes, outcome.examples) == ([], [])
    assert (s.learned(), s.stat("items:observed")) == ([("a", 5)], 1)


def test_engines_that_keep_colliding_count_every_increment_once(s, connect, request, prefix):
    ids, rounds, partitions = "abc", 15, ["p0", "p1", "p2"]
    s.read("setup", *(news(id, url=URL) for id in ids), to=0, among=partitions)
    stores = [s.store] * 3
    if isinstance(s.store, RedisStore):
        stores = [connect(request.getfixturevalue("redis_url"), prefix) for _ in partitions]
    stores = [Meddled(store, lambda commits: asyncio.sleep(0)) for store in stores]

    async def work(store, partition, id):
        engine = Engine(store, Rules(), scorer_with(TITLE_MODEL))
        for turn in range(rounds):
            events = [feedback(id, at=turn, delta=1000), feedback(url=URL, at=turn, delta=1)]
            await engine.apply(batch(partition, events, turn, 2 * turn or None, partitions))

    async def all_at_once():
        await asyncio.gather(*map(work, stores, partitions, ids))

    s.run(all_at_once())
    assert sum(store.commits for store in stores) > 3 * rounds, "there was no conflict"
    assert [s.item(id)["count"] for id in ids] == [rounds * 1003] * 3
    assert s.stat("feedback") == 6 * rounds


def test_a_batch_that_is_delivered_twice_counts_once(s):
    twice = batch("ours", [news(), feedback(at=1, delta=5)])
    s.run(s.engine.apply(twice))
    with pytest.raises(Fenced):
        s.run(s.engine.apply(twice))
    assert (s.item()["count"], s.stat("feedback")) == (5, 1)


def test_a_batch_can_be_applied_again_after_the_store_was_unavailable(s):
    async def fail_once(commits):
        if commits == 1:
            raise StoreUnavailable

    engine = Engine(Meddled(s.store, fail_once), Rules(), scorer_with(TITLE_MODEL))
    retried = batch("ours", [news(), feedback(at=1, delta=5)])
    with pytest.raises(StoreUnavailable):
        s.run(engine.apply(retried))
    assert s.item() is None
    s.run(engine.apply(retried))
    assert (s.item()["count"], s.stat("feedback")) == (5, 1)


def test_timed_work_comes_in_bounded_batches_soonest_first(s):
    s.read("p", *(news(id, at=at) for at, id in enumerate("cab")), to=2, among=["p"])
    s.run(s.engine.apply(Batch([], [OffsetUpdate("p", 3, 3, START + HORIZON + HOUR)], ["p"], max_due=0)))
    outcomes = [s.run(s.engine.apply(Batch(partitions=["p"], max_due=2))) for _ in range(3)]
    assert [[change.id for change in outcome.changes] for outcome in outcomes] == [["c", "a"], ["b"], []]
    assert [outcome.due for outcome in outcomes] == [2, 1, 0]
