"""A status in Prometheus's text format."""

from collections.abc import Iterator, Mapping
from typing import TypeVar

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from newspop.monitoring.checks import tally
from newspop.monitoring.facts import COUNTS
from newspop.monitoring.status import Status, Unreachable
from newspop.monitoring.times import in_seconds
from newspop.monitoring.verdict import VERDICTS
from newspop.monitoring.warnings import is_feedback_overdue
from newspop_stream.times import SECOND

Labels = TypeVar("Labels", bound=tuple[str, ...])

_CHECKS_LABELLED = 100


def exposition(status: Status | Unreachable) -> bytes:
    return generate_latest(_StatusCollector(status))


class _StatusCollector(Collector):
    def __init__(self, status: Status | Unreachable) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status
        yield _gauge("redis_up", "1 if Redis answered. If not, the figures are absent.", isinstance(status, Status))
        yield _gauge("healthy", "1 if `newspop status` would exit with 0.", status.verdict().is_healthy)
        if isinstance(status, Status):
            yield from _progress(status)
            yield from _counts(status)
            yield from _workers(status)
            yield from _model(status)
            yield from _feedback(status)
            yield from _checks(status)


def _progress(status: Status) -> Iterator[Metric]:
    current = status.verdict().state
    yield _gauges("state", "1 for the present state.", ["state"], {(state,): state == current for state in VERDICTS})
    yield _gauge("clock_delay_seconds", "How far the clock is behind the present.", in_seconds(status.delay))
    lag = {tuple(partition.rsplit(":", 1)): records for partition, records in status.lag.items()}
    yield _gauges("lag_records", "Records that are yet to be applied.", ["topic", "partition"], lag)
    yield _gauge("unsent_batches", "Batches whose output is yet to be sent to Kafka.", status.unsent_batches)
    yield _gauge("input_gap_timestamp_seconds", "When input was last lost.", in_seconds(status.time("input_gap_at")))
    yield _gauge("misdated_timestamp_seconds", "When a record was misdated.", in_seconds(status.time("misdated_at")))


def _counts(status: Status) -> Iterator[Metric]:
    counts = status.counts
    yield _gauge("waiting_readings", COUNTS["waiting"], counts.pop("waiting"))
    yield from (CounterMetricFamily(f"newspop_{name}", COUNTS[name], count) for name, count in counts.items())
    unauthorized = CounterMetricFamily("newspop_unauthorized", "Writes without the right token.", labels=["process"])
    for process, writes in status.unauthorized.items():
        unauthorized.add_metric([process], writes)
    yield unauthorized
    yield _gauges("items", "Items in the window.", ["state"], {(state,): n for state, n in status.items.items()})


def _workers(status: Status) -> Iterator[Metric]:
    beats = status.workers
    yield _gauge("workers", "Workers that have reported lately.", len(beats))
    yield _gauge("settings_in_dispute", "Options that differ between workers.", len(status.disagreements()))
    yield _gauge("frozen", "1 if a worker has --freeze.", any(b.settings.get("freeze") == "on" for b in beats.values()))
    yield _gauge("worker_warnings", "Workers that warn of a wall clock.", sum(bool(b.warnings) for b in beats.values()))
    rates = {(name,): beat.events_per_second for name, beat in beats.items()}
    yield _gauges("worker_events_per_second", "Messages applied or refused, of late.", ["worker"], rates)
    latency = {
        (name, percentile): ms / SECOND for name, beat in beats.items() for percentile, ms in beat.latency_ms.items()
    }
    yield _gauges("worker_latency_seconds", "From arrival in Kafka to the write.", ["worker", "percentile"], latency)


def _model(status: Status) -> Iterator[Metric]:
    yield _gauge("model_version", "The serving version, or 0 while warming up.", status.number("model:version"))
    yield _gauge("model_lost", "1 from the loss of the model until there is another.", status.model_loss() is not None)
    yield _gauge("model_age_seconds", "Since the serving version was made.", in_seconds(status.model_age))
    yield _gauge("drift_timestamp_seconds", "When a drift was last seen.", in_seconds(status.time("model:drift_at")))
    accuracy = status.accuracy
    yield _gauge("accuracy_items", "The settled items that accuracy is measured on.", accuracy.pop("items", None))
    figures = {tuple(name.split(":")): value for name, value in accuracy.items()}
    yield _gauges("accuracy", "Live accuracy, ours and the baselines'.", ["age", "method", "figure"], figures)


def _feedback(status: Status) -> Iterator[Metric]:
    matching = status.matching
    yield _gauge("feedback_missing", "1 if no item has had feedback, after an hour.", is_feedback_overdue(status))
    yield _gauge("recent_readings", "Readings of the last half hour to an hour.", matching.readings)
    yield _gauge("unmatched_ratio", "The share of the recent readings that found no item.", status.unmatched_share)
    links = {(link,): readings for link, readings in matching.commonest.items()}
    yield _gauges("unmatched_link_readings", "Recent readings that found no item: the commonest.", ["link"], links)


def _checks(status: Status) -> Iterator[Metric]:
    states = {(kind, state): n for kind, checks in status.checks.items() for state, n in tally(checks).items()}
    yield _gauges("checks", "Feeds, sources and webhooks.", ["kind", "state"], states)
    named = [check for checks in status.checks.values() for check in checks[:_CHECKS_LABELLED]]
    successes = {(check.kind, check.name): in_seconds(check.last_success) for check in named}
    yield _gauges("check_success_timestamp_seconds", "When it last succeeded.", ["kind", "name"], successes)
    failures = {(check.kind, check.name, check.failure): 1 for check in named if check.failure is not None}
    yield _gauges("check_failing", "1 for each that fails, with the reason.", ["kind", "name", "reason"], failures)


def _gauge(name: str, meaning: str, value: float | None) -> Metric:
    return GaugeMetricFamily(f"newspop_{name}", meaning, value)


def _gauges(name: str, meaning: str, labels: list[str], values: Mapping[Labels, float | None]) -> Metric:
    family = GaugeMetricFamily(f"newspop_{name}", meaning, labels=labels)
    for label_values, value in values.items():
        if value is not None:
            family.add_metric(label_values, value)
    return family
