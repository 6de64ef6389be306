"""The most newsworthy recent posts of a topic.

A post can reach the first `SHOWN` only while fewer than that many newer posts beat it, since those will outlast
it. Keeping just such posts makes the first `SHOWN` exact, and takes a few hundred of a million.
"""

import heapq
from collections.abc import Iterable
from datetime import datetime

from msgspec import Struct

from newspop_stream.times import DAY, to_millis

SHOWN = 20
POST_LIFE = DAY
KEPT_TEXT_CHARS = 1000
# Reached only if scores keep falling with time.
_MAX_KEPT = 500


class ScoredPost(Struct, gc=False):
    id: str
    text: str
    url: str | None
    published_at: datetime
    score: float
    criteria: dict[str, float]


class TopPosts(Struct, gc=False):
    """The document at `newspop:posts:<topic>`."""

    posts: list[ScoredPost]
    """Best first."""
    due: int
    """When the oldest leaves."""


def top_posts_of(posts: Iterable[ScoredPost], clock: int) -> TopPosts | None:
    """The posts worth keeping, or None if there are none. Of two with one id, the first is kept."""
    by_id: dict[str, ScoredPost] = {}
    for post in posts:
        by_id.setdefault(post.id, post)
    best_of_newer: list[float] = []  # A heap of the `SHOWN` best scores so far, going from new to old.
    kept = []
    for post in sorted(by_id.values(), key=lambda post: (post.published_at, post.score, post.id), reverse=True):
        if len(best_of_newer) < SHOWN:
            heapq.heappush(best_of_newer, post.score)
        elif post.score > best_of_newer[0]:
            heapq.heapreplace(best_of_newer, post.score)
        else:
            continue
        if _leaves_at(post) >= clock:
            kept.append(post)
    kept = sorted(kept, key=lambda post: -post.score)[:_MAX_KEPT]
    return TopPosts(kept, min(map(_leaves_at, kept))) if kept else None


def _leaves_at(post: ScoredPost) -> int:
    return to_millis(post.published_at) + POST_LIFE
