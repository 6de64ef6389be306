"""Rule 1: the observed count."""

import pytest

from tests.stream.scenario import GRACE, HORIZON, HOUR

LATE = HORIZON + GRACE + HOUR


@pytest.mark.parametrize(
    ("totals", "count"),
    [
        pytest.param([(-HOUR, 5), (-1, 7), (2, 9)], 7, id="nearest before"),
        pytest.param([(-2, 7), (1, 9), (HOUR, 11)], 9, id="nearest after"),
        pytest.param([(-1, 7), (1, 9)], 9, id="equally near, larger after"),
        pytest.param([(-1, 9), (1, 7)], 9, id="equally near, larger before"),
        pytest.param([(0, 9), (0, 7)], 9, id="at the same moment"),
        pytest.param([(-GRACE - 2, 5), (GRACE, 9)], 9, id="at the end of the grace"),
        pytest.param([(-GRACE - 2, 5), (GRACE + 1, 9)], 5, id="just past the grace"),
        pytest.param([(-HOUR, 50), (0, 20)], 20, id="totals may fall"),
        pytest.param([(-40 * HOUR, 3), (0, 0)], 3, id="a zero after a positive one"),
        pytest.param([(0, 0), (GRACE, 3)], 3, id="a zero before a positive one"),
        pytest.param([(-HOUR, 0), (0, 0)], 0, id="only zeros"),
        pytest.param([(0, 2.5)], 2.5, id="a fraction"),
        pytest.param([(0, 10**15)], 10**15, id="the largest number"),
    ],
)
def test_totals_by_their_distance_from_the_horizon(s, totals, count):
    s.news()
    for offset, total in totals:
        s.feedback(at=HORIZON + offset, count=total)
    assert s.until(LATE).standing() == ("observed", count)


@pytest.mark.parametrize(
    ("increments", "count"),
    [
        pytest.param([(-1, 1), (0, 2), (1, 4)], 3, id="up to the horizon, with no grace"),
        pytest.param([(-HOUR, 1), (-HOUR, 1)], 2, id="equal records both count"),
        pytest.param([(-2, 2), (-1, -5)], 0, id="floored at zero"),
        pytest.param([(-2, -5), (-1, 7)], 2, id="only the sum is floored"),
        pytest.param([(-3, 0.1), (-2, 0.2), (-1, 0.3)], 0.6, id="fractions"),
    ],
)
def test_increments(s, increments, count):
    s.news()
    for offset, delta in increments:
        s.feedback(at=HORIZON + offset, delta=delta)
    assert s.until(LATE).standing() == ("observed", count)


@pytest.mark.parametrize("total_at", [HOUR, 3 * HOUR])
def test_totals_win_over_increments_on_one_platform(s, total_at):
    s.news().feedback(at=2 * HOUR, delta=100).feedback(at=total_at, count=7)
    assert s.until(HORIZON).standing() == ("observed", 7)


def test_platforms_add_up_by_weight(scenario_with):
    s = scenario_with(weights={"likes": 0.5, "bots": 0}).news()
    s.feedback(at=HOUR, platform="Likes", count=10).feedback(at=HOUR, platform="bots", count=999)
    s.feedback(at=HOUR, platform="clicks", delta=3).feedback(at=HOUR, count=100)
    assert s.until(HORIZON).standing() == ("observed", 108)


def test_each_platform_has_its_own_nearest_reading_and_its_own_floor(s):
    s.news().feedback(at=HOUR, platform="x", count=5).feedback(at=HORIZON, platform="y", count=0)
    s.feedback(at=HOUR, platform="z", delta=-3)
    assert s.until(HORIZON).standing() == ("observed", 5)


def test_the_platform_after_the_hundredth_is_refused_alone(s):
    s.news()
    for number in [*range(101), 0]:
        s.feedback(at=HOUR, platform=f"p{number}", delta=1)
    assert s.item()["count"] == 101
    assert s.rejections() == ["platform: an item has at most 100 platforms"]
    assert s.stat("rejected") == 1
