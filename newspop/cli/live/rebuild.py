from pathlib import Path

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.terminal import remark


@click.command(cls=Command)
@options.option("--data", type=Path, metavar="DIR", help="Rebuild this folder of `newspop run`, not Redis.")
@options.redis
@options.prefix
@options.option("--yes", is_flag=True, help="Do not ask first.")
def rebuild(data: Path | None, redis: str, prefix: str, yes: bool) -> None:
    """Forget the boards, so that the input is read again. The serving model stays.

    This is the way back from a stored clock that is ahead of the present. Stop the workers, or `run`, first.
    What is older than Kafka's retention, or than the journal, does not come back.
    """
    import asyncio

    from newspop.live.rebuilding import rebuild_folder, rebuild_redis

    if not yes:
        click.confirm(f"Forget the boards in {data or f'Redis, under the prefix {prefix}'}?", abort=True, err=True)
    asyncio.run(rebuild_folder(data) if data else rebuild_redis(redis, prefix))
    remark(f"start {'`newspop run`' if data else 'the workers'} to read the input again")
