"""What the engine leaves for others to read."""

import json
from itertools import pairwise
from math import log2

import msgspec
import pytest

from newspop_stream.engine.engine import Batch, Engine
from newspop_stream.engine.outputs import decode_outbox
from newspop_stream.events import Rejection
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.protocol import OffsetUpdate
from tests.stream.scenario import (
    GRACE,
    HORIZON,
    HOUR,
    ORIGIN,
    START,
    TITLE_MODEL,
    WINDOW,
    Scenario,
    iso,
    news,
    scorer_with,
)


@pytest.mark.parametrize("board", ["top", "hot"])
def test_ties_go_by_the_ids_bytes_in_reverse(s, board):
    for id in ["10", "9", "B", "a", "é", "😀", "\uffee"]:
        s.news(id, title="5")
    s.news("0", title="6").news("z", title="4")
    assert s.board(board=board) == ["0", "😀", "\uffee", "é", "a", "B", "9", "10", "z"]


def test_on_the_hot_board_twelve_hours_halve_a_score(s):
    s.news("old", title="99").news("above", at=12 * HOUR, title="50").news("below", at=12 * HOUR, title="48")
    assert s.board() == ["old", "above", "below"]
    assert s.board(board="hot") == ["above", "old", "below"]


def test_feedback_reorders_every_board_of_an_item(s):
    s.news("a", title="1", topic=["x", "y"]).news("b", title="2", topic=["x", "y"]).until(0)
    s.feedback("a", at=1, count=30)
    assert [s.board(topic, board) for topic in "xy" for board in ("top", "hot")] == [["a", "b"]] * 4


def test_a_topic_is_listed_until_its_last_item_leaves(s):
    s.news("a", topic=["x", "y"]).news("b", topic="y")
    assert s.topics() == ["x", "y"]
    assert s.news("a", at=1, deleted=True).topics() == ["y"]


def test_gauges_follow_the_items_states(s):
    def gauges():
        return [s.stat(f"items:{state}") for state in ("predicted", "forecast", "observed", "unobserved")]

    s.news("a").news("b").news("c").feedback("a", at=1, count=1)
    assert gauges() == [2, 1, 0, 0]
    s.until(HORIZON)
    assert gauges() == [0, 0, 1, 2]
    s.feedback("b", at=HORIZON + 1, count=1)
    assert gauges() == [0, 0, 2, 1]
    s.until(WINDOW)
    assert gauges() == [0, 0, 0, 0]
    assert [s.stat(name) for name in ("news", "feedback", "examples", "unobserved")] == [3, 2, 2, 1]


def test_versions_rise_even_within_a_millisecond(s):
    s.news().feedback(at=0, count=20).feedback(at=0, count=30).feedback(at=1, count=40)
    assert s.item()["version"] == s.changes()[-1].version
    versions = [change.version for change in s.until(WINDOW).changes()]
    assert len(versions) == 6
    assert all(earlier < later for earlier, later in pairwise(versions))


def test_examples_queue_in_the_order_of_settling_with_the_last_text(s):
    s.news("b", title="7").news("a", at=1).news("b", at=2, title="8", headline="Lead", url="example.com/b")
    s.feedback("a", at=HORIZON, count=1).feedback("b", at=HORIZON, count=2).until(HORIZON + GRACE + 1)
    assert s.learned() == [("b", 2), ("a", 1)]
    expected = {"title": "8", "headline": "Lead", "source": "example.com", "published": START, "predicted": 8}
    assert s.examples()[0].items() >= expected.items()


def test_any_redis_client_can_read_the_boards(redis_store, run, client, prefix):
    s = Scenario(redis_store, run).news(topic="Economy", url="https://www.example.com/a")
    s.feedback(at=HORIZON, count=63).until(HORIZON)
    assert client.zrevrange(f"{prefix}:top:economy", 0, 9, withscores=True) == [("a", 63)]
    assert client.zscore(f"{prefix}:hot:economy", "a") == log2(1 + 63) + START / (12 * HOUR)
    assert client.smembers(f"{prefix}:topics") == {"economy"}
    assert client.hget(f"{prefix}:stats", "news") == "1"
    expected = {
        "id": "a",
        "title": "Title",
        "topics": ["economy"],
        "source": "example.com",
        "url": "https://www.example.com/a",
        "published_at": "2024-01-01T00:00:00Z",
        "state": "observed",
        "score": 63,
        "predicted": 10,
        "count": 63,
    }
    assert json.loads(client.get(f"{prefix}:item:a")).items() >= expected.items()


def test_changes_and_rejections_wait_in_the_outbox_until_they_are_sent(redis_store, run):
    engine = Engine(redis_store, Rules(), scorer_with(TITLE_MODEL), outbox=True)
    bad = Rejection(ORIGIN._replace(value=b"\xff" * 2_000_000), "too large")
    run(engine.apply(Batch([news()], [OffsetUpdate("p", None, 2, START)], ["p"], [bad])))

    ((entry_id, entry),) = run(redis_store.unsent(10, None)).items()
    outbox = decode_outbox(entry)
    change = msgspec.json.decode(outbox.changes)
    assert isinstance(change.pop("version"), int)
    assert change.pop("low") < 10 < change.pop("high")
    assert 0 <= change.pop("p_hit") <= 1
    assert change == {"at": iso(0), "id": "a", "topics": ["news"], "score": 10, "state": "predicted"}
    assert outbox.rejected[0].reason == "too large"
    assert set(outbox.rejected[0].value) == {0xFF}
    assert len(outbox.rejected[0].value) < 1_000_000
    run(redis_store.mark_sent([entry_id]))
    assert run(redis_store.unsent(10, None)) == {}
