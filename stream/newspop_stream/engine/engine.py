"""The engine: one read, vectorised scoring, one atomic write."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count, filterfalse, repeat

from newspop_models.scorer import Scorer
from newspop_stream.engine.commit import write_effects
from newspop_stream.engine.decision import Decision
from newspop_stream.engine.model_input import item_table_of
from newspop_stream.engine.outputs import Outcome, encode_outbox
from newspop_stream.engine.posts import PostModel, shelve
from newspop_stream.engine.relinking import keys_needed
from newspop_stream.engine.working_set import ID, ITEM, URL, WorkingSet
from newspop_stream.errors import NewspopError
from newspop_stream.events import Deletion, Event, News, Post, Reading, Rejection
from newspop_stream.rules import cold_start
from newspop_stream.rules.clock import least_time
from newspop_stream.rules.counting.silence import Activity, oldest_hour_kept
from newspop_stream.rules.counting.traffic import counter_names
from newspop_stream.rules.identity import title_counter
from newspop_stream.rules.item import is_settled, leaves_at, link_keys
from newspop_stream.rules.links import site_of
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.protocol import Commit, OffsetUpdate, Store, StreamState
from newspop_stream.times import SECOND

_CONFLICTS_BEFORE_INSISTING = 1
_NOT_YET = 2**53
_RELINKED_AT_ONCE = 1000


@dataclass(frozen=True, slots=True)
class Batch:
    events: Sequence[Event] = ()
    """In order of arrival."""
    moves: Sequence[OffsetUpdate] = ()
    partitions: Collection[str] = ()
    """All the consumed partitions, whichever worker reads them: the clock is the least of their times."""
    rejections: Sequence[Rejection] = ()
    max_due: int | None = 0
    """How many due records to take from the index, or None for all. Those that events touch always run."""
    predicted: tuple[Scorer, list[float]] | None = None
    """From `Engine.predict_ahead`."""
    counts: Mapping[str, int] = field(default_factory=dict)
    gauges: Mapping[str, str] = field(default_factory=dict)
    """The driver's own stats, to be written with the batch."""
    starts: Sequence[int] | None = None
    """Times by which we were listening, if the driver knows better than the first event's arrival."""
    losses: Mapping[str, int] = field(default_factory=dict)
    """For each partition that has lost feedback which was not read, the time at which it goes on."""
    relinked: Sequence[str] = ()
    """From `Engine.relink`."""


