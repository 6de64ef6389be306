"""Rule 8: the window, and the tombstones that items leave."""

import pytest

from newspop_stream.errors import NewspopError
from newspop_stream.rules.settings import Rules
from tests.stream.scenario import DAY, GRACE, HORIZON, HOUR, TOMBSTONE_LIFE, WINDOW, Scenario


def test_an_item_leaves_exactly_one_window_after_publication(s):
    s.news(at=HOUR, published_at=0).feedback(at=HORIZON, count=5)
    assert s.until(WINDOW - 1).board() == ["a"]
    assert (s.until(WINDOW).item(), s.board(), s.board(board="hot"), s.topics()) == (None, [], [], [])


def test_an_item_that_arrives_older_than_the_window_is_never_ranked(scenario_with):
    s = scenario_with(missing_is_zero=True)
    s.news("old", published_at=-WINDOW - 1).news("young", published_at=-WINDOW + 1)
    assert (s.board(), s.history("old"), s.stat("expired")) == (["young"], [], 1)


def expired(s):
    s.news(at=-WINDOW)


def too_old(s):
    s.news(published_at=-WINDOW - 1)


def deleted(s):
    s.news(at=-HOUR).news(deleted=True)


each_way_to_go_at_zero = pytest.mark.parametrize("go", [expired, too_old, deleted])


@each_way_to_go_at_zero
@pytest.mark.parametrize(("at", "board"), [(TOMBSTONE_LIFE - 1, []), (TOMBSTONE_LIFE + 1, ["a"])])
def test_a_tombstone_lasts_thirty_days(s, go, at, board):
    go(s)
    assert s.until(0).news(at=at).board() == board


@each_way_to_go_at_zero
@pytest.mark.parametrize(("at", "board"), [(TOMBSTONE_LIFE - 1, []), (TOMBSTONE_LIFE + 1, ["a"])])
def test_a_tombstone_is_renewed_when_its_id_is_seen_again(s, go, at, board):
    go(s)
    assert s.news(at=20 * DAY).until(20 * DAY).news(at=20 * DAY + at).board() == board


def test_feedback_for_an_item_that_has_gone_does_not_wait(s):
    s.news().feedback(at=WINDOW + 1, count=5)
    assert (s.stat("orphaned"), s.stat("waiting"), s.item()) == (1, 0, None)


def test_only_bookkeeping_is_left_in_redis_once_the_tombstones_expire(redis_store, run, client, prefix):
    s = Scenario(redis_store, run, model=None, batch_size=2)
    s.news("a", url="example.com/1", topic=["x", "y"]).news("b", url="example.com/1").news("silent")
    s.news("old", published_at=-2 * WINDOW).news("doomed", url="example.com/2")
    s.news("a", at=1, updated_at=1, url="other.example/3", topic="z")
    s.feedback(url="example.com/1", at=2, count=5).feedback("doomed", at=2, delta=1, platform="clicks")
    s.feedback("nobody", at=3, count=1).feedback(url="example.com/nowhere", at=3, count=1)
    s.news(None, at=4, url="example.com/2", deleted=True).until(HOUR)
    assert {client.ttl(key) for key in client.keys(f"{prefix}:*")} == {-1}

    def keys():
        return {key.removeprefix(f"{prefix}:") for key in client.keys(f"{prefix}:*")}

    s.until(WINDOW)
    assert not {key for key in keys() if key.startswith(("item:", "top", "hot:"))}
    s.until(WINDOW + TOMBSTONE_LIFE)
    assert keys() == {"meta", "offsets", "times", "stats", "examples"}


def test_the_window_must_hold_the_horizon_and_the_grace():
    assert Rules(window=HORIZON + GRACE).durations()["window"] == "54h"
    with pytest.raises(NewspopError, match=r"at least the horizon plus the grace \(54h\)"):
        Rules(window=HORIZON + GRACE - 1)


@pytest.mark.parametrize(("go", "board"), [(too_old, ["a"]), (expired, []), (deleted, [])])
def test_only_an_item_that_was_never_ranked_comes_back_with_a_newer_date(s, go, board):
    go(s)
    s.until(0).news(at=1, published_at=-2 * WINDOW).news(at=HOUR, published_at=0)
    assert s.board() == board


@pytest.mark.parametrize("target", [{"id": "a"}, {"url": "example.com/a"}], ids=["id", "url"])
def test_a_recording_that_is_sent_as_it_is_and_then_redated_counts_once(s, target):
    for at, published in ((0, -80 * HOUR), (HOUR, -20 * HOUR)):
        s.feedback(at=at, observed_at=published + 15 * HOUR, delta=1, **target)
        s.news(at=at + 1, published_at=published, url="example.com/a")
        s.feedback(at=at + 2, observed_at=published + 16 * HOUR, delta=2, **target)
    assert (s.item()["count"], s.stat("expired")) == (3, 1)


def test_readings_beside_a_tombstone_wait_for_one_window_and_the_tombstone_stays(s):
    too_old(s)
    s.feedback(at=1, delta=1).until(WINDOW + 2).news(at=WINDOW + 3)
    assert (s.stat("waiting"), s.stat("orphaned"), s.board()) == (0, 1, [])
