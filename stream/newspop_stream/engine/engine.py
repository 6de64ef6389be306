"""Apply a batch of events: load, decide, commit."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from newspop_models.scorer import Scorer
from newspop_stream.engine.batch import Advance, Batch, advance_by
from newspop_stream.engine.commit import build_commit, outcome_of
from newspop_stream.engine.decision import Decision
from newspop_stream.engine.loading import Loader
from newspop_stream.engine.outputs import Outcome
from newspop_stream.engine.scoring.changes import ChangeLog
from newspop_stream.engine.scoring.posts import PostModel, update_top_posts
from newspop_stream.engine.scoring.predictions import predict, predict_ahead
from newspop_stream.errors import NewspopError
from newspop_stream.events import Event, News, Post
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.protocol import Store
from newspop_stream.times import END_OF_TIME, SECOND

__all__ = ["Batch", "Engine"]

_CONFLICTS_BEFORE_INSISTING = 1
_RELINKED_AT_ONCE = 1000


class Engine:
    """With `outbox`, changes and rejections are also stored, for a relay to send to Kafka."""

    def __init__(self, store: Store, rules: Rules, scorer: Scorer | None = None, *, outbox: bool = False) -> None:
        self.store = store
        self.rules = rules
        self.scorer = scorer or Scorer.unlearned(rules.horizon / SECOND)
        self.post_model: PostModel | None = None
        self.settings: str | None = None
        """If given, no batch is applied to a store that a worker with other settings has taken over."""
        self._outbox = outbox

    async def apply(self, batch: Batch) -> Outcome:
        """Apply a batch exactly once. After `StoreUnavailable` it is safe to call again with the same one."""
        before = await self.store.progress()
        if self.settings and before.settings not in ("", self.settings):
            raise NewspopError("a worker with other settings has taken over: give all the workers the same")
        advance = advance_by(batch, before, self.rules)
        due = [] if batch.max_due == 0 else await self.store.due(advance.clock, batch.max_due)
        if not (batch.offset_updates or batch.events or batch.rejections or batch.relinked or due):
            return Outcome()

        loader = Loader(self.store, self.rules, advance)
        await loader.load(batch, due)
        events = batch.events
        for conflicts_so_far in count():
            await self._decide(batch, events, advance, loader)

            outcome = outcome_of(batch, loader.working_set, len(due))
            commit = build_commit(batch, advance, loader.working_set, outcome, self.rules, outbox=self._outbox)
            conflicts = await self.store.commit(commit, insist=conflicts_so_far >= _CONFLICTS_BEFORE_INSISTING)
            if not conflicts:
                break

            # Another worker has changed some of what was loaded, so nothing was written. Decide that part again.
            if batch.relinked:
                return await self.apply(batch)
            events = await loader.reload(conflicts, batch.events, due)
            batch = replace(batch, predicted=None)
        return outcome

    async def _decide(self, batch: Batch, events: Sequence[Event], advance: Advance, loader: Loader) -> None:
        """Bring the working set up to date with these events of the batch, and with the clock."""
        working_set = loader.working_set
        news = [event for event in events if isinstance(event, News)]
        posts = [event for event in events if isinstance(event, Post)]
        await loader.load_traffic(events)
        scorer = self.scorer  # The driver may replace it at any await.
        typical = await loader.load_typical(news, scorer)
        predictions = predict(news, working_set, self.rules, scorer, batch.predicted)

        change_log = ChangeLog()
        decision = Decision(working_set, self.rules, advance, typical, change_log)
        decision.apply(events, predictions)
        if batch.relinked:
            decision.relink()
        working_set.changes += change_log.score(scorer)
        await update_top_posts(working_set, posts, self.post_model, advance.clock)

    def predict_ahead(self, batch: Batch) -> Batch:
        """Optional: make the predictions now, which needs no store, so that they overlap another batch's write."""
        return predict_ahead(batch, self.scorer)

    async def relink(self) -> None:
        """Call this before the first batch. If the data was stored under other link rules, it is moved to ours."""
        ours = self.rules.links.describe()
        if (await self.store.meta()).get("links") == ours:
            return
        # Every record that is tied to a link is due at some time, or is listed by one that is.
        keys = await self.store.due(END_OF_TIME, None)
        for first in range(0, len(keys), _RELINKED_AT_ONCE):
            await self.apply(Batch(relinked=keys[first : first + _RELINKED_AT_ONCE]))
        await self.store.set_meta({"links": ours})
