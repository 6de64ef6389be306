"""Routes that score what the caller brings: draft headlines, and a list to rerank. They write nothing."""

import asyncio
from collections.abc import Sequence
from http import HTTPStatus
from math import inf
from typing import Annotated, Literal

import numpy as np
from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field

from newspop.api.shapes import Effect, Estimate, Reply, problems
from newspop.api.view import Moment, View
from newspop.files.row_events import Line
from newspop.query.items import find_items
from newspop_models.data.ages import NO_POSITION
from newspop_models.data.trails import Trails
from newspop_models.explanation import text_effects
from newspop_models.scorer import Scorer
from newspop_stream.engine.model_input import item_table_of
from newspop_stream.events import MAX_ID_CHARS, MAX_NUMBER, MAX_TOPICS, News
from newspop_stream.messages.schema import Id, Name, Time
from newspop_stream.rules import cold_start
from newspop_stream.rules.clock import believed_time
from newspop_stream.rules.identity import canonical_topics, canonical_url, host_of
from newspop_stream.rules.item import State, hotness
from newspop_stream.times import SECOND, to_millis

MAX_ITEMS = 1000
MAX_EXPLAINED = 20

# Beside a busy event loop, a thread waits longer for the GIL than so few items take.
_MAX_ON_THE_LOOP = 128
_NOWHERE = Line("request", 0)

Text = Annotated[str, Field(max_length=100_000)]
ShortText = Annotated[str, Field(max_length=4 * MAX_ID_CHARS)]
Topics = Name | Annotated[list[Name], Field(max_length=MAX_TOPICS)]
_Estimate = tuple[float | None, float | None, float | None, float | None]


class _Request(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, use_attribute_docstrings=True)


class _Unpublished(_Request):
    title: ShortText | None = None
    headline: Text | None = None
    topic: Topics | None = None
    source: ShortText | None = None
    url: ShortText | None = None
    published_at: Time | None = None
    """Now, unless given."""

    def news(self, now: int, topic: Topics | None = None) -> News:
        link = canonical_url(self.url) if self.url else None
        source = self.source or (host_of(link) if link else None)
        published = believed_time(to_millis(self.published_at) if self.published_at else None, now)
        topics = canonical_topics(self.topic or topic or [])
        return News(
            now,
            "",
            self.title or "",
            self.headline,
            topics,
            source,
            self.url,
            link,
            [],
            published,
            None,
            None,
            _NOWHERE,
        )


class Draft(_Unpublished):
    title: Annotated[ShortText, Field(min_length=1)]


class Drafts(_Request):
    drafts: list[Draft] = Field(max_length=MAX_ITEMS)
    explain: bool = Field(False, strict=True)
    """For at most 20 drafts."""


class ScoredDraft(Estimate):
    title: str
    effects: list[Effect]


class ScoredDrafts(Reply):
    model_version: int | None
    """With none, scores are the cold start's, which knows sources and topics but no words."""
    drafts: list[ScoredDraft]


class Candidate(_Unpublished):
    id: Id | None = None
    count: float | None = Field(None, strict=True, ge=0, le=MAX_NUMBER)
    """Its count so far, used if it is not a live item and has `published_at`."""


class Candidates(_Request):
    items: list[Candidate] = Field(max_length=MAX_ITEMS)
    topic: Topics | None = None
    """For the items that name none."""
    board: Literal["top", "hot"] = "top"
    """`top` orders by score; `hot` also favours the young."""


class Ranked(Estimate):
    rank: int
    index: int
    """Its place in the request, from 0."""
    id: int | str | None
    url: str | None
    title: str | None
    known: bool
    """Whether it is a live item."""
    state: State | None
    """Null, like the score, where there was nothing to go by."""


class Reranked(Reply):
    model_version: int | None
    items: list[Ranked]


