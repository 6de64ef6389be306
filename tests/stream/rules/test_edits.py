"""Rule 6: edits and deletions."""

import pytest

from newspop_stream.messages.schema import decode_news
from tests.stream.scenario import HORIZON, HOUR, ORIGIN, START, WINDOW, news

URL = "https://example.com/story"


@pytest.mark.parametrize(
    ("first", "second", "title", "topics"),
    [
        (0, 1, "Second", ["y"]),
        (1, 0, "First", ["x"]),
        (None, -HOUR, "Second", ["y"]),
        (-HOUR, None, "First", ["x"]),
        (1, 1, "Second", ["x", "y"]),
        (None, None, "Second", ["x", "y"]),
    ],
)
def test_the_latest_update_gives_the_text_and_topics(s, first, second, title, topics):
    s.news(at=HOUR, updated_at=first, title="First", topic="x").until(HOUR)
    s.news(at=2 * HOUR, updated_at=second, title="Second", topic="y")
    assert (s.item()["title"], s.item()["topics"], s.topics()) == (title, topics, topics)
    for board in ("top", "hot"):
        assert [topic for topic in "xy" if s.board(topic, board) == ["a"]] == topics
    assert s.changes()[-1].topics == topics


def test_among_equals_the_later_arrival_wins_whichever_partition_is_read_first(s):
    s.read("p1", news(at=2, title="Later", topic="x"), to=2, among=["p0", "p1"])
    s.read("p0", news(at=1, title="Earlier", topic="y"), to=1, among=["p0", "p1"])
    assert (s.item()["title"], s.item()["topics"]) == ("Later", ["x", "y"])


def test_an_edit_is_predicted_afresh_and_keeps_the_feedback(s):
    s.news(title="5").feedback(at=HOUR, count=7).news(at=2 * HOUR, updated_at=2 * HOUR, title="300")
    assert (s.item()["predicted"], s.item()["count"]) == (300, 7)
    assert s.until(HORIZON).standing() == ("observed", 7)


def test_a_repeated_event_changes_nothing(s):
    s.news().news(at=HOUR)
    assert s.history() == [(0, "predicted", 10)]


def test_topics_add_up_to_a_hundred_and_no_further(s):
    s.news(topic=[f"t{number}" for number in range(99)]).news(at=1, topic="last")
    s.news(at=2, topic="too many", title="Refused")
    assert (len(s.item()["topics"]), s.item()["title"]) == (100, "Title")
    assert s.rejections() == ["topic: an item has at most 100 topics"]


def deletions(at):
    return {
        "by id": news(at=at, deleted=True, title=None, topic=None),
        "by url": news(None, at=at, url="http://www.example.com/story/", deleted=True),
        "null value, id as key": decode_news(b"a", None, START + at, ORIGIN),
        "null value, url as key": decode_news(URL.encode(), None, START + at, ORIGIN),
    }


@pytest.mark.parametrize("how", deletions(0))
def test_a_deletion_removes_the_item_for_good(s, how):
    s.news(url=URL).feedback(at=1, count=50).until(1)
    s.send(deletions(HOUR)[how]).news(at=2 * HOUR, updated_at=2 * HOUR, url=URL)
    assert (s.item(), s.board(), s.board(board="hot"), s.topics()) == (None, [], [], [])
    assert s.until(WINDOW).history()[-1] == (HOUR, "deleted", None)
    assert (s.learned(), s.stat("deleted")) == ([], 1)


@pytest.mark.parametrize("how", deletions(0))
def test_a_deletion_may_arrive_first(s, how):
    s.send(deletions(0)[how]).news(at=HOUR, url=URL)
    assert (s.item(), s.history()) == (None, [])


def test_a_deletion_by_id_spares_another_item_at_the_same_url(s):
    s.news("a", url=URL).news("b", url=URL).news("a", at=1, url=URL, deleted=True)
    s.feedback(url=URL, at=2, count=50)
    assert (s.board(), s.item("b")["count"]) == (["b"], 50)
