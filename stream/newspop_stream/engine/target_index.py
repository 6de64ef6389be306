"""Change the records of targets, which are the ids and link keys that readings name.

Such a record has the readings that wait for an item, the items at a link, and any tombstone: see `rules.targets`.
"""

from collections.abc import Iterable

from newspop_stream.engine.timer_queue import TimerQueue
from newspop_stream.engine.working_set import WorkingSet
from newspop_stream.errors import BadEvent
from newspop_stream.events import News, Reading
from newspop_stream.rules import targets
from newspop_stream.rules.counting.counts import share_of
from newspop_stream.rules.counting.traffic import Traffic
from newspop_stream.rules.feedback import take_reading
from newspop_stream.rules.item import Item, add_link, link_keys
from newspop_stream.rules.settings import Rules
from newspop_stream.rules.targets import MAX_ITEMS_PER_LINK, TargetRecord, WaitingReading
from newspop_stream.stores.keys import ID, ITEM, URL


class TargetIndex:
    """`waiting` is how many readings wait for an item in the whole store."""

    def __init__(
        self, working_set: WorkingSet, rules: Rules, timers: TimerQueue, traffic: Traffic, waiting: int
    ) -> None:
        self._working_set = working_set
        self._records = working_set.targets
        self._rules = rules
        self._timers = timers
        self._traffic = traffic
        self._waiting = waiting

    # Waiting readings

    def keep_reading(self, key: str, reading: Reading, at: int) -> list[str]:
        """Keep a reading for the items that are yet to come. Returns the ids of those that are here."""
        record = self._records.get(key) or TargetRecord()
        is_full = not record.items and self._waiting >= self._rules.max_waiting
        if is_full or (record.has_tombstone and not self._may_yet_arrive(record, reading, at)):
            self._working_set.stats.append((key, "orphaned", 1))
            return []
        if not record.readings:
            self._mark_miscounted(record.crowded_out)
        self._add_waiting(key, targets.keep_reading(record, reading.platform, reading, at, self._rules.window))
        self._records[key] = record
        self._timers.add(key, record.due)
        return record.items

    def _may_yet_arrive(self, record: TargetRecord, reading: Reading, at: int) -> bool:
        """Whether an item could still take this reading, in spite of the tombstone."""
        return reading.by_link or (record.was_too_old and reading.observed + self._rules.window >= at)

    def hand_over(self, key: str, item: Item, at: int) -> None:
        """Give an item the readings that came before it."""
        self._give(key, targets.all_readings(self._records[key]), item, at)

    def _give(self, key: str, readings: Iterable[tuple[str, WaitingReading]], item: Item, at: int) -> None:
        for platform, reading in sorted(readings, key=lambda pair: pair[1].arrival):
            if reading.arrival + self._rules.window < at:
                continue
            try:
                take_reading(item, platform, reading, self._rules, self._traffic)
            except BadEvent:
                continue
            if reading.unclaimed:
                reading.unclaimed = 0
                self._add_waiting(key, -1)

    def _add_waiting(self, key: str, amount: int) -> None:
        if amount:
            self._waiting += amount
            self._working_set.stats.append((key, "waiting", amount))

    # The items at a link

    def link(self, item: Item, news: News, at: int) -> bool:
        """Have the feedback for the event's link and aliases reach the item. Says whether any of them was new."""
        key_of = self._working_set.link_keys
        is_new = False
        link = news.link
        if link:
            record = self._records.get(URL + link)
            is_deleted = record and record.has_tombstone
            if not is_deleted and add_link(item, link, key_of[link]):
                self.list_item(URL + key_of[link], item, at)
                is_new = True
        for alias in news.aliases:
            if add_link(item, alias, key_of[alias], is_alias=True):
                self.list_item(URL + key_of[alias], item, at)
                is_new = True
        return is_new

    def list_item(self, key: str, item: Item, at: int) -> None:
        """From now on, feedback for this link reaches the item."""
        self._working_set.touched.add(key)
        record = self._records.get(key)
        if record is None:
            self._records[key] = TargetRecord([item.id])
            return
        record.items.append(item.id)
        self.hand_over(key, item, at)
        self._keep_to_limit(key, record)

    def _keep_to_limit(self, key: str, record: TargetRecord) -> None:
        """The newest items stay, and an alias never pushes out an item whose own link this is."""

        def precedence(item: Item) -> tuple[bool, int, str]:
            is_own_link = any(URL + self._working_set.link_keys[link] == key for link in item.links)
            return is_own_link, item.published, item.id

        if len(record.items) <= MAX_ITEMS_PER_LINK:
            return
        items = sorted((self._working_set.items[ITEM + item_id] for item_id in record.items), key=precedence)
        for item in items[:-MAX_ITEMS_PER_LINK]:
            record.items.remove(item.id)
            record.crowded_out.append(item.id)
            if record.readings:
                self._mark_miscounted([item.id])

    def _mark_miscounted(self, crowded_out: list[str]) -> None:
        """Their link has feedback that they miss. An item that is not loaded was marked by an earlier reading."""
        for key in (ITEM + item_id for item_id in crowded_out):
            if key in self._working_set.items:
                self._working_set.items[key].is_miscounted = True
                self._working_set.touched.add(key)

    def unlist_item(self, key: str, item: Item) -> None:
        record = self._records.get(key)
        if record is None:
            return
        for ids in (record.items, record.crowded_out):
            if item.id in ids:
                ids.remove(item.id)
                self._put(key, record)

    def merge(self, key: str, into: str, at: int) -> None:
        """Two links have turned out to be one. Each side's items get the other side's readings."""
        old = self._records[key]
        merged = self._records.setdefault(into, TargetRecord())
        for item_id in sorted({*merged.items} - {*old.items}):
            self._give_unseen(key, self._working_set.items[ITEM + item_id], at)
        for item_id in sorted({*old.items} - {*merged.items}):
            self._give_unseen(into, self._working_set.items[ITEM + item_id], at)
        for platform, reading in targets.all_readings(old):
            targets.append_reading(merged, platform, reading, self._rules.window)
        merged.items = list(dict.fromkeys(merged.items + old.items))
        merged.crowded_out = sorted({*merged.crowded_out, *old.crowded_out} - {*merged.items})
        self._keep_to_limit(into, merged)
        if merged.readings:
            self._mark_miscounted(merged.crowded_out)
        self._put(into, merged)
        old.items = []
        old.crowded_out = []
        self._put(key, targets.without_readings(old))

    def _give_unseen(self, key: str, item: Item, at: int) -> None:
        """Give an item the readings of a link that is being merged with its own."""
        if item.is_miscounted:
            # It may have had these readings before its link was split from this one.
            return
        shares = {platform: share_of(tally, 1) for platform, tally in item.tallies.items()}
        # Format 1 did not keep a total's spelling. Such a total cannot be added, and must not replace a larger one.
        readings = [
            (platform, reading)
            for platform, reading in targets.all_readings(self._records[key])
            if reading.spelling or not reading.is_total or reading.value > shares.get(platform, -1)
        ]
        self._give(key, readings, item, at)

    # Tombstones and expiry

    def remove(self, item: Item, at: int) -> None:
        """The item has left: its id gets a tombstone, and its links no longer list it."""
        self.close(ID + item.id, at)
        for link_key in link_keys(item):
            self.unlist_item(URL + link_key, item)

    def close(self, key: str, at: int) -> None:
        """Drop the readings that wait for an id, and leave a tombstone."""
        self.clear(key)
        self.set_tombstone(key, at)

    def set_tombstone(self, key: str, at: int, *, was_too_old: bool = False) -> None:
        record = self._records.get(key) or TargetRecord()
        targets.set_tombstone(record, at, was_too_old)
        self._put(key, record)

    def clear(self, key: str) -> None:
        """Drop the tombstone and the readings."""
        record = self._records.get(key)
        if record:
            record.has_tombstone = False
            self.expire(key)

    def expire(self, key: str) -> None:
        """Drop the readings, and the tombstone unless it outlasts them. Readings that no item received are orphans."""
        record = self._records[key]
        orphans = targets.count_unclaimed(record)
        if orphans:
            self._working_set.stats.append((key, "orphaned", orphans))
            self._add_waiting(key, -targets.count_waiting(record))
        if (record.tombstone_due or 0) <= (record.due or 0):
            record.has_tombstone = False
        self._put(key, targets.without_readings(record))

    def _put(self, key: str, record: TargetRecord) -> None:
        if targets.is_empty(record):
            self._records.pop(key, None)
        else:
            self._records[key] = record
        self._timers.add(key, record.due)
