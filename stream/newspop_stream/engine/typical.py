"""Keep the store's `typical` counters up to date: sums over the items in the window.

An item adds to them, and takes its part back when it leaves.
"""

from newspop_stream.engine.working_set import WorkingSet
from newspop_stream.rules import cold_start
from newspop_stream.rules.identity import title_counter
from newspop_stream.rules.item import Item
from newspop_stream.rules.settings import Rules


class TypicalCounters:
    def __init__(
        self, working_set: WorkingSet, early_counts: dict[str, int] | None, titles: dict[str, int] | None
    ) -> None:
        self.early_counts = early_counts
        """The cold start's counters, by source and topic. None when a model gives the predictions."""
        self.titles = titles
        """How many items have each title. None unless a model asks."""
        self._working_set = working_set

    def count_title(self, key: str, item: Item) -> None:
        if self.titles is not None:
            name = title_counter(item.title)
            self.titles[name] = self.titles.get(name, 0) + 1
            item.same_title = (name, self.titles[name])
            self._working_set.typical.append((key, name, 1))

    def update_early_count(self, key: str, item: Item, at: int, rules: Rules) -> None:
        early = cold_start.early_share(item, at, rules)
        if early != item.early:
            old_shares = cold_start.shares(item)
            item.early = early
            self.replace_shares(key, old_shares, cold_start.shares(item))

    def remove(self, key: str, item: Item) -> None:
        self.replace_shares(key, cold_start.shares(item), [])
        if item.same_title:
            name, _ = item.same_title
            self._working_set.typical.append((key, name, -1))

    def replace_shares(self, key: str, old: list[tuple[str, int]], new: list[tuple[str, int]]) -> None:
        for name, amount in old:
            self._add(key, name, -amount)
        for name, amount in new:
            self._add(key, name, amount)

    def _add(self, key: str, name: str, amount: int) -> None:
        self._working_set.typical.append((key, name, amount))
        if self.early_counts is not None:
            self.early_counts[name] = self.early_counts.get(name, 0) + amount
