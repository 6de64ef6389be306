"""Rule 1: the observed count."""

import pytest

from newspop_stream.rules.counting.counts import MAX_SPELLINGS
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


PAGE = "https://example.com/page"


def test_totals_for_different_spellings_add_up_and_each_has_its_own_latest(s):
    s.news(url=PAGE)
    for at, end, total in [(1, "", 700), (1, "/", 20), (2, "", 1000), (2, "/", 18), (3, "?fbclid=abc", 1)]:
        s.feedback(url=PAGE + end, at=at * HOUR, count=total)
    assert s.item()["count"] == 1019


@pytest.mark.parametrize(("by_id", "count"), [(900, 900), (100, 500)])
def test_a_total_by_id_is_not_added_to_those_by_link(s, by_id, count):
    s.news(url=PAGE).feedback(url=PAGE, at=1, count=300).feedback(url=f"{PAGE}/", at=1, count=200)
    assert s.feedback(at=2, count=by_id).item()["count"] == count


@pytest.mark.parametrize("item_at", [0, 2 * HOUR], ids=["the item first", "the totals first"])
@pytest.mark.parametrize(("extra", "partial"), [(0, False), (700, True)])
def test_past_the_limit_the_largest_spellings_count_and_the_item_is_partial(s, item_at, extra, partial):
    s.news(at=item_at, published_at=0, url=PAGE)
    for export in range(2):
        for number in range(MAX_SPELLINGS - 1 + extra):
            s.feedback(url=f"{PAGE}?fbclid={number}", at=HOUR + export, count=1 + export)
    item = s.feedback(url=PAGE, at=HOUR + 2, count=5000).until(HORIZON).item()
    assert (item["count"], item["partial"]) == (5000 + 2 * (MAX_SPELLINGS - 1), partial)


@pytest.mark.parametrize("target", [{"id": "a"}, {"url": PAGE}], ids=["id", "url"])
@pytest.mark.parametrize(
    ("totals", "count", "is_learned"),
    [
        pytest.param([900, 5000, 1, 12], 5000, False, id="it starts again"),
        pytest.param([5000, 3, 4000], 5000, False, id="and nearly catches up"),
        pytest.param([5000, 3, 7000], 7000, False, id="and passes its peak"),
        pytest.param([5000, 0, 12], 5000, False, id="from zero"),
        pytest.param([5000, 0, 5100], 5100, True, id="one broken reading"),
        pytest.param([5000, 2600], 2600, True, id="a fall of less than half"),
        pytest.param([9, 1], 1, True, id="a fall of a few"),
    ],
)
def test_a_total_that_collapses_keeps_its_peak_and_is_not_learned_from(s, target, totals, count, is_learned):
    s.news(url=PAGE)
    for hour, total in enumerate(totals, 49 - len(totals)):
        s.feedback(at=hour * HOUR, count=total, **target)
    assert s.until(LATE).standing() == ("observed", count)
    assert (s.item()["partial"], bool(s.learned())) == (not is_learned, is_learned)


def test_a_collapse_is_still_seen_in_waiting_totals_that_were_thinned(s):
    for number in range(3000):
        s.feedback(at=number, count=5000 if number == 10 else 3)
    assert s.news(at=HOUR, published_at=0).until(HORIZON).item()["count"] == 5000
