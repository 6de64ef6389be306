"""The contract's table of states."""

from tests.stream.scenario import HORIZON, HOUR, PREDICTED, WINDOW


def test_an_item_is_predicted_then_forecast_then_observed_then_gone(s):
    s.news().feedback(at=HOUR, count=25).until(WINDOW)
    assert s.history() == [
        (0, "predicted", PREDICTED),
        (HOUR, "forecast", 25),
        (HORIZON, "observed", 25),
        (WINDOW, "expired", None),
    ]


def test_an_item_settles_exactly_at_the_horizon(s):
    s.news().feedback(at=HOUR, count=3)
    assert s.until(HORIZON - 1).item()["state"] == "forecast"
    assert s.until(HORIZON).standing() == ("observed", 3)


def test_a_forecast_is_never_below_the_count_so_far(s):
    s.news()
    for hour, count in enumerate([1, 9, 11, 5000], 1):
        item = s.feedback(at=hour * HOUR, count=count).item()
        assert (item["state"], item["count"], item["predicted"]) == ("forecast", count, PREDICTED)
        assert item["score"] >= count


def test_with_no_forecast_the_prediction_stands_until_the_horizon(scenario_with):
    s = scenario_with(forecast=False).news().feedback(at=HOUR, count=500).until(HORIZON)
    assert s.history() == [(0, "predicted", PREDICTED), (HORIZON, "observed", 500)]


def test_the_durations_are_settings(scenario_with):
    s = scenario_with(horizon=HOUR, grace=0, window=HOUR).news().feedback(at=HOUR, count=4).until(HOUR)
    assert s.history()[1:] == [(HOUR, "observed", 4), (HOUR, "expired", None)]
    assert s.learned() == [("a", 4)]
