"""Play a batch's events and timed steps over its ledger, in time order. No I/O happens here."""

from collections.abc import Iterable
from copy import deepcopy

from newspop_models.scorer import Scorer
from newspop_stream.engine.changes import ChangeLog
from newspop_stream.engine.gains import estimate_gains
from newspop_stream.engine.outputs import Example
from newspop_stream.engine.relinking import relink
from newspop_stream.engine.target_index import TargetIndex
from newspop_stream.engine.timer_queue import TimerQueue
from newspop_stream.engine.working_set import ID, ITEM, URL, WorkingSet
from newspop_stream.errors import BadEvent
from newspop_stream.events import Deletion, Event, News, Reading, Rejection
from newspop_stream.rules import cold_start
from newspop_stream.rules import item as items
from newspop_stream.rules import timers as waking
from newspop_stream.rules.counting.silence import Activity
from newspop_stream.rules.counting.traffic import BY_ID
from newspop_stream.rules.identity import title_counter
from newspop_stream.rules.item import Item
from newspop_stream.rules.links import site_of
from newspop_stream.rules.settings import Rules

_Standing = tuple[str, list[str]]


class Decision:
    """Moves the clock to `end`.

    `typical` holds the cold start's counters, and is None when a model gives the predictions.
    `titles` holds the counters of the news's titles, and is None unless a model asks for them.
    """

    def __init__(
        self,
        working_set: WorkingSet,
        rules: Rules,
        activity: Activity,
        waiting: int,
        typical: dict[str, int] | None,
        titles: dict[str, int] | None,
        end: int,
    ) -> None:
        self._working_set = working_set
        self._rules = rules
        self._activity = activity
        self._typical = typical
        self._titles = titles
        self._change_log = ChangeLog()
        self._gaining: dict[str, tuple[Item, int]] = {}
        self._timer_queue = TimerQueue(working_set, end)
        self._addresses = TargetIndex(working_set, rules, self._timer_queue, activity.traffic, waiting)
        self._now = self._at = 0

    def play(self, events: Iterable[Event], predictions: Iterable[float], start: int) -> None:
        """The clock stands at `start`. `predictions` has a value for each news event.

        A step runs once the clock has passed its time, so it sees every event that arrived just then.
        """
        steps, end = self._timer_queue.steps, self._timer_queue.end
        next_prediction = iter(predictions).__next__
        for event in events:
            arrival = event.arrival
            now = end if arrival > end else start if arrival < start else arrival
            if steps:
                self._run_steps(before=now)
            self._now, self._at = now, now if now > arrival else arrival
            try:
                if isinstance(event, Reading):
                    self._read(event)
                elif isinstance(event, News):
                    self._publish(event, next_prediction())
                elif isinstance(event, Deletion):
                    self._delete(event)
            except BadEvent as error:
                self._working_set.rejections.append(
                    (self._working_set.keys_of(event)[0], Rejection(event.origin, str(error)))
                )
        self._run_steps(before=end)

    def relink(self) -> None:
        """List all the ledger's records under the keys that the present rules give."""
        self._now = self._at = self._timer_queue.end
        before = {key: deepcopy((item.tallies, item.is_miscounted)) for key, item in self._working_set.items.items()}
        relink(self._working_set, self._addresses, self._at)
        for key, item in self._working_set.items.items():
            if before[key] != (item.tallies, item.is_miscounted):
                self._rescore(key, item, (item.state, item.topics))

    def score(self, scorer: Scorer) -> None:
        """The last step: estimate all that has changed, at once."""
        self._working_set.changes += self._change_log.changes(scorer)
        estimate_gains(self._gaining.values(), scorer)

    def _publish(self, news: News, predicted: float) -> None:
        key, working_set = ITEM + news.id, self._working_set
        item = working_set.items.get(key)
        by_id = working_set.addresses.get(ID + news.id)
        by_link = working_set.addresses.get(URL + news.link) if news.link else None
        if self._typical is not None:
            predicted = cold_start.predict(news, (item or news).published, self._typical)
        if item is not None:
            self._edit(key, item, news, predicted)
        elif by_link and by_link.closed:
            self._delete(Deletion(news.arrival, news.id, news.link, news.origin))
        elif by_id and by_id.closed and not by_id.was_too_old:
            self._addresses.close(ID + news.id, self._at)
        elif by_id and by_id.closed and news.claimed != news.published:
            self._addresses.mark(ID + news.id, self._at, was_too_old=True)
        elif items.leaves_at(news, self._rules) < self._at:
            if not (by_id and by_id.closed):
                working_set.stats.append((key, "expired", 1))
            self._addresses.mark(ID + news.id, self._at, was_too_old=True)
        else:
            item = working_set.items[key] = items.publish(news, predicted, self._rules)
            if item.due < self._now:
                items.plan_close(item, self._now, self._rules)
            self._timer_queue.add(key, item.due)
            if self._titles is not None:
                self._count_title(key, item, self._titles)
            if by_id:
                item.was_too_old = by_id.was_too_old
                self._addresses.claim(ID + news.id, item, self._at)
                self._addresses.empty(ID + news.id)
            self._link(item, news)
            self._rescore(key, item, None)

    def _edit(self, key: str, item: Item, news: News, predicted: float) -> None:
        standing = (item.state, item.topics)
        shares = cold_start.shares(item)
        before = (item.topics, item.predicted)
        items.edit(item, news, predicted)
        if items.redate(item, news, self._rules):
            self._gaining[key] = item, self._at
            self._plan_waking(key, item, max(self._now, item.arrived))
        self._swap_shares(key, shares, cold_start.shares(item))
        self._working_set.touched.add(key)
        has_new_link = self._link(item, news)
        if has_new_link or before != (item.topics, item.predicted):
            item.revised = max(item.revised, news.arrival)
            self._rescore(key, item, standing)

    def _link(self, item: Item, news: News) -> bool:
        """Have the feedback for the event's links reach the item. Says whether any of them was new."""
        is_new = False
        if news.link:
            marker = self._working_set.addresses.get(URL + news.link)
            if not (marker and marker.closed):
                is_new = self._add_link(item, news.link, is_alias=False)
        for alias in news.aliases:
            is_new |= self._add_link(item, alias, is_alias=True)
        return is_new

    def _add_link(self, item: Item, link: str, is_alias: bool) -> bool:
        link_key = self._working_set.link_keys[link]
        is_new = items.add_link(item, link, link_key, is_alias=is_alias)
        if is_new:
            self._addresses.list_item(URL + link_key, item, self._at)
        return is_new

    def _count_title(self, key: str, item: Item, titles: dict[str, int]) -> None:
        name = title_counter(item.title)
        titles[name] = titles.get(name, 0) + 1
        item.same_title = name, titles[name]
        self._working_set.typical.append((key, name, 1))

    def _read(self, reading: Reading) -> None:
        if reading.url:
            link_key = self._working_set.link_keys[reading.target]
            targets = self._addresses.hold(URL + link_key, reading, self._at)
            # The cap on waiting readings also bounds the sites that are remembered.
            is_kept = URL + link_key in self._working_set.addresses
            self._activity.hear(reading, site_of(link_key) if is_kept else None)
        else:
            self._activity.hear(reading, BY_ID)
            is_here = ITEM + reading.target in self._working_set.items
            targets = [reading.target] if is_here else self._addresses.hold(ID + reading.target, reading, self._at)
        if not targets and reading.is_evidence:
            self._working_set.unmatched.append(self._working_set.keys_of(reading)[0])
        refusals = 0
        for item_id in targets:
            item = self._working_set.items.get(key := ITEM + item_id)
            try:
                if item and items.take_reading(item, reading.platform, reading, self._rules, self._activity.traffic):
                    self._rescore(key, item, (item.state, item.topics))
            except BadEvent:
                # A rejected reading may be sent again, so one that counted for any item is not rejected.
                if (refusals := refusals + 1) == len(targets):
                    raise

    def _delete(self, deletion: Deletion) -> None:
        """A link deletes only the items that have had this very link: its key is too wide for that."""
        for item_id in [deletion.id, *(self._working_set.ids_at(deletion.link) if deletion.link else ())]:
            item = self._working_set.items.get(ITEM + item_id)
            if item and (item_id == deletion.id or deletion.link in item.links):
                self._working_set.stats.append((ITEM + item_id, "deleted", 1))
                self._remove(ITEM + item_id, item, "deleted")
        self._addresses.close(ID + deletion.id, self._at)
        if deletion.link:
            self._addresses.mark(URL + deletion.link, self._at)

    def _run_steps(self, before: int) -> None:
        for due, key in self._timer_queue.take(before):
            self._now = self._at = due
            if (item := self._working_set.items.get(key)) and item.due == due:
                self._step(key, item)
            elif (address := self._working_set.addresses.get(key)) and address.due == due:
                self._addresses.expire(key)

    def _step(self, key: str, item: Item) -> None:
        if item.step == "leave":
            self._remove(key, item, "expired")
            return
        if item.step == "forecast":
            if (rung := waking.rung_that_is_due(item)) is not None:
                self._rescore(key, item, (item.state, item.topics), rung)
            self._gaining[key] = item, self._at
            self._plan_waking(key, item, self._now + 1)
            return
        self._rescore(key, item, (item.state, item.topics))
        if item.step == "settle":
            items.plan_close(item, self._now, self._rules)
        else:
            self._close(key, item)
            items.plan_leave(item, self._rules)
        self._timer_queue.add(key, item.due)

    def _close(self, key: str, item: Item) -> None:
        if item.count is None:
            self._working_set.stats.append((key, "unobserved", 1))
        elif item.partial or items.came_too_late(item, self._rules):
            self._working_set.stats.append((key, "partial", 1))
        else:
            text = (item.title, item.headline, item.topics, item.source, item.url)
            outcome = (item.predicted, item.count, item.trail, item.held)
            self._working_set.examples.append(Example(item.id, *text, item.published, *outcome))

    def _remove(self, key: str, item: Item, why: str) -> None:
        working_set = self._working_set
        del working_set.items[key]
        working_set.touched.add(key)
        self._change_log.note_leaving(item, self._at, why)
        self._swap_shares(key, cold_start.shares(item), [])
        if item.same_title:
            working_set.typical.append((key, item.same_title[0], -1))
        self._addresses.remove(item, self._at)

    def _rescore(self, key: str, item: Item, standing: _Standing | None, rung: int | None = None) -> None:
        """`standing` is the item's state and topics before this change."""
        self._working_set.touched.add(key)
        items.restate(item, self._now, self._rules, self._activity)
        if standing is None and item.state == "forecast":
            self._change_log.note_prediction(item, self._at)
        self._change_log.note(item, self._at, standing != (item.state, item.topics), rung)
        self._gaining[key] = item, self._at
        if rung is None and not items.is_settled(item):
            self._plan_waking(key, item, max(self._now, item.arrived))
        if self._typical is not None and item.tallies:
            early = cold_start.early_share(item, self._at, self._rules)
            if early != item.early:
                shares, item.early = cold_start.shares(item), early
                self._swap_shares(key, shares, cold_start.shares(item))

    def _plan_waking(self, key: str, item: Item, earliest: int) -> None:
        waking.plan_waking(item, earliest, self._rules)
        self._timer_queue.add(key, item.due)

    def _swap_shares(self, key: str, old: list[tuple[str, int]], new: list[tuple[str, int]]) -> None:
        for sign, shares in ((-1, old), (1, new)):
            for name, amount in shares:
                self._working_set.typical.append((key, name, sign * amount))
                if self._typical is not None:
                    self._typical[name] = self._typical.get(name, 0) + sign * amount
