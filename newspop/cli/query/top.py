import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.query.stores import Location, open_store
from newspop.terminal import remark

_TOPICS_NAMED = 20


@click.command(cls=Command)
@click.argument("topic", required=False)
@options.board
@options.location
def top(topic: str | None, board: str, k: int, as_json: bool, location: Location) -> None:
    """Print the live boards: TOPIC's, or every topic's.

    A + after a score marks a partial count, one that an outage cut short.
    """
    import asyncio

    from newspop.query.boards import print_boards, read_boards, topics_of
    from newspop.query.posts import POSTS_BOARD, post_topics

    async def show() -> None:
        async with open_store(location) as store:
            boards = await read_boards(store, topic, board, k)
            print_boards(boards, board, int((await store.meta()).get("clock", 0)), as_json)
            if any(boards.values()):
                return
            topics = ", ".join((await topics_of(store, board))[:_TOPICS_NAMED])
            kind = "posts" if board == POSTS_BOARD else "items"
            if not topics:
                remark(f"no {kind} {location}")
            elif topic:
                remark(f"no {kind} in {topic}; topics: {topics}")
            else:
                remark(f"no {kind} are on the {board} board yet")
            if board != POSTS_BOARD and await post_topics(store):
                remark("--board posts shows the posts")

    asyncio.run(show())