def router(view: View) -> APIRouter:
    routes = APIRouter(tags=["scoring"], responses=problems(400, 413, 415))

    @routes.post("/api/score")
    async def score(request: Drafts) -> ScoredDrafts:
        """Predict the counts of headlines that are not published yet."""
        if request.explain and len(request.drafts) > MAX_EXPLAINED:
            raise HTTPException(HTTPStatus.UNPROCESSABLE_ENTITY, f"drafts: at most {MAX_EXPLAINED} can be explained")
        (now, _), (version, scorer) = await view.moment(), await view.serving()
        news = [draft.news(now) for draft in request.drafts]
        estimates = await _estimate(view, scorer, news, [None] * len(news))
        drafts = []
        for draft, (value, low, high, p_hit) in zip(news, estimates, strict=True):
            model = scorer.model if request.explain else None
            effects = await asyncio.to_thread(text_effects, model, item_table_of([draft])) if model else []
            drafts.append(ScoredDraft(title=draft.title, score=value, low=low, high=high, p_hit=p_hit, effects=effects))
        return ScoredDrafts(model_version=version, drafts=drafts)

    @routes.post("/api/rerank")
    async def rerank(request: Candidates) -> Reranked:
        """Order your own list, best first: live items by their scores, and the others by their predictions."""
        moment, (version, scorer) = await view.moment(), await view.serving()
        return Reranked(model_version=version, items=await _rerank(view, scorer, moment, request))

    return routes


async def _rerank(view: View, scorer: Scorer, moment: Moment, request: Candidates) -> list[Ranked]:
    given, (now, rules) = request.items, moment
    news = [candidate.news(now, request.topic) for candidate in given]
    names = [(None if c.id is None else str(c.id), event.link) for c, event in zip(given, news, strict=True)]
    live = await find_items(view.store, names)
    published = [(item or event).published for item, event in zip(live, news, strict=True)]
    standings: list[tuple[State | None, _Estimate]] = [(None, (None, None, None, None))] * len(given)
    counts: dict[int, float | None] = {}
    for index, (candidate, item) in enumerate(zip(given, live, strict=True)):
        count = candidate.count if candidate.published_at else None
        if item:
            score = item.predicted if item.score is None else item.score
            standings[index] = item.state, (score, item.low, item.high, item.p_hit)
        elif count is not None and now - published[index] >= rules.horizon:
            standings[index] = "observed", (count, None, None, None)
        elif candidate.title:
            counts[index] = count
    estimates = await _estimate(view, scorer, [news[index] for index in counts], [*counts.values()])
    for (index, count), estimate in zip(counts.items(), estimates, strict=True):
        standings[index] = "predicted" if count is None else "forecast", estimate

    def merit(index: int) -> float:
        if (score := standings[index][1][0]) is None:
            return -inf
        return hotness(score, published[index], rules) if request.board == "hot" else score

    ranked = []
    for rank, index in enumerate(sorted(range(len(given)), key=merit, reverse=True), 1):
        candidate, item, (state, (value, low, high, p_hit)) = given[index], live[index], standings[index]
        ranked.append(
            Ranked(
                rank=rank,
                index=index,
                known=item is not None,
                state=state,
                score=value,
                low=low,
                high=high,
                p_hit=p_hit,
                id=item.id if item and candidate.id is None else candidate.id,
                url=candidate.url or (item.url if item else None),
                title=candidate.title or (item.title if item else None),
            )
        )
    return ranked


async def _estimate(view: View, scorer: Scorer, news: list[News], counts: Sequence[float | None]) -> list[_Estimate]:
    """What the engine would make of these events, each with its count so far, if any."""
    if not news:
        return []
    names = [] if scorer.model else [*{name for event in news for name in cold_start.counter_names(event)}]
    typical = await view.store.typical(names)

    def compute() -> list[_Estimate]:
        stories = item_table_of(news)
        if scorer.model:
            predicted = scorer.model.predict(stories)
        else:
            predicted = np.array([cold_start.predict(event, event.published, typical) for event in news])
        ages = [
            0 if n is None else max(e.arrival - e.published, 0) // SECOND for e, n in zip(news, counts, strict=True)
        ]
        trails = [[] if n is None else [age, n, NO_POSITION] for age, n in zip(ages, counts, strict=True)]
        snapshots = Trails.of(trails, np.array(ages, dtype=float), predicted, stories.published)
        return list(zip(*(column.tolist() for column in scorer.estimate(snapshots, stories.topics)), strict=True))

    return compute() if len(news) <= _MAX_ON_THE_LOOP else await asyncio.to_thread(compute)