class Engine:
    """With `outbox`, changes and rejections are also stored for a relay to send."""

    def __init__(self, store: Store, rules: Rules, scorer: Scorer | None = None, *, outbox: bool = False) -> None:
        self.store = store
        self.rules = rules
        self.scorer = scorer or Scorer.unlearned(rules.horizon / SECOND)
        self.post_model: PostModel | None = None
        self.settings: str | None = None
        """If given, no batch is applied to a store that a worker with other settings has taken over."""
        self._outbox = outbox

    def predict_ahead(self, batch: Batch) -> Batch:
        """Optional: make the predictions now, which needs no store, so that they overlap another batch's write."""
        news = [event for event in batch.events if isinstance(event, News)]
        if not news or self.scorer.model is None:
            return batch
        return replace(batch, predicted=(self.scorer, self.scorer.model.predict(item_table_of(news)).tolist()))

    async def relink(self) -> None:
        """Call this before the first batch. If the data was stored under other link rules, it is moved to ours."""
        ours = self.rules.links.describe()
        if (await self.store.meta()).get("links") == ours:
            return
        # Every record that is tied to a link is due at some time, or is listed by one that is.
        keys = await self.store.due(_NOT_YET, None)
        for first in range(0, len(keys), _RELINKED_AT_ONCE):
            await self.apply(Batch(relinked=keys[first : first + _RELINKED_AT_ONCE]))
        await self.store.set_meta({"links": ours})

    async def apply(self, batch: Batch) -> Outcome:
        """Apply a batch exactly once. After `StoreUnavailable` it is safe to call again with the same one."""
        progress = await self.store.progress()
        if self.settings and progress.settings not in ("", self.settings):
            raise NewspopError("a worker with other settings has taken over: give all the workers the same")
        moves = [move._replace(time=max(move.time, progress.times.get(move.partition, 0))) for move in batch.moves]
        times = {**progress.times, **{move.partition: move.time for move in moves}}
        clock = max(progress.clock, least_time(times, batch.partitions))
        activity = Activity(progress.heard, _listening_since(progress, batch, times), self.rules)
        for partition, resumed in batch.losses.items():
            activity.note_loss(min(progress.times.get(partition, 0), resumed), resumed)
        due = [] if batch.max_due == 0 else await self.store.due(clock, batch.max_due)
        working_set = WorkingSet(self.rules.links)
        if not (moves or due or batch.events or batch.rejections or batch.relinked):
            return Outcome()

        events = batch.events
        await self._load_for_relinking(working_set, batch.relinked)
        await self._load(working_set, events, due, clock)
        for conflicts_so_far in count():
            await self._load_traffic(working_set, events, activity, progress.days, clock)
            predicted = None if conflicts_so_far else batch.predicted
            await self._decide(working_set, events, activity, progress, clock, predicted, bool(batch.relinked))
            rejections = [*batch.rejections, *(rejection for _, rejection in working_set.rejections)]
            commit = Commit(clock, activity.since, moves, gauges=batch.gauges, clock_read=progress.clock)
            commit.last_write = progress.last_write
            commit.heard, commit.oldest_hour = list(activity.newly_heard), oldest_hour_kept(clock, self.rules)
            oldest_day = activity.traffic.oldest_day(clock)
            commit.daily = {counter: n for counter, n in activity.traffic.gains.items() if counter[0] >= oldest_day}
            commit.earliest = {
                counter: t for counter, t in activity.traffic.earliest.items() if counter[0] >= oldest_day
            }
            commit.forgotten_days = [day for day in progress.days if day < oldest_day]
            write_effects(commit, working_set, self.rules, _counts(batch, rejections))
            if self._outbox:
                commit.outbox = encode_outbox(working_set.changes, rejections)
            insist = conflicts_so_far >= _CONFLICTS_BEFORE_INSISTING
            if not (conflicts := await self.store.commit(commit, insist=insist)):
                break
            if batch.relinked:
                return await self.apply(batch)
            events = await self._reload(working_set, conflicts, batch.events, due, clock)
        unmatched = [key.partition(":")[2] for key in working_set.unmatched]
        return Outcome(working_set.changes, working_set.examples, rejections, len(due), unmatched)

    async def _load(self, working_set: WorkingSet, events: Sequence[Event], due: Sequence[str], clock: int) -> None:
        """Read what the events name, then the items at their links, then what leaving items must tidy."""
        await self._read(working_set, chain(due, chain.from_iterable(map(working_set.keys_of, events))))
        if not (working_set.items or working_set.addresses):
            return
        deletions = [event for event in events if isinstance(event, Deletion)]
        deleted_links = {deletion.link for deletion in deletions if deletion.link}
        deleted = {ITEM + deletion.id for deletion in deletions}
        deleted.update(ITEM + item_id for link in deleted_links for item_id in working_set.ids_at(link))
        if deleted_links:
            deleted.update(ITEM + e.id for e in events if isinstance(e, News) and e.link in deleted_links)
        listed = (ITEM + item_id for address in working_set.addresses.values() for item_id in address.items)
        await self._read(working_set, chain(listed, sorted(deleted)))
        leaving = [
            item for key, item in working_set.items.items() if key in deleted or leaves_at(item, self.rules) < clock
        ]
        await self._read(
            working_set, (key for i in leaving for key in (ID + i.id, *(URL + link for link in link_keys(i))))
        )

    async def _load_for_relinking(self, working_set: WorkingSet, keys: Sequence[str]) -> None:
        while keys:
            await self._read(working_set, keys)
            keys = [key for key in keys_needed(working_set) if key not in working_set.loaded]

    async def _load_traffic(
        self, working_set: WorkingSet, events: Sequence[Event], activity: Activity, days: Sequence[int], clock: int
    ) -> None:
        """Rule 2 asks about the sites of the items that are past their horizon, and the platforms' volumes."""
        latest = clock - self.rules.horizon
        settled = [item for item in working_set.items.values() if item.published <= latest or is_settled(item)]
        ids = {item.id for item in settled} | {e.id for e in events if isinstance(e, News) and e.published <= latest}
        if not (ids and days):
            return
        platforms = activity.platforms | {(e.platform, e.is_total) for e in events if isinstance(e, Reading)}
        keys = [key for item in settled for key in link_keys(item)]
        for news in (event for event in events if isinstance(event, News) and event.id in ids):
            keys += [working_set.link_keys[link] for link in (news.link, *news.aliases) if link]
        sites = {site for key in keys if (site := site_of(key))}
        names = counter_names({platform for platform, is_total in platforms if not is_total}, sites)
        names += counter_names({platform for platform, is_total in platforms if is_total}, ())
        activity.traffic.stored = await self.store.daily(days, names)

    async def _read(self, working_set: WorkingSet, keys: Iterable[str]) -> None:
        if missing := list(filterfalse(working_set.loaded.__contains__, dict.fromkeys(keys))):
            working_set.add(missing, await self.store.records(missing))

    async def _reload(
        self, working_set: WorkingSet, conflicts: list[str], events: Sequence[Event], due: Sequence[str], clock: int
    ) -> list[Event]:
        """Forget what the conflicts spoil, read it afresh, and return the events to decide again."""
        spoiled: set[str] = set()
        again: list[Event] = []
        # Fresh records may be tied to others that were decided already; then those go too.
        while (entangled := working_set.entangled(chain(conflicts, spoiled), events)) != spoiled:
            spoiled = entangled
            working_set.forget(spoiled)
            again = [event for event in events if working_set.keys_of(event)[0] in spoiled]
            await self._load(working_set, again, [key for key in due if key in spoiled], clock)
        return again

    async def _decide(
        self,
        working_set: WorkingSet,
        events: Sequence[Event],
        activity: Activity,
        progress: StreamState,
        clock: int,
        predicted: tuple[Scorer, list[float]] | None,
        relinks: bool,
    ) -> None:
        news = [event for event in events if isinstance(event, News)]
        scorer, typical, predictions = self.scorer, None, []
        if scorer.model is None:
            names = list({name: None for event in news for name in cold_start.counter_names(event)})
            typical, predictions = await self.store.typical(names), list(repeat(0.0, len(news)))
        elif news:
            published = _publication_times(news, working_set, self.rules.window)
            if predicted and predicted[0] is scorer and published == [event.published for event in news]:
                predictions = predicted[1]
            else:
                predictions = scorer.model.predict(item_table_of(news, published)).tolist()
        titles = (
            await self.store.typical([title_counter(n.title) for n in news]) if scorer.hourly.uses_context else None
        )
        decision = Decision(working_set, self.rules, activity, progress.waiting, typical, titles, clock)
        decision.play(events, predictions, progress.clock)
        if relinks:
            decision.relink()
        decision.score(scorer)
        await shelve(working_set, [event for event in events if isinstance(event, Post)], self.post_model, clock)


