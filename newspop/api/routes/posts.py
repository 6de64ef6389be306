"""The route that gives the most newsworthy recent posts."""

from datetime import datetime
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query

from newspop.api.backend import Backend
from newspop.api.cache import ShortCache
from newspop.api.schemas import Reply
from newspop.api.view import View
from newspop.monitoring.status import Status
from newspop.query.posts import best_posts, post_topics
from newspop_models.data.fields import canonical_topics
from newspop_stream.events import MAX_NAME_CHARS
from newspop_stream.rules.top_posts import SHOWN
from newspop_stream.times import to_datetime


class Post(Reply):
    id: str
    text: str
    topic: str
    """One of its topics."""
    url: str | None
    """As its sender gave it: check the scheme before you make it a link."""
    published_at: datetime
    score: float
    """The chance that it is newsworthy."""
    criteria: dict[str, float]
    """The chance that it meets each."""


class Posts(Reply):
    now: datetime
    topic: str | None
    scores_posts: bool
    """False while no worker has a model for posts."""
    posts: list[Post]


def router(backend: Backend, view: View) -> APIRouter:
    routes = APIRouter(tags=["posts"])
    replies: ShortCache[Posts] = ShortCache()

    async def compute(topics: list[str], limit: int) -> Posts:
        best = await best_posts(view.store, topics or await post_topics(view.store), limit)
        status = await backend.status()
        return Posts(
            now=to_datetime((await view.moment()).now),
            topic=topics[0] if topics else None,
            scores_posts=isinstance(status, Status) and status.scores_posts,
            posts=list(map(Post.model_validate, best)),
        )

    @routes.get("/api/posts")
    async def posts(
        topic: Annotated[str, Query(max_length=MAX_NAME_CHARS, description="Without one, all are merged.")] = "",
        limit: Annotated[int, Query(ge=1, le=SHOWN)] = 10,
    ) -> Posts:
        """The most newsworthy posts of the last day, best first."""
        topics = canonical_topics(topic)
        return await replies.get((*topics, limit), partial(compute, topics, limit))

    return routes
