"""Read the most newsworthy recent posts from a store, and show them."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import msgspec

from newspop.terminal import age, printable
from newspop_stream.rules.top_posts import SHOWN
from newspop_stream.stores.keys import POST_TOPICS, POSTS
from newspop_stream.stores.protocol import Store

if TYPE_CHECKING:
    from rich.table import Table

POSTS_BOARD = "posts"
_MAX_TOPICS = 10_000
_MET = 0.5


async def post_topics(store: Store) -> list[str]:
    """That of the best post comes first."""
    board, name = POST_TOPICS
    return await store.ranked(board, [name], _MAX_TOPICS)


async def read_posts(store: Store, topics: Sequence[str], k: int) -> dict[str, list[dict[str, Any]]]:
    """Each topic's first k. Beyond `SHOWN` a shelf has gaps, so it gives no more."""
    shelves = await store.records([POSTS + topic for topic in topics])
    return {
        topic: msgspec.json.decode(shelf)["posts"][: min(k, SHOWN)] if shelf else []
        for topic, shelf in zip(topics, shelves, strict=True)
    }


async def best_posts(store: Store, topics: Sequence[str], k: int) -> list[dict[str, Any]]:
    """The first k of topics that are in the order of `post_topics`, each post once and with a `topic`."""
    best: list[dict[str, Any]] = []
    for start in range(0, len(topics), SHOWN):
        shelves = await read_posts(store, topics[start : start + SHOWN], k)
        found = [post | {"topic": topic} for topic, posts in shelves.items() for post in posts]
        if len(best) == k and all(post["score"] < best[-1]["score"] for post in found):
            break
        by_id = {post["id"]: post for post in best + found}
        best = sorted(by_id.values(), key=lambda post: -post["score"])[:k]
    return best


def posts_table(topic: str, posts: Sequence[Mapping[str, Any]], now: int, width: int) -> "Table":
    from rich.table import Table
    from rich.text import Text

    table = Table(title=Text(printable(topic), "bold"), title_justify="left", box=None, header_style="dim")
    table.add_column("#", justify="right", style="dim", min_width=2)
    table.add_column("score", justify="right", min_width=5, no_wrap=True)
    table.add_column("age", justify="right", min_width=3, no_wrap=True)
    table.add_column("post", max_width=(text_width := max(10, width - 18)))
    for rank, post in enumerate(posts, 1):
        cell = Text(printable(post["text"]))
        cell.truncate(text_width, overflow="ellipsis")
        for place, (name, chance) in enumerate(post["criteria"].items()):
            cell.append(", " if place else "\n", "dim")
            cell.append(f"{printable(name)} {chance:.0%}", "green" if chance >= _MET else "dim")
        table.add_row(str(rank), f"{post['score']:.0%}", age(post["published_at"], now), cell)
    return table
