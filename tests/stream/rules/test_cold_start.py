"""Rule 9: scores when there is no model."""

import pytest

from tests.stream.scenario import HOUR, WINDOW


@pytest.fixture
def cold(scenario_with):
    s = scenario_with(model=None)
    s.news("hit", source="Big", topic="tech").feedback("hit", at=HOUR, count=400)
    s.news("dud", source="Small", topic="arts").feedback("dud", at=HOUR, count=3)
    return s.until(HOUR)


def about(count):
    return "predicted", pytest.approx(count, abs=0.01)


def test_an_item_scores_the_typical_count_of_its_source(cold):
    assert cold.news(at=2 * HOUR, source="small", topic="tech").standing() == about(3)


def test_an_unknown_source_falls_back_on_the_topic(cold):
    assert cold.news(at=2 * HOUR, source="New", topic="tech").standing() == about(400)


def test_the_typical_count_lies_among_the_counts_and_resists_one_hit(cold):
    for id in "xyz":
        cold.news(id, at=2 * HOUR, source="Big").feedback(id, at=3 * HOUR, count=4)
    assert 4 <= cold.news(at=4 * HOUR, source="Big").item()["score"] < 40


def test_only_early_counts_are_typical(cold):
    cold.feedback("dud", at=40 * HOUR, count=9000).news(at=41 * HOUR, source="Small")
    assert cold.standing() == about(3)


def test_items_that_have_left_no_longer_count(cold):
    assert cold.news(at=WINDOW + 1, source="Big", topic="tech").standing() == about(0)


@pytest.mark.parametrize("source", ["Big", "Unknown"])
def test_the_newest_comes_first_among_equals(cold, source):
    for second, id in enumerate("bca"):
        cold.news(id, at=2 * HOUR + second * 1000, source=source)
    assert cold.board() == ["a", "c", "b"]
