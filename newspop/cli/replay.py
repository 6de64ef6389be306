from pathlib import Path

import click

from newspop.cli import input_options, options
from newspop.terminal import FileOptions
from newspop_stream.rules.settings import Rules


@click.command()
@options.files
@options.model("A model from `newspop train`. With none, it starts cold.")
@click.option("--until", metavar="TIME", help="Run the clock to this time, not to the last arrival.")
@click.option(
    "--scores-out",
    type=click.Path(path_type=Path),
    metavar="F.csv",
    help="Write at,id,score,state for every change.",
)
@click.option("--redis", metavar="URL", help="Keep the state in this Redis, replacing an earlier replay's.")
@click.option("--topic", metavar="TOPIC", help="Print only this topic's board.")
@options.board
@options.freeze
@input_options.reading
@options.prefix
@options.rules
def replay(
    files: tuple[Path, ...],
    model_file: Path | None,
    until: str | None,
    scores_out: Path | None,
    redis: str | None,
    topic: str | None,
    board: str,
    k: int,
    as_json: bool,
    freeze: bool,
    reading: FileOptions,
    prefix: str,
    rules: Rules,
) -> None:
    """Run recordings or histories through the production logic, and print the boards.

    Files are JSON Lines, CSV, TSV or Parquet, gzipped or not, and are merged by arrival. The result is the same
    every time. It needs no server, and uses Redis only if --redis is on the command line.
    """
    import asyncio

    from newspop.boards import print_boards, read_boards
    from newspop.replaying import play, replay_store
    from newspop.terminal import file_reader, merged_events, remark
    from newspop_stream.engine.engine import Engine
    from newspop_stream.learning.model_files import open_scorer
    from newspop_stream.learning.registry import seed
    from newspop_stream.replay import Replay
    from newspop_stream.times import format_time

    end = options.read_moment(until, "--until", reading.mapping.zone)
    model = options.file_bytes(model_file) if model_file else None
    scorer = None if model is None else open_scorer(model, str(model_file), rules.horizon)

    async def run() -> None:
        async with replay_store(redis, prefix, rules) as store:
            if model:
                await seed(store, model, next(iter(events)).arrival)
            now = await play(Replay(Engine(store, rules, scorer), learn=not freeze), events, end, scores_out, reader)
            boards = await read_boards(store, topic, board, k)
        print_boards(boards, now, as_json)
        if not any(boards.values()):
            remark(f"no item is ranked at {format_time(now)}; --until shows the boards at another time")

    with file_reader(rules.horizon, reading) as reader, merged_events(reader, files) as events:
        asyncio.run(run())
