import asyncio
import json
from dataclasses import replace

import pytest
from msgspec import structs

from newspop.monitoring.status import Status
from newspop_stream.learning.registry import seed
from newspop_stream.stores.heartbeat import Matching
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import RegistryUpdate
from newspop_stream.stores.redis.store import open_redis
from tests.statuses import NOW, beat, status
from tests.stream.scenario import DAY, HOUR, MINUTE, iso


def with_workers(*changes):
    return status(workers={str(number): structs.replace(beat(), **fields) for number, fields in enumerate(changes)})


@pytest.mark.parametrize(
    ("stats", "said"),
    [
        ({"feedback": "0"}, "no feedback has come"),
        ({"feedback": "9", "zeros": "9"}, "but increments of 0"),
        ({"feedback": "9", "zeros": "4", "unmatched": "5"}, "no feedback has reached an item"),
        ({"feedback": "9", "unmatched": "9", "orphaned": "9", "examples": "3"}, "no feedback has reached an item"),
    ],
)
def test_missing_feedback_replaces_the_warm_up_date_and_is_a_warning_after_an_hour(stats, said):
    young = status(since=NOW - MINUTE, **stats)
    assert said in young.warm_up()
    assert not list(young.warnings())
    [warning] = status(since=NOW - 2 * HOUR, **stats).warnings()
    assert said in warning


def test_feedback_that_came_before_its_item_has_reached_it():
    early = status(feedback="9", unmatched="9", **{"items:forecast": "1"})
    assert (early.warm_up().startswith("warming up until"), list(early.warnings())) == (True, [])


@pytest.mark.parametrize(("readings", "unmatched", "warnings"), [(500, 450, 0), (20, 20, 0), (500, 498, 1)])
def test_unmatched_feedback_is_summed_over_workers_and_a_warning_if_nearly_all(readings, unmatched, warnings):
    health = with_workers(
        {"matching": Matching(readings, unmatched, {"a": 5, "b": 4})},
        {"matching": Matching(readings, unmatched, {"b": 3})},
    ).as_json()
    assert health["feedback"]["unmatched_share"] == unmatched / readings
    assert list(health["feedback"]["commonest"].items()) == [("b", 7), ("a", 5)]
    assert (health["healthy"], len(health["warnings"])) == (True, warnings)


def test_one_workers_pause_is_unhealthy_and_a_shared_warning_is_given_once():
    assert with_workers({}, {"pause": "the clock was set"}).verdict() == ("paused", False, "the clock was set")
    assert list(with_workers({"warnings": ["slow"]}, {"warnings": ["slow"]}).warnings()) == ["slow"]


def test_a_clock_that_is_ahead_names_the_way_back():
    ahead = status(delay=-HOUR)
    assert "newspop rebuild" in ahead.verdict().cause
    assert "3,600.0 s ahead" in "\n".join(ahead.lines())


@pytest.mark.parametrize(("ago", "warnings"), [(HOUR, 1), (2 * DAY, 0)])
def test_misdated_records_are_a_warning_for_a_day(ago, warnings):
    health = status(misdated="3", misdated_at=iso(10 * DAY - ago), misdated_topic="wire.news").as_json()
    assert health["counts"]["misdated"] == 3
    assert ["wire.news" in warning for warning in health["warnings"]] == [True] * warnings


@pytest.mark.parametrize(("stats", "warnings"), [({}, 1), ({"model:version": "1"}, 0)])
def test_lost_data_is_a_warning_until_there_is_a_model(stats, warnings):
    rebuilt = status(**stats)
    rebuilt = replace(rebuilt, meta=rebuilt.meta | {"lost_at": iso(DAY)})
    assert [iso(DAY) in warning for warning in rebuilt.warnings()] == [True] * warnings


@pytest.mark.parametrize("field", ["registry", "1"])
def test_a_model_that_is_gone_from_redis_is_lost(field, client, redis_url, prefix, newspop):
    async def store_a_model():
        async with open_redis(redis_url, prefix) as store:
            await seed(store, b"model", NOW)

    def warnings():
        result = newspop("status", "--json", "--redis", redis_url, "--prefix", prefix, status=1)
        return json.loads(result.stdout)["warnings"]

    asyncio.run(store_a_model())
    assert warnings() == []
    client.hdel(f"{prefix}:models", field)
    assert warnings() == ["the model has been lost: version 1 is no longer stored"]


def test_a_model_that_is_gone_from_memory_is_lost():
    async def scenario():
        store = MemoryStore()
        await seed(store, b"model", NOW)
        before = await Status.read(store)
        registry = await store.registry()
        await store.update_registry(RegistryUpdate(registry, registry, {1: None}, {}))
        return before.is_model_missing, (await Status.read(store)).is_model_missing

    assert asyncio.run(scenario()) == (False, True)


@pytest.mark.parametrize("dropped", ["expired", "rejected"])
def test_empty_boards_are_a_warning_if_news_has_been_dropped(dropped):
    [warning] = status(**{dropped: "200"}).warnings()
    assert "no item is ranked" in warning
    assert "200" in warning
    assert not list(status(**{dropped: "200", "items:predicted": "1"}).warnings())
