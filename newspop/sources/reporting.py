"""Report each feed's and source's successes and failures, for `status`.

The monitor is a context variable, so that a source needs nothing but `run(sink, once)`.
"""

from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass

from newspop.monitoring.reporting import Monitor
from newspop_stream.stores.reports import Kind

_monitor: ContextVar[Monitor] = ContextVar("monitor")
_current: ContextVar["Reporter"] = ContextVar("reporter")


@dataclass
class Reporter:
    """Reports on one feed or source."""

    monitor: Monitor
    kind: Kind
    name: str

    def succeeded(self) -> None:
        self.monitor.succeeded(self.kind, self.name)

    def failed(self, reason: str) -> None:
        self.monitor.failed(self.kind, self.name, reason)

    def note_news(self, has_news: bool) -> None:
        """A source that has once brought news stays a source of news."""
        check = self.monitor.watch(self.kind, self.name)
        check.brings_news = check.brings_news or has_news

    def forget(self) -> None:
        self.monitor.forget(self.kind, self.name)

    def adopt_task(self) -> None:
        """Make `note_failure` in the current task report to this reporter."""
        _current.set(self)


def report_to(monitor: Monitor) -> None:
    """Set the monitor of the current task, and of the tasks that it starts."""
    _monitor.set(monitor)


def watch(kind: Kind, name: str) -> Reporter:
    monitor = _monitor.get(None) or Monitor()
    monitor.watch(kind, name)
    return Reporter(monitor, kind, name)


def watch_source(name: str, brings_news: bool | None = None) -> Reporter:
    """Start to report on the source that the current task runs. None leaves `brings_news` to be found out."""
    reporter = watch("source", name)
    if brings_news is not None:
        reporter.note_news(brings_news)
    reporter.adopt_task()
    return reporter


def note_failure(reason: str) -> None:
    reporter = _current.get(None)
    if reporter:
        reporter.failed(reason)


def rename_feeds(names: Mapping[str, str]) -> None:
    monitor = _monitor.get(None)
    if monitor:
        monitor.rename("feed", names)
