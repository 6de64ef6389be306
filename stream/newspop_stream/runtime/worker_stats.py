"""Keep the figures of a worker's heartbeat."""

import re
from collections import Counter, deque
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from newspop_stream.engine.engine import Batch
from newspop_stream.engine.outputs import Outcome
from newspop_stream.events import Reading
from newspop_stream.stores.heartbeat import Heartbeat, Matching
from newspop_stream.times import MINUTE, SECOND, wall_time

_BEATS_IN_RATE = 5
_BATCHES_IN_LATENCY = 1000
# On a quiet feed, one backlog would otherwise colour the percentiles for days.
_LATENCY_KEPT_FOR = 5 * MINUTE
_REASONS_KEPT = 5
_MATCHING_PERIOD = 30 * MINUTE
_TARGETS_COUNTED = 2000
_TARGETS_SHOWN = 10
_TARGET_CHARS = 200
_QUERY_VALUE = re.compile(r"(?<==)[^&]+")


@dataclass
class _Period:
    readings: int = 0
    unmatched: int = 0
    targets: Counter[str] = field(default_factory=Counter)


class WorkerStats:
    def __init__(self, settings: Mapping[str, str], now: Callable[[], int] = wall_time) -> None:
        self._settings = dict(settings)
        self._now = now
        self._started: int | None = None
        self._last_event: int | None = None
        self._events = 0
        self._beats = deque[tuple[int, int]](maxlen=_BEATS_IN_RATE)
        self._latencies: deque[tuple[int, int]] = deque(maxlen=_BATCHES_IN_LATENCY)
        self._rejections: deque[str] = deque(maxlen=_REASONS_KEPT)
        self._periods: dict[int, _Period] = {}

    def note(self, batch: Batch, outcome: Outcome) -> None:
        if not (batch.events or outcome.rejections or outcome.unmatched):
            return
        self._last_event = now = self._now()
        self._events += len(batch.events) + len(batch.rejections)
        self._latencies.extend((now, max(now - event.arrival, 0)) for event in batch.events[:1])
        self._rejections.extend(f"{r.origin.topic}: {r.reason}" for r in outcome.rejections[-_REASONS_KEPT:])
        period = self._periods.setdefault(now // _MATCHING_PERIOD, _Period())
        period.readings += sum(isinstance(event, Reading) and event.is_evidence for event in batch.events)
        period.unmatched += len(outcome.unmatched)
        period.targets.update(target[:_TARGET_CHARS] for target in outcome.unmatched)
        if len(period.targets) > _TARGETS_COUNTED:
            period.targets = Counter(dict(period.targets.most_common(_TARGETS_COUNTED // 2)))

    def heartbeat(self) -> Heartbeat:
        now = self._now()
        self._started = self._started or now
        then, events_then = self._beats[0] if self._beats else (now, self._events)
        self._beats.append((now, self._events))
        ordered = sorted(millis for at, millis in self._latencies if now - at <= _LATENCY_KEPT_FOR)
        return Heartbeat(
            at=now,
            started=self._started,
            last_event=self._last_event,
            events_per_second=round((self._events - events_then) * SECOND / max(now - then, 1), 1),
            lag={},
            latency_ms={f"p{rank}": ordered[len(ordered) * rank // 100] for rank in (50, 99) if ordered},
            rejections=list(self._rejections),
            settings=self._settings,
            matching=self._matching(now),
        )

    def _matching(self, now: int) -> Matching:
        current = now // _MATCHING_PERIOD
        self._periods = {number: self._periods[number] for number in (current - 1, current) if number in self._periods}
        periods = self._periods.values()
        targets = Counter[str]()
        for period in periods:
            for target, readings in period.targets.items():
                # Anyone can read health, and a link's query may hold a secret.
                targets[_QUERY_VALUE.sub("...", target)] += readings
        return Matching(
            readings=sum(period.readings for period in periods),
            unmatched=sum(period.unmatched for period in periods),
            commonest=dict(targets.most_common(_TARGETS_SHOWN)),
        )
