"""Rule 3: the order of feedback does not matter."""

import pytest

from newspop_stream.rules.targets import MAX_WAITING_PER_PLATFORM
from tests.stream.scenario import GRACE, HORIZON, HOUR, MINUTE, WINDOW, Scenario

URL = "https://example.com/story"
by_id_and_by_url = pytest.mark.parametrize("target", [{"id": "a"}, {"url": URL}], ids=["id", "url"])


@by_id_and_by_url
def test_feedback_may_come_before_its_item(s, target):
    s.feedback(at=0, delta=20, **target).feedback(at=1, delta=3, **target)
    assert (s.stat("waiting"), s.item()) == (2, None)
    s.news(at=HOUR, published_at=0, url=URL)
    assert s.history() == [(HOUR, "forecast", 23)]
    assert s.until(3 * WINDOW).stat("waiting") == s.stat("orphaned") == 0


def test_a_late_reading_corrects_an_observed_item(s):
    s.news().feedback(at=HOUR, count=50).feedback(at=WINDOW - 1, observed_at=HORIZON, count=40)
    assert s.history()[-2:] == [(HORIZON, "observed", 50), (WINDOW - 1, "observed", 40)]


@pytest.mark.parametrize("reading", [{"count": 8}, {"delta": 8}])
def test_a_late_reading_revives_an_unobserved_item(s, reading):
    assert s.news().until(HORIZON + GRACE).board() == []
    s.feedback(at=WINDOW - 1, observed_at=HORIZON, **reading)
    assert (s.standing(), s.board(), s.topics()) == (("observed", 8), ["a"], ["news"])


def test_a_reading_that_rule_one_refuses_revives_nothing(s):
    s.news().feedback(at=HORIZON + GRACE + 1, count=8)
    assert s.standing() == ("unobserved", None)


def test_nothing_turns_an_observed_item_back_into_a_prediction(s):
    s.news().feedback(at=HOUR, count=4).until(HORIZON)
    s.news(at=HORIZON + HOUR, published_at=HORIZON + HOUR, updated_at=HORIZON + HOUR, title="900")
    s.feedback(at=HORIZON + 2 * HOUR, observed_at=0, count=1)
    assert s.history()[-1] == (HORIZON, "observed", 4)
    assert (s.item()["title"], s.item()["predicted"]) == ("900", 10)


@by_id_and_by_url
@pytest.mark.parametrize(("at", "count", "orphaned"), [(WINDOW, 5, 0), (WINDOW + 1, None, 1)])
def test_feedback_waits_for_exactly_one_window(s, target, at, count, orphaned):
    s.feedback(at=0, count=5, **target).news(at=at, url=URL)
    assert (s.item()["count"], s.stat("orphaned"), s.stat("waiting")) == (count, orphaned, 0)


@by_id_and_by_url
def test_newer_feedback_does_not_prolong_the_wait_of_older(s, target):
    s.feedback(at=0, delta=5, **target).feedback(at=HOUR, delta=2, **target).news(at=WINDOW + 1, url=URL)
    assert s.item()["count"] == 2
    assert (s.until(2 * WINDOW).stat("orphaned"), s.stat("waiting")) == (1, 0)


def test_feedback_beyond_the_cap_is_orphaned_at_once(scenario_with):
    s = scenario_with(max_waiting=2).news("live", url=URL)
    for id in "abc":
        s.feedback(id, at=1, count=5)
    s.feedback("live", at=2, delta=1).feedback(url=URL, at=2, delta=1)
    assert (s.stat("waiting"), s.stat("orphaned"), s.item("live")["count"]) == (2, 1, 2)

    s.news("a", at=HOUR).news("c", at=HOUR).feedback("d", at=HOUR, count=6).news("d", at=2 * HOUR)
    assert [s.item(id)["count"] for id in "acd"] == [5, None, 6]


@by_id_and_by_url
def test_a_flood_of_waiting_increments_is_thinned_and_still_adds_up(s, target):
    readings = 2 * MAX_WAITING_PER_PLATFORM + 100
    for number in range(readings):
        s.feedback(at=number * 1000, delta=2, **target)
    assert 0 < s.stat("waiting") <= MAX_WAITING_PER_PLATFORM
    s.news(at=HOUR, published_at=0, url=URL)
    assert (s.item()["count"], s.stat("waiting"), s.stat("orphaned")) == (2 * readings, 0, 0)


def test_thinning_keeps_the_latest_total_that_is_not_broken(s):
    for number in range(MAX_WAITING_PER_PLATFORM):
        s.feedback(at=number * 10, count=5000 - number)
    s.feedback(at=MAX_WAITING_PER_PLATFORM * 10 - 1, count=0).news(at=MINUTE)
    assert s.item()["count"] == 5001 - MAX_WAITING_PER_PLATFORM


def test_every_thinned_reading_is_counted_as_an_orphan(s):
    for number in range(MAX_WAITING_PER_PLATFORM + 50):
        s.feedback(at=number, delta=1)
    assert (s.until(WINDOW + HOUR).stat("orphaned"), s.stat("waiting")) == (MAX_WAITING_PER_PLATFORM + 50, 0)


def test_floods_of_orphans_and_of_readings_for_one_item_take_bounded_room(redis_store, run, client, prefix):
    s = Scenario(redis_store, run, max_waiting=500).news(url=URL)

    def room_after(flood):
        for number in flood:
            s.feedback(f"orphan-{number}", at=number, count=1).feedback(url=URL, at=number, delta=1)
        s.until(flood[-1])
        return sum(map(client.memory_usage, client.keys(f"{prefix}:*")))

    assert room_after(range(1, 2000)) * 1.3 > room_after(range(2000, 10_000))
    assert (s.stat("waiting"), s.stat("orphaned"), s.item()["count"]) == (500, 9499, 9999)
