import click

from newspop.cli import options
from newspop_stream.errors import NewspopError

_WATCH_SECONDS = 2


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one object.")
@click.option("--watch", is_flag=True, help="Show it afresh every two seconds, until Ctrl-C.")
@options.redis
@options.prefix
def status(as_json: bool, watch: bool, redis: str, prefix: str) -> None:
    """Show health and live accuracy, from Redis alone.

    Exits with 1 if the workers are dead or stuck.
    """
    import asyncio
    import json

    from newspop.health import Status
    from newspop.terminal import printable
    from newspop_stream.stores.redis import open_redis

    async def show() -> Status:
        async with open_redis(redis, prefix) as store:
            while True:
                found = await Status.read(store)
                if watch and not as_json:
                    click.clear()
                print(
                    *([json.dumps(found.as_json())] if as_json else map(printable, found.lines())), sep="\n", flush=True
                )
                if not watch:
                    return found
                await asyncio.sleep(_WATCH_SECONDS)

    state, is_healthy, cause = asyncio.run(show()).verdict()
    if not is_healthy:
        raise NewspopError(f"{state}: {cause}")
