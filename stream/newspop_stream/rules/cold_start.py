"""Rule 9: with no model, an item scores the typical early count of its source, else of its topic.

"Typical" is the geometric mean over the items in the window. It is kept as counters that only add, so
workers never conflict over it, and an item takes its share back when it leaves.
"""

from collections.abc import Mapping
from math import expm1, log1p

from newspop_stream.events import News
from newspop_stream.rules.item import Item
from newspop_stream.rules.settings import Rules

# Shares are integers, so that sums are exact and the same in every store.
_SHARE_PER_LOG_UNIT = 1_000_000
_EARLY_PART_OF_HORIZON = 1 / 8
# Redis breaks ties by id, so recency has to be part of the score. This adds less than 0.002.
_RECENCY_PER_MILLISECOND = 1e-15


def groups(item: Item | News) -> list[str]:
    topics = [f"topic:{topic}" for topic in item.topics]
    return [f"source:{item.source.casefold()}", *topics] if item.source else topics


def counter_names(item: Item | News) -> list[str]:
    return [f"{part}:{group}" for group in groups(item) for part in ("items", "sum")]


def early_share(item: Item, now: int, rules: Rules) -> int | None:
    """The scaled logarithm of the item's count while it is young, or of its first if none came in that time."""
    is_young = now - item.published <= rules.horizon * _EARLY_PART_OF_HORIZON
    if item.count is not None and (is_young or item.early is None):
        return round(log1p(item.count) * _SHARE_PER_LOG_UNIT)
    return item.early


def shares(item: Item) -> list[tuple[str, int]]:
    """What the item adds to each counter."""
    if item.early is None:
        return []
    return list(zip(counter_names(item), [1, item.early] * len(groups(item)), strict=True))


def predict(news: News, published: int, counters: Mapping[str, int]) -> float:
    typical = 0.0
    for group in groups(news):
        items = counters.get(f"items:{group}", 0)
        if items > 0:
            mean_log = counters.get(f"sum:{group}", 0) / items / _SHARE_PER_LOG_UNIT
            typical = max(typical, expm1(mean_log))
            if group.startswith("source:"):
                break
    return typical + published * _RECENCY_PER_MILLISECOND
