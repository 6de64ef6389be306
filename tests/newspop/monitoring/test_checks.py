import pytest

from newspop_stream.stores.reports import Check
from tests.statuses import NOW, failing, report, reported, working
from tests.stream.scenario import DAY, HOUR, MINUTE, iso

BLUESKY = working("Bluesky", "source", brings_news=False)


@pytest.mark.parametrize(
    ("checks", "is_healthy"),
    [
        ([failing("a"), working("b")], True),
        ([failing("a"), Check("feed", "untried")], True),
        ([failing("a"), working("Hacker News", "source", brings_news=True)], True),
        ([working("a"), failing("Bluesky", "source", brings_news=False)], True),
        ([working("a"), failing("silent so far", "source")], True),
        ([failing("views", "source", brings_news=False), BLUESKY], True),
        ([failing("a"), working("views", "source", brings_news=False)], False),
        ([failing("a"), working("silent so far", "source")], False),
        ([failing("silent so far", "source"), BLUESKY], False),
        ([failing("desk", "webhook")], True),
        ([failing("a"), failing("Hacker News", "source")], False),
        ([failing("a"), BLUESKY, working("desk", "webhook")], False),
        ([failing("Bluesky", "source", brings_news=False)], False),
    ],
)
def test_a_failure_is_a_warning_and_unhealthy_once_every_source_of_news_fails(checks, is_healthy):
    health = reported(report(*checks)).as_json()
    assert (health["healthy"], health["state"]) == (is_healthy, "working" if is_healthy else "sources failing")
    assert health["warnings"][0].endswith("fails: status 404")


@pytest.mark.parametrize("ago", [2 * MINUTE, 3 * DAY, -DAY])
def test_the_checks_of_a_dead_collector_fail(ago):
    verdict = reported(report(working("a"), ago=ago)).verdict()
    assert verdict.state == "sources failing"
    assert f"collect host:0, last reported at {iso(10 * DAY - ago)}" in verdict.cause


def test_a_restarted_collector_takes_over_its_checks_and_their_last_success():
    dead = report(working("a", ago=HOUR), working("b"), ago=HOUR)
    checks = reported(dead, report(Check("feed", "a"))).as_json()["checks"]
    assert [(check["name"], check["state"]) for check in checks] == [("b", "failing"), ("a", "untried")]
    assert checks[1]["last_success"] == iso(10 * DAY - HOUR)


def test_a_collector_does_not_hide_anothers_failure_under_the_same_name():
    health = reported(report(failing("a", ago=HOUR)), report(working("a"))).as_json()
    assert (health["healthy"], health["warnings"]) == (True, ["feed a fails: status 404"])


def test_of_servers_that_share_a_webhook_the_last_to_try_it_counts():
    earlier = report(failing("desk", "webhook", ago=HOUR), ago=0)
    assert not list(reported(earlier, report(working("desk", "webhook"), ago=5000)).warnings())


def test_a_collector_that_stopped_is_no_fault_but_its_failures_are_shown_for_a_day():
    def after(ago, *checks):
        health = reported(report(*checks, ago=ago, has_stopped=True)).as_json()
        return health["healthy"], health["warnings"]

    assert after(HOUR, working("a")) == (True, [])
    assert after(HOUR, working("a"), failing("b")) == (True, ["feed b fails: status 404"])
    assert after(HOUR, failing("b")) == (False, ["feed b fails: status 404"])
    assert after(2 * DAY, failing("b")) == (True, [])


@pytest.mark.parametrize(("stopped_ago", "is_healthy"), [(MINUTE, True), (2 * HOUR, False)])
def test_a_stopped_feed_counts_only_if_it_worked_after_the_others_began_to_fail(stopped_ago, is_healthy):
    stopped = report(working("old"), ago=stopped_ago, has_stopped=True)
    assert reported(stopped, report(failing("new", ago=HOUR))).verdict().is_healthy == is_healthy


def test_thousands_of_failures_make_a_few_warnings_and_lines():
    status = reported(report(*(failing(f"a{n}") for n in range(3000)), failing("desk", "webhook")))
    warnings = list(status.warnings())
    assert warnings[5:] == ["3,000 of 3,000 feeds fail", "webhook desk fails: status 404"]
    assert len(list(status.lines())) < 50
    assert len(status.as_json()["checks"]) == 3001


@pytest.mark.parametrize(("ago", "warnings"), [(MINUTE, 1), (2 * HOUR, 0)])
def test_writes_without_the_token_are_a_warning_for_an_hour_and_never_unhealthy(ago, warnings):
    server = report(unauthorized=3, unauthorized_at=NOW - ago)
    health = reported(server, server).as_json()
    assert (health["healthy"], health["unauthorized"], len(health["warnings"])) == (True, 6, warnings)
