"""Read boards from a store, and show them."""

import json
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from newspop.query.posts import POSTS_BOARD, post_topics, posts_table, read_posts
from newspop.terminal import age, output_console, printable
from newspop_models.data.fields import canonical_topics
from newspop_stream.stores.keys import RISING, item_key
from newspop_stream.stores.protocol import Store

if TYPE_CHECKING:
    from rich.table import Table

Boards = Mapping[str, Sequence[Mapping[str, Any]]]

_STATE_STYLES = {"predicted": "cyan", "forecast": "yellow", "observed": "green"}


async def topics_of(store: Store, board: str) -> list[str]:
    return sorted(await post_topics(store)) if board == POSTS_BOARD else await store.topics()


async def read_boards(store: Store, topic: str | None, board: str, k: int) -> Boards:
    topics = await topics_of(store, board) if topic is None else canonical_topics(topic)
    if board == POSTS_BOARD:
        return await read_posts(store, topics, k)
    return {name: await _first_items(store, board, name, k) for name in topics}


async def _first_items(store: Store, board: str, topic: str, k: int) -> list[dict[str, Any]]:
    ids = await store.ranked(board, [topic], k)
    documents = await store.records([item_key(item_id) for item_id in ids])
    # An item may leave between the two reads.
    return [json.loads(document) for document in documents if document]


def print_boards(boards: Boards, board: str, now: int, as_json: bool) -> None:
    if as_json:
        print(json.dumps(boards))
        return
    console = output_console()
    table = posts_table if board == POSTS_BOARD else partial(board_table, with_gain=board == RISING)
    for topic, items in boards.items():
        if items:
            console.print(table(topic, items, now, console.width), "")


def board_table(
    topic: str, items: Sequence[Mapping[str, Any]], now: int, width: int, with_gain: bool = False
) -> "Table":
    from rich.table import Table
    from rich.text import Text

    table = Table(title=Text(printable(topic), "bold"), title_justify="left", box=None, header_style="dim")
    source_width = min(24, width // 6)
    table.add_column("#", justify="right", style="dim", min_width=2)
    if with_gain:
        table.add_column("next hour", justify="right", min_width=9, no_wrap=True)
    table.add_column("score", justify="right", min_width=7, no_wrap=True)
    table.add_column("state", min_width=9, no_wrap=True)
    table.add_column("age", justify="right", min_width=3, no_wrap=True)
    table.add_column("source", max_width=source_width, no_wrap=True, style="dim")
    table.add_column("title", max_width=max(10, width - source_width - 37 - 11 * with_gain), no_wrap=True)
    for rank, item in enumerate(items, 1):
        score = f"{item['score']:,.{0 if item['score'] >= 10 or item['state'] == 'observed' else 1}f}"
        table.add_row(
            str(rank),
            *([f"{item['next_hour']:+,.1f}"] if with_gain else []),
            score + "+" * item["partial"],
            Text(item["state"], _STATE_STYLES[item["state"]]),
            age(item["published_at"], now),
            Text(printable(item["source"] or "")),
            Text(printable(item["title"][:width])),
        )
    return table
