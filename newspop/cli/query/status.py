import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.query.stores import Location
from newspop_stream.errors import NewspopError

_WATCH_SECONDS = 2


@click.command(cls=Command)
@options.as_json("Print one object.")
@options.option("--watch", is_flag=True, help="Show it afresh every two seconds, until Ctrl-C.")
@options.location
def status(as_json: bool, watch: bool, location: Location) -> None:
    """Show health and live accuracy.

    Exits with 1 if unhealthy: the workers are dead or stuck, the clock is wrong, every source fails, or Redis is away.
    """
    import asyncio
    import json
    import time

    from newspop.monitoring.status import Status, read_status
    from newspop.terminal import printable

    while True:
        found = asyncio.run(read_status(location))
        if as_json:
            print(json.dumps(found.as_json()), flush=True)
        elif watch or isinstance(found, Status):
            if watch:
                click.clear()
            print(*map(printable, found.lines()), sep="\n", flush=True)
        if not watch:
            break
        time.sleep(_WATCH_SECONDS)
    if not (verdict := found.verdict()).is_healthy:
        raise NewspopError(printable(str(verdict)))
