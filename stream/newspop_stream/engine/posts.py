"""Score a batch's posts, and bring the shelves that it has read up to date."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Protocol

from newspop_models.data.items import Floats
from newspop_stream.engine.working_set import POSTS, WorkingSet
from newspop_stream.events import Post
from newspop_stream.rules.top_posts import KEPT_TEXT_CHARS, ScoredPost, top_posts_of
from newspop_stream.times import to_datetime

_DECIMALS = 4


class PostModel(Protocol):
    criteria_: list[str]

    def scores(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Each text's chance of being newsworthy, and of meeting each criterion."""


async def shelve(working_set: WorkingSet, posts: Sequence[Post], model: PostModel | None, clock: int) -> None:
    """With no model, new posts are passed over, and old ones still leave."""
    arrived: dict[str, list[ScoredPost]] = defaultdict(list)
    if posts and model:
        # The paper's model can take longer than Kafka waits for a heartbeat.
        scored = await asyncio.to_thread(model.scores, [post.text for post in posts])
        scores, criteria = (figures.round(_DECIMALS).tolist() for figures in scored)
        for post, score, met in zip(posts, scores, criteria, strict=True):
            shown = post.id, post.text[:KEPT_TEXT_CHARS], post.url, to_datetime(post.published)
            for topic in post.topics:
                arrived[POSTS + topic].append(ScoredPost(*shown, score, dict(zip(model.criteria_, met, strict=True))))
    for key in {*working_set.shelves, *arrived}:
        held = working_set.shelves.pop(key, None)
        if shelf := top_posts_of([*(held.posts if held else ()), *arrived[key]], clock):
            working_set.shelves[key] = shelf
        working_set.touched.add(key)
