"""Apply a batch's events and due timers to its working set, in time order. No I/O happens here."""

from collections.abc import Iterable

from newspop_stream.engine.batch import Advance
from newspop_stream.engine.outputs import example_of
from newspop_stream.engine.relinking import relink
from newspop_stream.engine.scoring.changes import ChangeLog
from newspop_stream.engine.target_index import TargetIndex
from newspop_stream.engine.timer_queue import TimerQueue
from newspop_stream.engine.typical import TypicalCounters
from newspop_stream.engine.working_set import WorkingSet
from newspop_stream.errors import BadEvent
from newspop_stream.events import Deletion, Event, News, Reading, Rejection
from newspop_stream.rules import cold_start, timers
from newspop_stream.rules.counting.traffic import BY_ID
from newspop_stream.rules.feedback import take_reading, update_state
from newspop_stream.rules.item import Item, edit, is_settled, leaves_at, publish, redate
from newspop_stream.rules.links import site_of
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.keys import ID, ITEM, URL


class Decision:
    """Changes the records of the working set, and tells the change log of every item that needs a new score.

    Two times go with each event. They differ when its partition has been read ahead of a slower one, which holds
    the clock back:

    - `_clock` is the clock as of the event. It decides what settles, and when timers fire.
    - `_change_time` is the later of that and the event's arrival. Changes, tombstones and waiting readings are
      stamped with it.
    """

    def __init__(
        self, working_set: WorkingSet, rules: Rules, advance: Advance, typical: TypicalCounters, change_log: ChangeLog
    ) -> None:
        self._working_set = working_set
        self._rules = rules
        self._activity = advance.activity
        self._typical = typical
        self._change_log = change_log
        self._timers = TimerQueue(working_set, advance.clock)
        self._targets = TargetIndex(working_set, rules, self._timers, advance.activity.traffic, advance.before.waiting)
        self._clock = advance.before.clock
        self._change_time = advance.before.clock

    def apply(self, events: Iterable[Event], predictions: Iterable[float]) -> None:
        """Move the clock to the batch's end, through these events. `predictions` has a value for each news event.

        A timer fires once the clock has passed its time, so it sees every event that arrived just then.
        """
        start = self._clock
        end = self._timers.end
        pending_timers = self._timers.heap
        next_prediction = iter(predictions).__next__
        for event in events:
            arrival = event.arrival
            # The arrival, kept between `start` and `end`. Calls of min and max would cost more, at every event.
            clock = end if arrival > end else start if arrival < start else arrival
            if pending_timers:
                self._fire_timers(before=clock)
            self._clock = clock
            self._change_time = clock if clock > arrival else arrival
            try:
                if isinstance(event, Reading):
                    self._on_reading(event)
                elif isinstance(event, News):
                    self._on_news(event, next_prediction())
                elif isinstance(event, Deletion):
                    self._on_deletion(event)
            except BadEvent as error:
                key = self._working_set.keys_of(event)[0]
                self._working_set.rejections.append((key, Rejection(event.origin, str(error))))
        self._fire_timers(before=end)

    def relink(self) -> None:
        """List every record of the working set under the keys that the present link rules give."""
        self._clock = self._change_time = self._timers.end
        for key in relink(self._working_set, self._targets, self._change_time):
            self._rescore(key, self._working_set.items[key])

    # Events

    def _on_news(self, news: News, predicted: float) -> None:
        working_set = self._working_set
        key = ITEM + news.id
        item = working_set.items.get(key)
        if self._typical.early_counts is not None:
            predicted = cold_start.predict(news, (item or news).published, self._typical.early_counts)
        if item is not None:
            self._edit(key, item, news, predicted)
            return

        at = self._change_time
        id_key = ID + news.id
        by_id = working_set.targets.get(id_key)
        by_link = working_set.targets.get(URL + news.link) if news.link else None
        tombstone = by_id if by_id and by_id.has_tombstone else None
        if by_link and by_link.has_tombstone:
            self._on_deletion(Deletion(news.arrival, news.id, news.link, news.origin))
        elif tombstone and not tombstone.was_too_old:
            # It has expired or been deleted, and stays so.
            self._targets.close(id_key, at)
        elif tombstone and news.claimed != news.published:
            # An item that was too old comes back only with a date of its own that we believe.
            self._targets.set_tombstone(id_key, at, was_too_old=True)
        elif leaves_at(news, self._rules) < at:
            if not tombstone:
                working_set.stats.append((key, "expired", 1))
            self._targets.set_tombstone(id_key, at, was_too_old=True)
        else:
            item = working_set.items[key] = publish(news, predicted, self._rules)
            if item.due < self._clock:
                timers.set_close_timer(item, self._clock, self._rules)
            self._timers.add(key, item.due)
            if self._typical.titles is not None:
                self._typical.count_title(key, item)
            if by_id:
                item.was_too_old = by_id.was_too_old
                self._targets.hand_over(id_key, item, at)
                self._targets.clear(id_key)
            self._targets.link(item, news, at)
            self._rescore(key, item, is_new=True)

    def _edit(self, key: str, item: Item, news: News, predicted: float) -> None:
        old_topics = item.topics
        old_prediction = item.predicted
        old_shares = cold_start.shares(item)
        edit(item, news, predicted)
        if redate(item, news, self._rules):
            self._change_log.note_gain(item, self._change_time)
            self._set_forecast_timer(key, item, max(self._clock, item.arrived))
        self._typical.replace_shares(key, old_shares, cold_start.shares(item))
        self._working_set.touched.add(key)
        has_new_link = self._targets.link(item, news, self._change_time)
        has_new_topics = item.topics != old_topics
        if has_new_link or has_new_topics or item.predicted != old_prediction:
            item.revised = max(item.revised, news.arrival)
            self._rescore(key, item, has_new_topics=has_new_topics)

    def _on_reading(self, reading: Reading) -> None:
        working_set = self._working_set
        if reading.url:
            link_key = working_set.link_keys[reading.target]
            ids = self._targets.keep_reading(URL + link_key, reading, self._change_time)
            # The cap on waiting readings also bounds the sites that are remembered.
            is_kept = URL + link_key in working_set.targets
            self._activity.hear(reading, site_of(link_key) if is_kept else None)
        else:
            self._activity.hear(reading, BY_ID)
            if ITEM + reading.target in working_set.items:
                ids = [reading.target]
            else:
                ids = self._targets.keep_reading(ID + reading.target, reading, self._change_time)
        if not ids and reading.is_evidence:
            working_set.unmatched.append(working_set.keys_of(reading)[0])

        refusals = 0
        for item_id in ids:
            key = ITEM + item_id
            item = working_set.items.get(key)
            try:
                if item and take_reading(item, reading.platform, reading, self._rules, self._activity.traffic):
                    self._rescore(key, item)
            except BadEvent:
                # A rejected reading may be sent again, so one that counted for any item is not rejected.
                refusals += 1
                if refusals == len(ids):
                    raise

    def _on_deletion(self, deletion: Deletion) -> None:
        """A link deletes only the items that have had this very link: its key is too wide for that."""
        ids_at_link = self._working_set.ids_at(deletion.link) if deletion.link else []
        for item_id in [deletion.id, *ids_at_link]:
            key = ITEM + item_id
            item = self._working_set.items.get(key)
            if item and (item_id == deletion.id or deletion.link in item.links):
                self._working_set.stats.append((key, "deleted", 1))
                self._remove(key, item, "deleted")
        self._targets.close(ID + deletion.id, self._change_time)
        if deletion.link:
            self._targets.set_tombstone(URL + deletion.link, self._change_time)

    # Timers

    def _fire_timers(self, before: int) -> None:
        for due, key in self._timers.pop(before):
            self._clock = self._change_time = due
            item = self._working_set.items.get(key)
            if item and item.due == due:
                self._on_timer(key, item)
                continue
            record = self._working_set.targets.get(key)
            if record and record.due == due:
                self._targets.expire(key)

    def _on_timer(self, key: str, item: Item) -> None:
        if item.timer == "forecast":
            forecast_age = timers.forecast_age_that_is_due(item)
            if forecast_age is not None:
                self._rescore(key, item, forecast_age=forecast_age)
            self._change_log.note_gain(item, self._change_time)
            self._set_forecast_timer(key, item, self._clock + 1)
        elif item.timer == "settle":
            self._rescore(key, item)
            timers.set_close_timer(item, self._clock, self._rules)
            self._timers.add(key, item.due)
        elif item.timer == "close":
            self._rescore(key, item)
            self._queue_for_learning(key, item)
            timers.set_leave_timer(item, self._rules)
            self._timers.add(key, item.due)
        else:
            self._remove(key, item, "expired")

    def _queue_for_learning(self, key: str, item: Item) -> None:
        if item.count is None:
            self._working_set.stats.append((key, "unobserved", 1))
        elif item.partial or timers.came_too_late(item, self._rules):
            self._working_set.stats.append((key, "partial", 1))
        else:
            self._working_set.examples.append(example_of(item, item.count))

    # What events and timers both lead to

    def _rescore(
        self, key: str, item: Item, is_new: bool = False, has_new_topics: bool = False, forecast_age: int | None = None
    ) -> None:
        """Update a changed item's state and timer, and log it to be scored. A timer passes its `forecast_age`."""
        at = self._change_time
        self._working_set.touched.add(key)
        old_state = item.state
        update_state(item, self._clock, self._rules, self._activity)
        if is_new and item.state == "forecast":
            self._change_log.note_prediction(item, at)
        must_announce = is_new or has_new_topics or item.state != old_state
        self._change_log.note(item, at, must_announce, forecast_age)
        if forecast_age is None and not is_settled(item):
            self._set_forecast_timer(key, item, max(self._clock, item.arrived))
        if self._typical.early_counts is not None and item.tallies:
            self._typical.update_early_count(key, item, at, self._rules)

    def _set_forecast_timer(self, key: str, item: Item, earliest: int) -> None:
        timers.set_forecast_timer(item, earliest, self._rules)
        self._timers.add(key, item.due)

    def _remove(self, key: str, item: Item, why: str) -> None:
        del self._working_set.items[key]
        self._working_set.touched.add(key)
        self._change_log.note_leaving(item, self._change_time, why)
        self._typical.remove(key, item)
        self._targets.remove(item, self._change_time)
