"""What a worker says of itself, in `newspop:workers`."""

from collections.abc import Iterable

from msgspec import Struct

from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.rules.settings import Rules
from newspop_stream.times import HOUR, SECOND

EVERY = 2 * SECOND
DEAD_AFTER = 15 * SECOND
FORGOTTEN_AFTER = HOUR


class Matching(Struct, frozen=True):
    """How much of the feedback of the last half hour to an hour found its item. Increments of 0 are left out."""

    readings: int = 0
    unmatched: int = 0
    """Those that found no item when they arrived."""
    commonest: dict[str, int] = {}
    """Their commonest link keys and ids."""


class Heartbeat(Struct):
    """Times are epoch milliseconds."""

    at: int
    started: int
    last_event: int | None
    """When it last applied one."""
    events_per_second: float
    lag: dict[str, int]
    """The records that are yet to be applied, for each of its partitions."""
    latency_ms: dict[str, int]
    """Percentiles, over the latest batches, of the time from the oldest event's arrival to the write."""
    rejections: list[str]
    """The latest reasons."""
    settings: dict[str, str] = {}
    """By option: those that all workers should share, as users write them."""
    matching: Matching = Matching()
    pause: str | None = None
    """Why it applies nothing, if it is waiting for a clock."""
    warnings: list[str] = []


def counting_settings(rules: Rules, mapping: FieldMapping) -> dict[str, str]:
    """Workers that differ in one of these would give an item different counts."""
    links = rules.links
    return {
        "weight": _listed(f"{name}={weight:.15g}" for name, weight in rules.weights.items() if weight != 1),
        "missing-feedback": "zero" if rules.missing_is_zero else "unknown",
        "ignore-param": _listed(links.ignored),
        "keep-param": _listed(links.kept),
        "same-site": _listed(f"{host}={main}" for host, main in links.same_sites.items() if host != main),
        "field": _listed(f"{name}={','.join(paths)}" for name, paths in mapping.paths.items()),
        "set": _listed(f"{name}={value}" for name, value in mapping.constants.items()),
        "timezone": str(mapping.zone),
        "date-order": mapping.style.get("date-order", "none"),
        "decimal-mark": mapping.style.get("decimal-mark", "none"),
    }


def scoring_settings(rules: Rules, frozen: bool, posts_model: str | None) -> dict[str, str]:
    """Workers may differ in these during a rollout."""
    return {
        "no-forecast": "off" if rules.forecast else "on",
        "freeze": "on" if frozen else "off",
        "posts-model": posts_model or "none",
    }


def _listed(values: Iterable[str]) -> str:
    return " ".join(sorted(values)) or "none"
