import click

from newspop.cli import options
from newspop.terminal import remark


@click.command()
@click.argument("topic", required=False)
@options.board
@options.redis
@options.prefix
def top(topic: str | None, board: str, k: int, as_json: bool, redis: str, prefix: str) -> None:
    """Print the live boards: TOPIC's, or every topic's.

    A + after a score marks a partial count, one that an outage cut short.
    """
    import asyncio

    from newspop.boards import print_boards, read_boards
    from newspop_stream.stores.redis import open_redis

    async def show() -> None:
        async with open_redis(redis, prefix) as store:
            boards = await read_boards(store, topic, board, k)
            print_boards(boards, int((await store.meta()).get("clock", 0)), as_json)
            if not any(boards.values()):
                known = ", ".join((await store.topics())[:20])
                remark(f"no items in {topic}; topics: {known}" if known else f"no items under the prefix {prefix}")

    asyncio.run(show())