def _listening_since(progress: StreamState, batch: Batch, times: Mapping[str, int]) -> int:
    """It is settled once every partition has been read from, so that a late record with a wrong time cannot move it."""
    since = progress.since or _NOT_YET
    if progress.clock and since < _NOT_YET:
        return since
    if batch.starts is not None:
        return min([since, *batch.starts])
    first = next((event.arrival for event in batch.events if not isinstance(event, Post)), None)
    return min(filter(None, [since, first, *map(times.get, batch.partitions)]))


def _publication_times(news: Sequence[News], working_set: WorkingSet, window: int) -> list[int]:
    """The first event for an id fixes its time, whatever later ones say, until the item has left."""
    fixed = {item.id: item.published for item in working_set.items.values()}
    times = []
    for event in news:
        if event.id not in fixed or fixed[event.id] + window < event.arrival:
            fixed[event.id] = event.published
        times.append(fixed[event.id])
    return times


def _counts(batch: Batch, rejections: Sequence[Rejection]) -> Counter[str]:
    kinds = Counter(map(type, batch.events))
    news, feedback, posts = kinds[News] + kinds[Deletion], kinds[Reading], kinds[Post]
    signs_of_life = feedback and sum(isinstance(event, Reading) and not event.is_evidence for event in batch.events)
    return Counter(
        **batch.counts, zeros=signs_of_life, news=news, feedback=feedback, posts=posts, rejected=len(rejections)
    )
