import json
from dataclasses import replace

from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import Commit
from tests.stream.scenario import HORIZON, HOUR, MINUTE, WINDOW, Scenario, news

OFF_THE_BOARD = {("rising", "news"): {"a": None}}


def climb(s, id, pace):
    s.news(id)
    for step in range(1, 8):
        s.feedback(id, at=step * HOUR, count=pace * step + 1000 * (id == "big"))
    return s


def test_the_rising_board_goes_by_the_pace_and_not_by_the_count(s):
    climb(climb(s, "big", 1), "fast", 50)
    assert (s.board(), s.board(board="rising")) == (["big", "fast"], ["fast", "big"])
    assert 25 < s.item("fast")["next_hour"] <= 50


def test_an_hour_of_silence_lowers_the_gain_and_leaves_the_score_alone(s):
    before = climb(s, "a", 50).until(8 * HOUR - 1).item()
    after = s.until(8 * HOUR).item()
    assert after["next_hour"] < 0.8 * before["next_hour"]
    assert (after["score"], s.history()[-1][0]) == (before["score"], 7 * HOUR)


def test_an_item_with_no_feedback_rises_for_its_first_hour_and_a_settled_one_not_at_all(s):
    s.news("unheard", at=MINUTE).news("heard").feedback("heard", at=MINUTE, count=5)
    assert s.until(HOUR).item("unheard")["next_hour"] > 0
    assert s.until(HOUR + MINUTE).item("unheard")["next_hour"] == 0
    assert (s.until(HORIZON + MINUTE).item("heard")["next_hour"], s.board(board="rising")) == (0, ["heard"])
    assert s.until(WINDOW).board(board="rising") == []


def test_a_model_that_asks_is_told_how_many_stories_in_the_window_had_the_title(s):
    class SameTitle:
        uses_context = True

        def predict(self, trails, context):
            return context().same_title

    s.engine.scorer = replace(s.engine.scorer, hourly=SameTitle())
    titles = {"a": "Rates rise", "b": "Other", "c": "RATES RISE"}
    for id, title in titles.items():
        s.news(id, title=title).feedback(id, at=MINUTE, count=1)
    assert [s.item(id)["next_hour"] for id in titles] == [1, 1, 2]
    s.news("d", at=WINDOW + 1, title="Rates rise").feedback("d", at=WINDOW + 2, count=1)
    s.until(WINDOW + HOUR).news("e", at=WINDOW + 2 * HOUR, title="Other").feedback("e", at=WINDOW + 2 * HOUR, count=1)
    assert s.item("e")["next_hour"] == 1


def test_with_no_forecasts_a_silent_items_gain_still_fades(scenario_with):
    s = climb(scenario_with(forecast=False), "a", 50)
    assert s.until(24 * HOUR).item()["next_hour"] < 1
    assert len(s.history()) == 1


def test_the_gain_goes_by_the_first_event_though_it_is_read_second(s, run):
    first, second = news(at=30 * MINUTE, published_at=-10 * HOUR), news(at=40 * MINUTE)
    s.read("ahead", second, to=50 * MINUTE, among=["ahead", "behind"])
    s.read("behind", first, to=50 * MINUTE, among=["ahead", "behind"])
    in_order = Scenario(MemoryStore(), run).news(at=30 * MINUTE, published_at=-10 * HOUR).until(50 * MINUTE)
    assert s.item()["next_hour"] == in_order.item()["next_hour"]


def test_an_item_that_was_stored_with_no_gain_joins_the_board_at_its_next_reading(s):
    stored = s.news().item()
    del stored["next_hour"]
    s.run(s.store.commit(Commit(0, 0, records={"item:a": json.dumps(stored).encode()}, boards=OFF_THE_BOARD)))
    assert s.news(at=1).board(board="rising") == []
    assert s.feedback(at=MINUTE, count=3).board(board="rising") == ["a"]
