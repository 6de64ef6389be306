"""Rule 2: silence, and counts that are partial."""

import pytest

from newspop_stream.engine.engine import Batch
from tests.stream.scenario import DAY, GRACE, HORIZON, HOUR, MINUTE, START, feedback

CLOSED = HORIZON + GRACE
OPAQUE = "https://news.google.com/rss/articles/CBMiOpaque"


def pulse(s, hours, **reading):
    """Another item's hourly feedback, which shows that the platform is live."""
    for hour in hours:
        s.feedback("other", at=hour * HOUR, **reading)


def verdict(s, id="a"):
    item = s.item(id)
    return item["state"], item["score"], item["partial"]


def test_no_total_means_unknown(s):
    pulse(s.news(), range(54), count=1)
    assert s.until(CLOSED).standing() == ("unobserved", None)
    assert s.history()[-1] == (HORIZON, "unobserved", None)
    assert (s.board(), s.board(board="hot"), s.topics(), s.learned()) == ([], [], [], [])


def test_no_total_can_be_made_to_mean_zero(scenario_with):
    s = scenario_with(missing_is_zero=True).news().until(CLOSED)
    assert s.history()[-1] == (HORIZON, "observed", 0)
    assert (s.board(), s.learned()) == (["a"], [("a", 0)])


def test_no_increment_means_zero_on_a_live_platform(s):
    pulse(s.news(), range(54), delta=1)
    assert verdict(s.until(CLOSED)) == ("observed", 0, False)
    assert s.learned() == [("a", 0)]


@pytest.mark.parametrize(
    "hours",
    [range(20), range(20, 54), [*range(10), *range(30, 54)]],
    ids=["it stopped", "it began late", "it paused"],
)
def test_no_increment_means_unknown_if_the_platform_was_not_live_throughout(s, hours):
    pulse(s.news(), hours, delta=1)
    assert s.until(CLOSED).standing() == ("unobserved", None)


def test_increments_that_an_outage_cut_short_are_ranked_but_not_learned_from(s):
    s.news().feedback(at=HOUR, delta=5)
    pulse(s, [*range(10), *range(30, 54)], delta=1)
    assert verdict(s.until(CLOSED)) == ("observed", 5, True)
    assert (s.board(), s.learned(), s.stat("partial")) == (["a"], [], 1)


def test_a_total_that_an_outage_cut_short_is_partial(s):
    s.news()
    for hour in range(1, 11):
        s.feedback(at=hour * HOUR, count=hour)
    assert verdict(s.until(CLOSED)) == ("observed", 10, True)
    assert s.learned() == []


def test_a_total_read_after_the_outage_is_whole(s):
    s.news()
    for hour in [*range(1, 11), *range(40, 54)]:
        s.feedback(at=hour * HOUR, count=hour)
    assert verdict(s.until(CLOSED)) == ("observed", 48, False)


def test_a_total_that_stopped_on_a_live_platform_is_whole(s):
    pulse(s.news().feedback(at=HOUR, count=4), range(54), count=1)
    assert verdict(s.until(CLOSED)) == ("observed", 4, False)


def test_quiet_nights_are_not_outages(s):
    s.news(at=4 * DAY).feedback(at=4 * DAY + 9 * HOUR, delta=5)
    pulse(s, [hour for hour in range(6 * 24) if hour % 24 >= 8], delta=1)
    assert verdict(s.until(4 * DAY + CLOSED)) == ("observed", 5, False)


def test_a_backlog_that_fills_the_outage_makes_the_count_whole(s):
    s.news().feedback(at=HOUR, delta=5)
    pulse(s, range(10), delta=1)
    assert verdict(s.until(HORIZON)) == ("observed", 5, True)
    for hour in range(10, 54):
        s.feedback("other", at=53 * HOUR, observed_at=hour * HOUR, delta=1)
    assert verdict(s.until(CLOSED)) == ("observed", 5, False)
    assert s.learned() == [("a", 5)]


@pytest.mark.parametrize(("reading", "partial"), [({"delta": 5}, True), ({"count": 5}, False)])
def test_only_increments_suffer_from_beginning_before_we_listened(s, reading, partial):
    s.news(published_at=-10 * MINUTE).feedback(at=HOUR, **reading)
    pulse(s, range(54), **reading)
    assert verdict(s.until(CLOSED)) == ("observed", 5, partial)


def test_a_reading_dated_at_the_epoch_does_not_make_later_counts_partial(scenario_with):
    s = scenario_with(batch_size=1).feedback("junk", at=0, observed_at="1970-01-01T00:00:00Z", delta=1)
    s.news(at=HOUR).feedback(at=2 * HOUR, delta=5)
    pulse(s, range(55), delta=1)
    assert verdict(s.until(HOUR + CLOSED)) == ("observed", 5, False)


