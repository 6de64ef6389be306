import pytest

from newspop_models.forecast.growth import GrowthCurve
from tests.stream.scenario import HORIZON, HOUR, MINUTE, PREDICTED

FORECAST_AGES = [15 * MINUTE, 30 * MINUTE, *(hours * HOUR for hours in (1, 2, 3, 6, 12, 24, 36))]


@pytest.fixture
def s(scenario_with):
    return scenario_with(forecaster=GrowthCurve(HORIZON / 1000))


def test_silence_lowers_the_forecast_at_each_forecast_age_but_never_below_the_count(s):
    s.news().feedback(at=MINUTE, count=50).until(HORIZON - 1)
    times, states, scores = zip(*s.history()[1:], strict=True)
    assert (list(times), set(states)) == ([MINUTE, *FORECAST_AGES], {"forecast"})
    assert sorted(scores, reverse=True) == list(scores)
    assert scores[-1] > 50


def test_forecasts_start_at_the_first_reading(s):
    s.news().feedback(at=5 * HOUR, delta=3).until(7 * HOUR)
    assert [at for at, _, _ in s.history()] == [0, 5 * HOUR, 6 * HOUR]


def test_an_item_with_no_feedback_keeps_its_prediction(s):
    assert s.news().until(HORIZON - 1).history() == [(0, "predicted", PREDICTED)]


def test_serving_an_item_again_does_not_forecast_it_again(s):
    s.news().feedback(at=MINUTE, count=50).news(at=10 * MINUTE)
    assert len(s.history()) == 2


def test_an_unsettled_item_has_an_interval_and_a_settled_one_has_none(s):
    item = s.news().feedback(at=HOUR, count=50).item()
    assert item["count"] <= item["low"] <= item["score"] <= item["high"]
    item = s.until(HORIZON).item()
    assert (item["low"], item["high"], item["p_hit"]) == (None, None, None)


def test_an_item_stays_small_however_many_readings_it_gets(s):
    s.news()
    for number in range(1, 5000):
        s.feedback(at=number * 30_000, delta=1)
    assert len(s.item()["trail"]) <= 3 * 25


def test_an_item_whose_feedback_came_first_is_announced_once_and_still_judged_on_its_prediction(s):
    s.feedback(at=0, count=5).news()
    assert [state for _, state, _ in s.history()] == ["forecast"]
    assert s.item()["held"][0][:2] == [0, PREDICTED]


def test_a_reading_stamped_just_past_the_horizon_still_holds_the_forecast_up(s):
    item = s.news().feedback(at=HOUR, count=5).feedback(at=HORIZON - MINUTE, observed_at=HORIZON + 1, count=900).item()
    assert item["score"] >= item["count"] == 900
