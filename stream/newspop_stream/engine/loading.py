"""Read from the store all that a batch needs, in a few round trips, so that deciding needs no I/O."""

from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse

from newspop_models.scorer import Scorer
from newspop_stream.engine.batch import Advance, Batch
from newspop_stream.engine.relinking import keys_needed
from newspop_stream.engine.typical import TypicalCounters
from newspop_stream.engine.working_set import WorkingSet
from newspop_stream.events import Deletion, Event, News, Reading
from newspop_stream.rules import cold_start
from newspop_stream.rules.counting import traffic
from newspop_stream.rules.identity import title_counter
from newspop_stream.rules.item import is_settled, leaves_at, link_keys
from newspop_stream.rules.links import site_of
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.keys import ID, ITEM, URL
from newspop_stream.stores.protocol import Store


class Loader:
    """Fills one batch's `working_set`."""

    def __init__(self, store: Store, rules: Rules, advance: Advance) -> None:
        self.working_set = WorkingSet(rules.links)
        self._store = store
        self._rules = rules
        self._advance = advance

    async def load(self, batch: Batch, due: Sequence[str]) -> None:
        """`due` has the keys of the records whose timers are to fire."""
        keys = batch.relinked
        while keys:
            await self._read(keys)
            keys = [key for key in keys_needed(self.working_set) if key not in self.working_set.loaded]
        await self._load_records(batch.events, due)

    async def reload(self, conflicts: list[str], events: Sequence[Event], due: Sequence[str]) -> list[Event]:
        """Forget all that depends on the records in conflict, and read it afresh. Returns the events to decide anew."""
        working_set = self.working_set
        stale: set[str] = set()
        again: list[Event] = []
        # The fresh records may be tied to others that were decided already. Then those are stale too.
        while True:
            connected = working_set.connected_to(chain(conflicts, stale), events)
            if connected == stale:
                return again
            stale = connected
            working_set.forget(stale)
            again = [event for event in events if working_set.keys_of(event)[0] in stale]
            await self._load_records(again, [key for key in due if key in stale])

    async def load_traffic(self, events: Sequence[Event]) -> None:
        """Read the daily counters that rule 2 will ask for, if any item is past its horizon."""
        days = self._advance.before.days
        sites = self._sites_of_settled_items(events) if days else None
        if sites is None:
            return
        activity = self._advance.activity
        platforms = activity.platforms | {(e.platform, e.is_total) for e in events if isinstance(e, Reading)}
        of_increments = {platform for platform, is_total in platforms if not is_total}
        of_totals = {platform for platform, is_total in platforms if is_total}
        names = traffic.counter_names(of_increments, sites) + traffic.counter_names(of_totals, ())
        activity.traffic.stored = await self._store.daily(days, names)

    async def load_typical(self, news: Sequence[News], scorer: Scorer) -> TypicalCounters:
        """Read only the counters that this scorer has a use for."""
        early_counts = None
        if scorer.model is None:
            names = dict.fromkeys(name for event in news for name in cold_start.counter_names(event))
            early_counts = await self._store.typical(list(names))
        titles = None
        if scorer.hourly.uses_context:
            titles = await self._store.typical([title_counter(event.title) for event in news])
        return TypicalCounters(self.working_set, early_counts, titles)

    async def _load_records(self, events: Sequence[Event], due: Sequence[str]) -> None:
        """Read what the events name, then the items at their links, then the records that list the items that leave."""
        working_set = self.working_set
        named = chain.from_iterable(map(working_set.keys_of, events))
        await self._read(chain(due, named))
        if not (working_set.items or working_set.targets):
            return

        deleted = self._deleted_items(events)
        listed = [ITEM + item_id for record in working_set.targets.values() for item_id in record.items]
        await self._read(chain(listed, sorted(deleted), self._about_to_miss_feedback(events)))

        clock = self._advance.clock
        targets = []
        for key, item in working_set.items.items():
            if key in deleted or leaves_at(item, self._rules) < clock:
                targets.append(ID + item.id)
                targets += [URL + link_key for link_key in link_keys(item)]
        await self._read(targets)

    def _about_to_miss_feedback(self, events: Sequence[Event]) -> list[str]:
        """The keys of the items that were crowded out of a link whose first reading is among these events."""
        working_set = self.working_set
        crowded = {key: record for key, record in working_set.targets.items() if record.crowded_out}
        if not crowded:
            return []
        read = {working_set.keys_of(event)[0] for event in events if isinstance(event, Reading)}
        records = [record for key, record in crowded.items() if key in read and not record.readings]
        return [ITEM + item_id for record in records for item_id in record.crowded_out]

    def _deleted_items(self, events: Sequence[Event]) -> set[str]:
        """The keys of the items that these events may delete, by id or by link."""
        deletions = [event for event in events if isinstance(event, Deletion)]
        ids = {deletion.id for deletion in deletions}
        links = {deletion.link for deletion in deletions if deletion.link}
        if links:
            ids.update(item_id for link in links for item_id in self.working_set.ids_at(link))
            ids.update(event.id for event in events if isinstance(event, News) and event.link in links)
        return {ITEM + item_id for item_id in ids}

    def _sites_of_settled_items(self, events: Sequence[Event]) -> set[str] | None:
        """Of the items, stored or arriving, that are past their horizon. None if there is no such item."""
        working_set = self.working_set
        latest = self._advance.clock - self._rules.horizon
        settled = [item for item in working_set.items.values() if item.published <= latest or is_settled(item)]
        news = [event for event in events if isinstance(event, News)]
        ids = {item.id for item in settled} | {event.id for event in news if event.published <= latest}
        if not ids:
            return None
        keys = [key for item in settled for key in link_keys(item)]
        for event in news:
            if event.id in ids:
                keys += [working_set.link_keys[link] for link in (event.link, *event.aliases) if link]
        return {site for site in map(site_of, keys) if site}

    async def _read(self, keys: Iterable[str]) -> None:
        is_loaded = self.working_set.loaded.__contains__
        missing = list(filterfalse(is_loaded, dict.fromkeys(keys)))
        if missing:
            self.working_set.add(missing, await self._store.records(missing))
