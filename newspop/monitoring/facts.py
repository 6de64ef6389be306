"""What a store says of the system at one moment, and the figures that follow from it."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from newspop.monitoring.checks import KINDS, Condition, conditions, latest_refusals
from newspop.monitoring.times import is_recent, to_the_second
from newspop_models.training.schedule import FEWEST_TO_LEARN_FROM
from newspop_stream.stores.heartbeat import DEAD_AFTER, Heartbeat, Matching
from newspop_stream.stores.reports import Kind, Report
from newspop_stream.times import parse_duration, to_millis

COUNTS = {
    "news": "News messages applied.",
    "feedback": "Feedback messages applied.",
    "posts": "Posts read.",
    "rejected": "Messages refused.",
    "expired": "Items that arrived too old.",
    "deleted": "Items deleted.",
    "waiting": "Readings that wait for their item now.",
    "orphaned": "Readings that never met an item.",
    "examples": "Items that ended their grace with a whole count.",
    "partial": "Items that ended their grace with a partial count.",
    "unobserved": "Items that ended their grace with no count.",
    "unmatched": "Readings that found no item when they arrived.",
    "zeros": "Increments of 0, which only say that their source is alive.",
    "misdated": "Kafka records whose time cannot be right.",
    "offsets_lost": "Offsets that Kafka deleted before they were read.",
    "partitions_recreated": "Partitions that were found to have begun afresh.",
}

_STATES = ("predicted", "forecast", "observed", "unobserved")
_LINKS_SHOWN = 10


@dataclass(frozen=True)
class Facts:
    now: int
    meta: Mapping[str, str]
    stats: Mapping[str, str]
    heartbeats: Mapping[str, Heartbeat]
    unsent_batches: int
    reports: Mapping[str, Report] = field(default_factory=dict)
    is_model_missing: bool = False
    """The stats name a version that the store does not hold."""

    @property
    def workers(self) -> dict[str, Heartbeat]:
        return {name: beat for name, beat in self.heartbeats.items() if is_recent(beat.at, self.now, DEAD_AFTER)}

    @property
    def clock(self) -> int | None:
        return int(self.meta["clock"]) if "clock" in self.meta else None

    @property
    def delay(self) -> int | None:
        return None if self.clock is None else max(self.now - self.clock, 0)

    @property
    def listened_for(self) -> int:
        """By the stored clock, so that a backlog which is yet to be read does not count."""
        clock = self.clock or 0
        return max(clock - int(self.meta.get("since", clock)), 0)

    @cached_property
    def checks(self) -> dict[Kind, list[Condition]]:
        found = conditions(self.reports, self.now)
        return {kind: [check for check in found if check.kind == kind] for kind in KINDS}

    @property
    def refusals(self) -> list[str]:
        return latest_refusals(self.reports, self.now)

    @property
    def unauthorized(self) -> dict[str, int]:
        """The writes refused for lack of the right token, by server process."""
        return {process: report.unauthorized for process, report in self.reports.items() if report.unauthorized}

    @property
    def matching(self) -> Matching:
        parts = [beat.matching for beat in self.workers.values()]
        links = sum((Counter(part.commonest) for part in parts), Counter[str]())
        return Matching(
            readings=sum(part.readings for part in parts),
            unmatched=sum(part.unmatched for part in parts),
            commonest=dict(links.most_common(_LINKS_SHOWN)),
        )

    @property
    def unmatched_share(self) -> float | None:
        matching = self.matching
        return min(matching.unmatched / matching.readings, 1) if matching.readings else None

    @property
    def lag(self) -> dict[str, int]:
        """By partition. Just after a crash or a rebalance two workers may name one, and the later is right."""
        beats = sorted(self.workers.values(), key=lambda beat: beat.at)
        return dict(sorted({partition: lag for beat in beats for partition, lag in beat.lag.items()}.items()))

    @property
    def counts(self) -> dict[str, int]:
        return {name: self.number(name) for name in COUNTS}

    @property
    def items(self) -> dict[str, int]:
        return {state: self.number(f"items:{state}") for state in _STATES}

    @property
    def accuracy(self) -> dict[str, float | None]:
        return {name: float(value) if value else None for name, value in self.section("accuracy:").items()}

    @property
    def model_age(self) -> int | None:
        made = self.time("model:made_at")
        return None if made is None else max(self.now - made, 0)

    def number(self, name: str) -> int:
        return int(self.stats.get(name, 0))

    def time(self, name: str) -> int | None:
        return to_millis(datetime.fromisoformat(self.stats[name])) if name in self.stats else None

    def section(self, start: str) -> dict[str, Any]:
        return {name.removeprefix(start): value for name, value in sorted(self.stats.items()) if name.startswith(start)}

    def missing_feedback(self) -> str | None:
        """Why no item has ever had a count, if none has."""
        feedback = self.number("feedback")
        evidence = feedback - self.number("zeros")
        if not feedback:
            return "no feedback has come"
        if evidence <= 0:
            return "no feedback has come but increments of 0"
        if self.number("unmatched") < evidence:
            return None
        # A reading that came before its item is unmatched, but reaches it later.
        has_counts = any(map(self.number, ("items:forecast", "items:observed", "examples", "partial")))
        if has_counts and self.number("waiting") + self.number("orphaned") < feedback:
            return None
        return "no feedback has reached an item"

    def model_loss(self) -> str | None:
        if self.is_model_missing:
            return f"the model has been lost: version {self.number('model:version')} is no longer stored"
        if "lost_at" in self.meta and "model:version" not in self.stats:
            return f"the stored data was lost at {self.meta['lost_at']}, and with it any model that had been learned"
        return None

    def warm_up(self) -> str | None:
        if "model:version" in self.stats or "since" not in self.meta:
            return None
        if missing := self.missing_feedback():
            return f"{missing}, so there is nothing to learn from yet"
        wait = parse_duration(self.meta["horizon"]) + parse_duration(self.meta["grace"])
        earliest = max(min(int(self.meta["since"]), self.now) + wait, self.now)
        return (
            f"warming up until {to_the_second(earliest)} at the earliest: learning needs {FEWEST_TO_LEARN_FROM} "
            f"settled items, and has {self.number('examples')}"
        )

    def disagreements(self) -> dict[str, list[str]]:
        """The options that differ between workers, with their values."""
        values = defaultdict(set)
        for beat in self.workers.values():
            for option, value in beat.settings.items():
                values[option].add(value)
        return {option: sorted(found) for option, found in values.items() if len(found) > 1}

    @property
    def scores_posts(self) -> bool:
        return any(beat.settings.get("posts-model", "none") != "none" for beat in self.workers.values())
