"""Routes that score what the caller brings: draft headlines, and a list to rerank. They write nothing."""

import asyncio
from collections.abc import Sequence
from datetime import UTC
from functools import partial
from http import HTTPStatus
from math import inf
from typing import Annotated, Literal, NamedTuple

from fastapi import APIRouter, HTTPException
from pydantic import BaseModel, ConfigDict, Field

from newspop.api.schemas import Effect, Estimate, Reply, problems
from newspop.api.view import Moment, View
from newspop.files.row_events import Line
from newspop.query.items import find_items
from newspop_models.data.fields import canonical_topics
from newspop_models.explanation import text_effects
from newspop_models.scorer import Scorer
from newspop_stream.engine.scoring.model_input import estimate_news, item_table_of
from newspop_stream.events import MAX_ID_CHARS, MAX_NUMBER, MAX_TOPICS, News
from newspop_stream.messages.schema import Id, Name, NewsMessage, Time
from newspop_stream.rules import cold_start
from newspop_stream.rules.identity import canonical_url
from newspop_stream.rules.item import Item, State, hotness
from newspop_stream.stores.keys import HOT

MAX_ITEMS = 1000
MAX_EXPLAINED = 20

# Beside a busy event loop, a thread waits longer for the GIL than so few items take.
_MAX_ON_THE_LOOP = 128
_NOWHERE = Line("request", 0)

Text = Annotated[str, Field(max_length=100_000)]
ShortText = Annotated[str, Field(max_length=4 * MAX_ID_CHARS)]
Topics = Name | Annotated[list[Name], Field(max_length=MAX_TOPICS)]


class _Outcome(NamedTuple):
    state: State | None = None
    score: float | None = None
    low: float | None = None
    high: float | None = None
    p_hit: float | None = None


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

    def news(self, now: int, default_topic: Topics | None = None) -> News:
        """The event that a message with these fields would be, if it arrived now."""
        message = NewsMessage(
            title=self.title, headline=self.headline, source=self.source, url=self.url, published_at=self.published_at
        )
        link = canonical_url(self.url) if self.url else None
        topics = canonical_topics(self.topic or default_topic or [])
        return message.news(item_id="", link=link, topics=topics, arrival=now, origin=_NOWHERE, zone=UTC)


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
        now, _ = await view.moment()
        version, scorer = await view.serving()
        news = [draft.news(now) for draft in request.drafts]
        estimates = await _estimate(view, scorer, news)
        model = scorer.model if request.explain else None
        drafts = []
        for draft, (value, low, high, p_hit) in zip(news, estimates, strict=True):
            effects = await asyncio.to_thread(text_effects, model, item_table_of([draft])) if model else []
            drafts.append(ScoredDraft(title=draft.title, score=value, low=low, high=high, p_hit=p_hit, effects=effects))
        return ScoredDrafts(model_version=version, drafts=drafts)

    @routes.post("/api/rerank")
    async def rerank(request: Candidates) -> Reranked:
        """Order your own list, best first: live items by their scores, and the others by their predictions."""
        moment = await view.moment()
        version, scorer = await view.serving()
        return Reranked(model_version=version, items=await _rerank(view, scorer, moment, request))

    return routes


async def _rerank(view: View, scorer: Scorer, moment: Moment, request: Candidates) -> list[Ranked]:
    now, rules = moment
    candidates = request.items
    news = [candidate.news(now, request.topic) for candidate in candidates]
    ids = [None if candidate.id is None else str(candidate.id) for candidate in candidates]
    live = await find_items(view.store, [(item_id, event.link) for item_id, event in zip(ids, news, strict=True)])
    published = [(item or event).published for item, event in zip(live, news, strict=True)]

    outcomes = [_Outcome()] * len(candidates)
    counts_to_estimate: dict[int, float | None] = {}
    for index, (candidate, item) in enumerate(zip(candidates, live, strict=True)):
        count = candidate.count if candidate.published_at else None
        if item:
            score = item.predicted if item.score is None else item.score
            outcomes[index] = _Outcome(item.state, score, item.low, item.high, item.p_hit)
        elif count is not None and now - published[index] >= rules.horizon:
            outcomes[index] = _Outcome("observed", count)
        elif candidate.title:
            counts_to_estimate[index] = count
    to_estimate = [news[index] for index in counts_to_estimate]
    estimates = await _estimate(view, scorer, to_estimate, list(counts_to_estimate.values()))
    for (index, count), estimate in zip(counts_to_estimate.items(), estimates, strict=True):
        outcomes[index] = _Outcome("predicted" if count is None else "forecast", *estimate)

    def sort_key(index: int) -> float:
        score = outcomes[index].score
        if score is None:
            return -inf
        return hotness(score, published[index], rules) if request.board == HOT else score

    order = sorted(range(len(candidates)), key=sort_key, reverse=True)
    return [
        _ranked(rank, index, candidates[index], live[index], outcomes[index]) for rank, index in enumerate(order, 1)
    ]


def _ranked(rank: int, index: int, candidate: Candidate, item: Item | None, outcome: _Outcome) -> Ranked:
    return Ranked(
        rank=rank,
        index=index,
        known=item is not None,
        state=outcome.state,
        score=outcome.score,
        low=outcome.low,
        high=outcome.high,
        p_hit=outcome.p_hit,
        id=item.id if item and candidate.id is None else candidate.id,
        url=candidate.url or (item.url if item else None),
        title=candidate.title or (item.title if item else None),
    )


async def _estimate(
    view: View, scorer: Scorer, news: list[News], counts: Sequence[float | None] | None = None
) -> list[tuple[float, float, float, float]]:
    if not news:
        return []
    names = [] if scorer.model else [*{name for event in news for name in cold_start.counter_names(event)}]
    compute = partial(estimate_news, scorer, news, counts, await view.store.typical(names))
    return compute() if len(news) <= _MAX_ON_THE_LOOP else await asyncio.to_thread(compute)
