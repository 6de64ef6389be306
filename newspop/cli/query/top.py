import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.terminal import remark


@click.command(cls=Command)
@click.argument("topic", required=False)
@options.board
@options.redis
@options.prefix
def top(topic: str | None, board: str, k: int, as_json: bool, redis: str, prefix: str) -> None:
    """Print the live boards: TOPIC's, or every topic's.

    A + after a score marks a partial count, one that an outage cut short.
    """
    import asyncio

    from newspop.query.boards import print_boards, read_boards, topics_of
    from newspop.query.posts import POSTS_BOARD, post_topics
    from newspop_stream.stores.redis.store import open_redis

    async def show() -> None:
        async with open_redis(redis, prefix) as store:
            boards = await read_boards(store, topic, board, k)
            print_boards(boards, board, int((await store.meta()).get("clock", 0)), as_json)
            if not any(boards.values()):
                known = ", ".join((await topics_of(store, board))[:20])
                kind = "posts" if board == POSTS_BOARD else "items"
                place = f"in {topic}; topics: {known}" if known and topic else f"under the prefix {prefix}"
                remark(f"no {kind} are on the {board} board yet" if known and not topic else f"no {kind} {place}")
                if board != POSTS_BOARD and await post_topics(store):
                    remark("--board posts shows the posts")

    asyncio.run(show())
