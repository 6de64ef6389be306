"""Score a batch's posts, and update the top posts of each topic that it has loaded."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from newspop_models.data.items import Floats
from newspop_stream.engine.working_set import WorkingSet
from newspop_stream.events import Post
from newspop_stream.rules.top_posts import KEPT_TEXT_CHARS, ScoredPost, top_posts_of
from newspop_stream.stores.keys import POSTS
from newspop_stream.times import to_datetime

_DECIMALS = 4


class PostModel(Protocol):
    criteria_: list[str]

    def scores(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Each text's chance of being newsworthy, and of meeting each criterion."""


async def update_top_posts(working_set: WorkingSet, posts: Sequence[Post], model: PostModel | None, clock: int) -> None:
    """With no model, new posts are passed over, and old ones still leave."""
    arrived: dict[str, list[ScoredPost]] = defaultdict(list)
    if posts and model:
        for post, scored in zip(posts, await _scored(posts, model), strict=True):
            for topic in post.topics:
                arrived[POSTS + topic].append(scored)
    for key in {*working_set.top_posts, *arrived}:
        old = working_set.top_posts.pop(key, None)
        old_posts = old.posts if old else []
        new = top_posts_of(old_posts + arrived[key], clock)
        if new:
            working_set.top_posts[key] = new
        working_set.touched.add(key)


async def _scored(posts: Sequence[Post], model: PostModel) -> list[ScoredPost]:
    # The paper's model can take longer than Kafka waits for a heartbeat.
    scores, criteria = await asyncio.to_thread(model.scores, [post.text for post in posts])
    rows = zip(posts, scores.round(_DECIMALS).tolist(), criteria.round(_DECIMALS).tolist(), strict=True)
    return [
        ScoredPost(
            id=post.id,
            text=post.text[:KEPT_TEXT_CHARS],
            url=post.url,
            published_at=to_datetime(post.published),
            score=score,
            criteria=dict(zip(model.criteria_, chances, strict=True)),
        )
        for post, score, chances in rows
    ]
