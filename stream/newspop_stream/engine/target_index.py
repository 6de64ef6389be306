"""A batch's changes to what is kept under ids and links: waiting readings, the items at a link, and markers."""

from collections.abc import Iterable

from newspop_stream.engine.timer_queue import TimerQueue
from newspop_stream.engine.working_set import ID, ITEM, URL, WorkingSet
from newspop_stream.errors import BadEvent
from newspop_stream.events import Reading
from newspop_stream.rules import targets as addresses
from newspop_stream.rules.counting.counts import share_of
from newspop_stream.rules.counting.traffic import Traffic
from newspop_stream.rules.item import Item, link_keys, take_reading
from newspop_stream.rules.settings import Rules
from newspop_stream.rules.targets import MAX_ITEMS_PER_LINK, TargetRecord, WaitingReading


class TargetIndex:
    """`waiting` is how many readings wait for an item in the whole store."""

    def __init__(
        self, working_set: WorkingSet, rules: Rules, timer_queue: TimerQueue, traffic: Traffic, waiting: int
    ) -> None:
        self._working_set = working_set
        self._rules = rules
        self._timer_queue = timer_queue
        self._traffic = traffic
        self._waiting = waiting

    def hold(self, key: str, reading: Reading, at: int) -> list[str]:
        """Keep a reading for items that are yet to come. Returns the ids of those that are here."""
        address = self._working_set.addresses.get(key) or TargetRecord()
        is_full = not address.items and self._waiting >= self._rules.max_waiting
        if is_full or (address.closed and not self._may_yet_arrive(address, reading, at)):
            self._working_set.stats.append((key, "orphaned", 1))
            return []
        self._add_waiting(key, addresses.hold(address, reading.platform, reading, at, self._rules.window))
        self._working_set.addresses[key] = address
        self._timer_queue.add(key, address.due)
        return address.items

    def _may_yet_arrive(self, marked: TargetRecord, reading: Reading, at: int) -> bool:
        """Whether an item could still take this reading, in spite of the marker."""
        return reading.by_link or (marked.was_too_old and reading.observed + self._rules.window >= at)

    def claim(self, key: str, item: Item, at: int) -> None:
        """Give an item the readings that came before it."""
        self._give(key, addresses.entries(self._working_set.addresses[key]), item, at)

    def _give(self, key: str, entries: Iterable[tuple[str, WaitingReading]], item: Item, at: int) -> None:
        for platform, held in sorted(entries, key=lambda entry: entry[1].arrival):
            if held.arrival + self._rules.window < at:
                continue
            try:
                take_reading(item, platform, held, self._rules, self._traffic)
            except BadEvent:
                continue
            if held.unclaimed:
                held.unclaimed = 0
                self._add_waiting(key, -1)

    def list_item(self, key: str, item: Item, at: int) -> None:
        """From now on, feedback for this link reaches the item."""
        self._working_set.touched.add(key)
        if address := self._working_set.addresses.get(key):
            address.items.append(item.id)
            self.claim(key, item, at)
            self._keep_to_limit(key, address)
        else:
            self._working_set.addresses[key] = TargetRecord([item.id])

    def _keep_to_limit(self, key: str, address: TargetRecord) -> None:
        """The newest items stay, and an alias never pushes out an item whose own link this is."""

        def precedence(item: Item) -> tuple[bool, int, str]:
            is_own_link = any(URL + self._working_set.link_keys[link] == key for link in item.links)
            return is_own_link, item.published, item.id

        if len(address.items) <= MAX_ITEMS_PER_LINK:
            return
        items = sorted((self._working_set.items[ITEM + item_id] for item_id in address.items), key=precedence)
        for item in items[:-MAX_ITEMS_PER_LINK]:
            address.items.remove(item.id)
            address.crowded_out.append(item.id)
            item.is_miscounted = True
            self._working_set.touched.add(ITEM + item.id)

    def unlist_item(self, key: str, item: Item) -> None:
        if (address := self._working_set.addresses.get(key)) is None:
            return
        for listed in (address.items, address.crowded_out):
            if item.id in listed:
                listed.remove(item.id)
                self._store(key, address)

    def merge(self, key: str, into: str, at: int) -> None:
        """Two links have turned out to be one. Each side's items get the other side's readings."""
        source = self._working_set.addresses[key]
        target = self._working_set.addresses.setdefault(into, TargetRecord())
        for item_id in sorted({*target.items} - {*source.items}):
            self._give_unseen(key, self._working_set.items[ITEM + item_id], at)
        for item_id in sorted({*source.items} - {*target.items}):
            self._give_unseen(into, self._working_set.items[ITEM + item_id], at)
        for platform, held in addresses.entries(source):
            addresses.add_held(target, platform, held, self._rules.window)
        target.items = list(dict.fromkeys(target.items + source.items))
        target.crowded_out = sorted({*target.crowded_out, *source.crowded_out} - {*target.items})
        self._keep_to_limit(into, target)
        self._store(into, target)
        source.items = []
        source.crowded_out = []
        self._store(key, addresses.without_readings(source))

    def _give_unseen(self, key: str, item: Item, at: int) -> None:
        """Format 1 did not keep a total's spelling. Such a total cannot be added, and must not replace a larger one."""
        if item.is_miscounted:
            # It may have had these readings before its link was split from this one.
            return
        shares = {platform: share_of(tally, 1) for platform, tally in item.tallies.items()}
        entries = [
            (platform, held)
            for platform, held in addresses.entries(self._working_set.addresses[key])
            if held.spelling or not held.is_total or held.value > shares.get(platform, -1)
        ]
        self._give(key, entries, item, at)

    def remove(self, item: Item, at: int) -> None:
        self.close(ID + item.id, at)
        for key in link_keys(item):
            self.unlist_item(URL + key, item)

    def close(self, key: str, at: int) -> None:
        """Leave a marker for an id, or renew it. Nothing waits for such an id."""
        self.empty(key)
        self.mark(key, at)

    def mark(self, key: str, at: int, *, was_too_old: bool = False) -> None:
        address = self._working_set.addresses.get(key) or TargetRecord()
        addresses.mark(address, at, was_too_old)
        self._store(key, address)

    def empty(self, key: str) -> None:
        """Drop the marker and the readings."""
        if address := self._working_set.addresses.get(key):
            address.closed = False
            self.expire(key)

    def expire(self, key: str) -> None:
        """Drop what is due. Readings that no item received are orphans."""
        address = self._working_set.addresses[key]
        if orphans := addresses.unclaimed(address):
            self._working_set.stats.append((key, "orphaned", orphans))
            self._add_waiting(key, -addresses.waiting(address))
        if (address.marker_due or 0) <= (address.due or 0):
            address.closed = False
        self._store(key, addresses.without_readings(address))

    def _store(self, key: str, address: TargetRecord) -> None:
        if addresses.is_empty(address):
            self._working_set.addresses.pop(key, None)
        else:
            self._working_set.addresses[key] = address
        self._timer_queue.add(key, address.due)

    def _add_waiting(self, key: str, amount: int) -> None:
        if amount:
            self._waiting += amount
            self._working_set.stats.append((key, "waiting", amount))
