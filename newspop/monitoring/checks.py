"""How each feed, source and webhook fares, from the reports of all processes."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, get_args

from newspop.monitoring.times import is_recent, to_the_second
from newspop_stream.stores.reports import FORGOTTEN_AFTER, STALE_AFTER, Check, Kind, Report

KINDS: tuple[Kind, ...] = get_args(Kind)
CHECK_STATES = ("failing", "untried", "working", "stopped")

_REFUSALS_SHOWN = 10


@dataclass(frozen=True)
class Condition:
    kind: Kind
    name: str
    last_success: int | None
    failure: str | None
    failing_since: int | None
    stopped_at: int | None
    is_tried: bool
    """By the process that has it now. The last success may be an earlier one's."""
    brings_news: bool | None
    count: int = 1

    @property
    def state(self) -> str:
        if self.failure is not None:
            return "failing"
        if self.stopped_at is not None:
            return "stopped"
        return "working" if self.is_tried else "untried"

    @property
    def title(self) -> str:
        return self.name if self.name.startswith(f"{self.kind} ") else f"{self.kind} {self.name}"

    @property
    def counts_as_news(self) -> bool:
        """A source that fails before its first message may be the one that should bring the news."""
        return self.state == "failing" if self.brings_news is None else self.brings_news

    def as_json(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "name": self.name,
            "state": self.state,
            "last_success": to_the_second(self.last_success),
            "failure": self.failure,
            "failing_since": to_the_second(self.failing_since),
            "count": self.count,
        }


class _Mention(NamedTuple):
    process: str
    report: Report
    check: Check


def conditions(reports: Mapping[str, Report], now: int) -> list[Condition]:
    """The failing first. A restart or a second process may report the same name."""
    by_name = defaultdict(list)
    for process, report in sorted(_remembered(reports, now).items()):
        for check in report.checks:
            by_name[check.kind, check.name].append(_Mention(process, report, check))
    found: list[Condition] = []
    for mentions in by_name.values():
        running = [mention for mention in mentions if _is_running(mention.report, now)]
        ended = [mention for mention in mentions if not _is_running(mention.report, now)]
        earlier_success = max((mention.check.last_success or 0 for mention in ended), default=0)
        current = _in_charge(running) or [max(ended, key=lambda mention: mention.report.at)]
        found.extend(_condition(mention, earlier_success, now) for mention in current)
    return sorted(found, key=lambda condition: CHECK_STATES.index(condition.state))


def all_fail(checks: Sequence[Condition]) -> bool:
    """What stopped before the running ones began to fail may have been retired, so it does not speak for them."""
    failing = [check for check in checks if check.state == "failing"]
    began = max((check.failing_since or 0 for check in failing if check.stopped_at is None), default=0)
    others = [check for check in checks if check.state != "failing"]
    return bool(failing) and all(check.stopped_at is not None and check.stopped_at < began for check in others)


def tally(checks: Sequence[Condition]) -> dict[str, int]:
    return {state: sum(check.count for check in checks if check.state == state) for state in CHECK_STATES}


def latest_refusals(reports: Mapping[str, Report], now: int) -> list[str]:
    in_order = sorted(_remembered(reports, now).values(), key=lambda report: report.at)
    reasons = [reason for report in in_order for reason in report.refusals]
    return list(dict.fromkeys(reasons[-_REFUSALS_SHOWN:]))


def _remembered(reports: Mapping[str, Report], now: int) -> dict[str, Report]:
    """A process that died is not forgotten here, or the status would turn green with nothing mended."""
    return {
        process: report
        for process, report in reports.items()
        if not report.has_stopped or is_recent(report.at, now, FORGOTTEN_AFTER)
    }


def _is_running(report: Report, now: int) -> bool:
    return not report.has_stopped and is_recent(report.at, now, STALE_AFTER)


def _in_charge(running: list[_Mention]) -> list[_Mention]:
    """Each collector reads its own feeds, but servers take turns at a webhook: the last to try it knows best."""
    if not running or running[0].check.kind != "webhook":
        return running
    return [max(running, key=lambda mention: mention.check.failing_since or mention.check.last_success or 0)]


def _condition(mention: _Mention, earlier_success: int, now: int) -> Condition:
    process, report, check = mention
    condition = Condition(
        kind=check.kind,
        name=check.name,
        last_success=check.last_success or earlier_success or None,
        failure=check.failure,
        failing_since=check.failing_since,
        stopped_at=report.at if report.has_stopped else None,
        is_tried=check.last_success is not None,
        brings_news=check.brings_news,
        count=check.count,
    )
    if report.has_stopped or _is_running(report, now):
        return condition
    silence = f"its process, {process}, last reported at {to_the_second(report.at)}"
    return replace(condition, failure=silence, failing_since=check.failing_since or report.at)