@pytest.mark.parametrize(
    ("link", "standing"),
    [
        pytest.param({"url": "https://m.paper.example/quiet"}, ("observed", 0), id="on a site that is shared"),
        pytest.param({"url": "https://watched.example/quiet"}, ("observed", 0), id="on a site that is only watched"),
        pytest.param({"url": "https://other.example/quiet"}, ("unobserved", None), id="on another site"),
        pytest.param({"url": OPAQUE}, ("unobserved", None), id="behind an opaque link"),
        pytest.param({"url": OPAQUE, "aliases": ["paper.example/quiet"]}, ("observed", 0), id="with an alias"),
        pytest.param({}, ("unobserved", None), id="with no link"),
    ],
)
def test_silence_means_zero_only_where_feedback_could_have_reached_the_item(s, link, standing):
    s.news(**link).feedback(url="watched.example", at=1, delta=0).feedback(url=OPAQUE + "x", at=1, delta=1)
    pulse(s, range(54), url="paper.example/popular", delta=1)
    pulse(s, range(54), delta=0)
    assert s.until(CLOSED).standing() == standing


@pytest.mark.parametrize(
    ("hour", "shares", "expected"),
    [(0, 0, ("observed", 0, False)), (20, 0, ("unobserved", None, False)), (20, 1, ("observed", 1, True))],
)
def test_a_site_must_have_been_followed_from_publication(s, hour, shares, expected):
    s.news(url="paper.example/a").feedback(url="paper.example", at=hour * HOUR, delta=0)
    pulse(s, [30] * shares, url="paper.example/a", delta=1)
    pulse(s, range(54), url="other.example/popular", delta=1)
    assert verdict(s.until(CLOSED)) == expected


@pytest.mark.parametrize("platform", ["default", "newsletter"])
def test_a_few_increments_by_id_do_not_vouch_for_items_that_the_links_cannot_reach(s, platform):
    pulse(s.news(url=OPAQUE), range(54), url="other.example/popular", delta=100)
    pulse(s, range(0, 54, 2), delta=1, platform=platform)
    assert s.until(CLOSED).standing() == ("unobserved", None)


def test_a_site_that_has_not_been_heard_of_for_a_week_is_no_longer_taken_to_be_followed(s):
    s.feedback(url="paper.example/once", at=0, delta=1).news(at=7 * DAY, url="paper.example/quiet")
    pulse(s, range(10 * 24), url="other.example/popular", delta=1)
    assert s.until(10 * DAY - 1).standing() == ("unobserved", None)


@pytest.mark.parametrize("main", ["delta", "count"])
@pytest.mark.parametrize(("clicks", "partial"), [(1, False), (300, True)], ids=["minor", "real"])
def test_only_a_platform_with_a_real_share_has_outages(s, main, clicks, partial):
    s.news()
    for hour in range(54):
        s.feedback(at=hour * HOUR, **{main: 100 if main == "delta" else 100 * hour})
    pulse(s, range(4), delta=clicks, platform="newsletter")
    assert s.until(CLOSED).item()["partial"] == partial


@pytest.mark.parametrize(("site", "partial"), [("paper.example", False), ("other.example", True)])
def test_a_platform_is_minor_only_beside_those_that_reach_the_same_item(s, site, partial):
    s.news(url="paper.example/a").feedback(url="paper.example/a", at=HOUR, delta=1, platform="small")
    pulse(s, range(10), url="paper.example/b", delta=1, platform="small")
    pulse(s, range(54), url=f"{site}/c", delta=1000, platform="large")
    assert s.until(CLOSED).item()["partial"] == partial


def test_an_outage_of_a_platform_that_does_not_reach_the_item_leaves_it_whole(s):
    pulse(s.news(url="paper.example/a"), range(54), url="paper.example/a", delta=1)
    pulse(s, range(10), url="other.example/b", delta=1000, platform="elsewhere")
    assert verdict(s.until(CLOSED)) == ("observed", 49, False)


def test_feedback_that_kafka_has_lost_spoils_the_increments_of_the_items_that_were_live(s):
    s.news("shared").news("silent").news("polled").feedback("shared", at=1, delta=1)
    pulse(s.feedback("polled", at=1, count=1), range(10), delta=1)
    s.until(10 * HOUR)
    s.run(s.engine.apply(Batch([feedback("other", at=10 * HOUR, delta=1)], losses={"recording": START + 11 * HOUR})))
    pulse(s.news("later", at=12 * HOUR), range(11, 66), delta=1)
    assert s.until(12 * HOUR + CLOSED).learned() == [("polled", 1), ("later", 0)]
