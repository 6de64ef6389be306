"""What an operator should look into, whether or not the system is healthy."""

from collections.abc import Iterator

from newspop.monitoring.checks import tally
from newspop.monitoring.facts import Facts
from newspop.monitoring.times import is_recent, to_the_second
from newspop_stream.times import DAY, HOUR

_FAILURES_NAMED = 5
_FEEDBACK_DUE_AFTER = HOUR
_NEWS_FOR = DAY
_UNAUTHORIZED_FOR = HOUR
# Many misses are normal: people share links to a site that none of its feeds has.
_NEARLY_ALL = 0.98
_FEWEST_READINGS = 100


def find_warnings(facts: Facts) -> Iterator[str]:
    yield from _failures(facts)
    yield from _feedback(facts)
    if loss := facts.model_loss():
        yield loss
    yield from _workers(facts)
    yield from _input(facts)
    if any(is_recent(report.unauthorized_at, facts.now, _UNAUTHORIZED_FOR) for report in facts.reports.values()):
        yield "writes without the right token were refused in the last hour: check that your producers send it"


def is_feedback_overdue(facts: Facts) -> bool:
    return facts.missing_feedback() is not None and facts.listened_for >= _FEEDBACK_DUE_AFTER


def _failures(facts: Facts) -> Iterator[str]:
    for kind, checks in facts.checks.items():
        failing = [check for check in checks if check.state == "failing"]
        for check in failing[:_FAILURES_NAMED]:
            yield f"{check.title} fails: {check.failure}"
        if len(failing) > _FAILURES_NAMED:
            states = tally(checks)
            yield f"{states['failing']:,} of {sum(states.values()):,} {kind}s fail"


def _feedback(facts: Facts) -> Iterator[str]:
    if is_feedback_overdue(facts):
        yield f"{facts.missing_feedback()} since listening began, at {to_the_second(int(facts.meta['since']))}"
    matching = facts.matching
    if matching.readings >= _FEWEST_READINGS and matching.unmatched >= _NEARLY_ALL * matching.readings:
        example = next((f", such as those for {link}" for link in matching.commonest), "")
        yield f"{matching.unmatched:,} of the latest {matching.readings:,} readings match no item{example}"


def _workers(facts: Facts) -> Iterator[str]:
    for option, values in facts.disagreements().items():
        yield f"the workers disagree on --{option}: {' against '.join(values)}"
    yield from dict.fromkeys(warning for beat in facts.workers.values() for warning in beat.warnings)


def _input(facts: Facts) -> Iterator[str]:
    expired = facts.number("expired")
    rejected = facts.number("rejected")
    if (expired or rejected) and not any(facts.items.values()) and not facts.number("posts"):
        yield f"no item is ranked: {expired:,} arrived too old, and {rejected:,} messages were refused"
    gap = facts.time("input_gap_at")
    if is_recent(gap, facts.now, _NEWS_FOR):
        yield f"input was lost to retention or a recreated topic, as of {to_the_second(gap)}: see the workers' logs"
    misdated = facts.time("misdated_at")
    if is_recent(misdated, facts.now, _NEWS_FOR):
        yield (
            f"Kafka records have had wrong times, {facts.number('misdated'):,} in all, the latest on "
            f"{facts.stats.get('misdated_topic')} at {to_the_second(misdated)}: "
            "check that its producer's clock is right, and that it gives milliseconds"
        )
