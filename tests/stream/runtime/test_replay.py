"""Properties of replay: neither the order of feedback, the size of batches nor the store matters."""

from itertools import product
from uuid import uuid4

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from newspop_stream.stores.memory import MemoryStore
from tests.stream.scenario import (
    DAY,
    GRACE,
    HORIZON,
    HOUR,
    START,
    TITLE_MODEL,
    TOMBSTONE_LIFE,
    WINDOW,
    Scenario,
    feedback,
    news,
)

# Each example opens stores of its own; only the event loop is shared.
shares_the_loop = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
WEIGHTS = {"x": 1, "y": 0.5, "z": 2}
URLS = ["example.com/1", "m.example.com/1/amp?ref=rss", "example.com/2", "other.example/3"]


class HourModel:
    """Its prediction shows which publication time it was given."""

    def predict(self, stories):
        return np.asarray(stories.published // 3600 % 1000)


def near(*times):
    return st.builds(int.__add__, st.sampled_from(times), st.integers(-2, 2))


def count_of_one_counter(totals):
    totals = [r for r in totals if r["count"] > 0] or totals
    for earlier, later in product(totals, repeat=2):
        high, low = earlier["count"].bit_length(), later["count"].bit_length()
        if earlier["observed_at"] < later["observed_at"] and earlier["count"] >= 16 and high - low >= 2:
            return max(r["count"] for r in totals)
    least = min((abs(r["observed_at"] - HORIZON) for r in totals), default=0)
    return max((r["count"] for r in totals if abs(r["observed_at"] - HORIZON) == least), default=0)


def count_by_rule_one(readings):
    """The rule as the contract words it, for an item published at 0. None if it accepts no reading."""
    counts = {}
    for platform in WEIGHTS:
        own = [reading for reading in readings if reading["platform"] == platform]
        totals = [r for r in own if "count" in r and r["observed_at"] <= HORIZON + GRACE]
        increments = [r["delta"] for r in own if "delta" in r and r["observed_at"] <= HORIZON]
        if totals:
            by_id, *by_url = (count_of_one_counter([r for r in totals if r.get("url") == url]) for url in [None, *URLS])
            counts[platform] = max(by_id, sum(by_url))
        elif increments:
            counts[platform] = max(0, sum(increments))
    return sum(WEIGHTS[platform] * count for platform, count in counts.items()) if counts else None


readings = st.builds(
    lambda platform, at, value, target: {"platform": platform, "observed_at": at, **value, **target},
    st.sampled_from(list(WEIGHTS)),
    near(HOUR, HORIZON - GRACE, HORIZON, HORIZON + GRACE),
    st.fixed_dictionaries({"count": st.integers(0, 5) | st.sampled_from([15, 16, 40, 900])})
    | st.fixed_dictionaries({"delta": st.integers(-4, 9)}),
    st.sampled_from([{"id": "a"}, *({"url": url} for url in URLS[:3])]),
)


@settings(shares_the_loop, max_examples=300)
@given(st.lists(readings, min_size=1, max_size=14), st.data())
def test_no_order_of_feedback_changes_an_observed_count(run, readings, data):
    expected = count_by_rule_one(readings)
    for _ in range(2):
        s = Scenario(MemoryStore(), run, weights=WEIGHTS, batch_size=data.draw(st.integers(1, 15)))
        s.news(at=data.draw(st.integers(0, 71)) * HOUR, published_at=0, url=URLS[0], aliases=URLS[2:3])
        for reading in data.draw(st.permutations(readings)):
            s.feedback(at=reading["observed_at"] + data.draw(st.integers(0, 17)) * HOUR, **reading)
        standing = s.until(WINDOW - 1).standing()
        if expected is None:
            assert standing in [("unobserved", None), ("observed", 0)]
        else:
            assert standing == ("observed", expected)


times = near(0, HOUR, HORIZON, HORIZON + GRACE, WINDOW, WINDOW + TOMBSTONE_LIFE) | st.integers(0, 120).map(HOUR.__mul__)
ids, urls = st.sampled_from("abc"), st.sampled_from(URLS)
published = st.builds(
    news,
    ids,
    at=times,
    url=st.none() | urls,
    aliases=st.lists(urls, max_size=1),
    title=st.sampled_from(["1", "20"]),
    topic=st.sampled_from(["x", "y", ["x", "y"]]),
    published_at=st.none() | times,
    updated_at=st.none() | st.integers(0, 2),
)
deleted = st.builds(news, ids, at=times, deleted=st.just(True)) | st.builds(
    news, st.none(), at=times, url=urls, deleted=st.just(True)
)
read = st.builds(
    lambda at, observed_at, target, value: feedback(at=at, observed_at=observed_at, **target, **value),
    times,
    st.none() | times | st.just(-START),
    st.fixed_dictionaries({"id": ids}) | st.fixed_dictionaries({"url": urls}),
    st.sampled_from(
        [
            {"count": 0},
            {"count": 7},
            {"count": 40},
            {"delta": 3, "platform": "clicks"},
            {"delta": 90, "platform": "views"},
        ]
    ),
)
recordings = st.builds(
    lambda *kinds: sorted((event for kind in kinds for event in kind), key=lambda event: event.arrival),
    st.lists(published, min_size=2, max_size=8),
    st.lists(read, min_size=3, max_size=20),
    st.lists(deleted, max_size=1),
)
models = st.sampled_from([None, TITLE_MODEL, HourModel()])


def replayed(store, run, events, until, **settings):
    s = Scenario(store, run, max_waiting=4, **settings)
    s.send(*(event for event in events if event.arrival <= START + until)).until(until)
    return {
        "changes": s.changes(),
        "boards": {(topic, board): s.board(topic, board) for topic in s.topics() for board in ("top", "hot")},
        "items": [s.item(id) for id in "abc"],
        "examples": s.examples(),
        "stats": {name: value for name, value in s.stats().items() if value != "0"},
    }


ends = st.sampled_from([HORIZON - 1, WINDOW - 1, 100 * HOUR, WINDOW + TOMBSTONE_LIFE + DAY])


@settings(shares_the_loop, max_examples=200)
@given(recordings, ends, models, st.integers(1, 6))
def test_the_size_of_batches_changes_nothing(run, events, until, model, batch_size):
    whole = replayed(MemoryStore(), run, events, until, model=model)
    assert replayed(MemoryStore(), run, events, until, model=model, batch_size=batch_size) == whole


@shares_the_loop
@given(recordings, ends, models, st.integers(1, 30))
def test_the_store_changes_nothing(run, connect, redis_url, events, until, model, batch_size):
    in_memory = replayed(MemoryStore(), run, events, until, model=model)
    store = connect(redis_url, uuid4().hex)
    assert replayed(store, run, events, until, model=model, batch_size=batch_size) == in_memory


@shares_the_loop
@given(recordings, times, models)
def test_no_score_depends_on_a_later_event(run, events, until, model):
    early = replayed(MemoryStore(), run, events, until, model=model)["changes"]
    whole = replayed(MemoryStore(), run, events, 2 * TOMBSTONE_LIFE, model=model)["changes"]
    assert early == [change for change in whole if round(change.at.timestamp() * 1000) <= START + until]


@pytest.mark.parametrize("batch_size", [1, 10])
def test_an_id_that_returns_after_its_marker_is_predicted_from_its_new_time(scenario_with, batch_size):
    back = WINDOW + TOMBSTONE_LIFE + HOUR
    s = scenario_with(model=HourModel(), batch_size=batch_size).news().news(at=back)
    assert s.standing() == ("predicted", (START + back) // HOUR % 1000)
