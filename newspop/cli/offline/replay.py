from pathlib import Path
from typing import TYPE_CHECKING

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.files.opening import FileOptions
from newspop_stream.errors import NewspopError
from newspop_stream.rules.settings import Rules

if TYPE_CHECKING:
    from newspop_stream.learning.model_files import PostScorer


@click.command(cls=Command)
@options.files
@options.model("A model from `newspop train`. With none, it starts cold.")
@options.post_model
@options.option("--until", metavar="TIME", help="Run the clock to this time, not to the last arrival.")
@options.option(
    "--scores-out",
    type=click.Path(path_type=Path),
    metavar="F.csv",
    help="Write at,id,score,state for every change.",
)
@options.option("--redis", metavar="URL", help="Keep the state in this Redis, replacing an earlier replay's.")
@options.option("--topic", metavar="TOPIC", help="Print only this topic's board.")
@options.option(
    "--expect", type=click.Path(path_type=Path), metavar="FILE", help="Fail, with a diff, unless the boards are these."
)
@options.option("--update", is_flag=True, help="Write the --expect file.")
@options.option(
    "--serve",
    type=options.listen_address,
    metavar="[HOST:]PORT",
    help="Play into the dashboard here, until Ctrl-C.",
)
@options.option("--speed", type=options.Number(1, 1e9), default=600, metavar="N", help="With --serve.  [default: 600]")
@options.option("--from", "start", metavar="TIME", help="With --serve: play what comes before this at once.")
@options.board
@options.freeze
@options.file_options
@options.prefix
@options.rules
def replay(
    files: tuple[Path, ...],
    model_file: Path | None,
    post_model: "PostScorer | None",
    until: str | None,
    scores_out: Path | None,
    redis: str | None,
    topic: str | None,
    expect: Path | None,
    update: bool,
    serve: tuple[str, int] | None,
    speed: float,
    start: str | None,
    board: str,
    k: int,
    as_json: bool,
    freeze: bool,
    file_options: FileOptions,
    prefix: str,
    rules: Rules,
) -> None:
    """Run files through the production logic, and print the boards.

    They are recordings or histories, in JSON Lines, CSV, TSV or Parquet, gzipped or not, and are merged by arrival.
    The result is the same every time. It needs no server, and uses Redis only if --redis is on the command line.
    """
    from newspop.api.settings import Web
    from newspop.live import logs
    from newspop.live.shutdown import run_until_signalled
    from newspop.offline.expectations import differences, write_expected
    from newspop.offline.replaying import ReplayJob
    from newspop.query.boards import print_boards
    from newspop.query.posts import POSTS_BOARD
    from newspop.terminal import printable, remark
    from newspop_stream.times import format_time

    if update and not expect:
        raise click.UsageError("--update needs --expect FILE")
    if (serve and (expect or scores_out)) or (start and not serve):
        raise click.UsageError("--from needs --serve, which goes with neither --expect nor --scores-out")
    job = ReplayJob(
        files=files,
        file_options=file_options,
        rules=rules,
        model=model_file,
        until=options.read_moment(until, "--until", file_options.mapping.zone),
        freeze=freeze,
        scores_out=scores_out,
        redis=redis,
        prefix=prefix,
        post_model=post_model,
    )
    if serve:
        logs.configure("text")
        first = options.read_moment(start, "--from", file_options.mapping.zone)
        run_until_signalled(job.serve(Web(serve), first, speed))
        return
    boards, now = job.boards(topic, board, k)
    if not any(boards.values()):
        kind = "post" if board == POSTS_BOARD else "item"
        has_posts_board = post_model is not None and board != POSTS_BOARD
        hint = "--board posts shows the posts, and " if has_posts_board else ""
        remark(f"no {kind} is ranked at {format_time(now)}; {hint}--until shows the boards at another time")
    if expect is None:
        print_boards(boards, board, now, as_json)
    elif update:
        write_expected(boards, expect)
        remark(f"wrote {expect}")
    else:
        diff = differences(boards, expect)
        if diff:
            print(*map(printable, diff), sep="\n")
            raise NewspopError(f"the boards differ from {expect}; --update accepts them")
        remark(f"the boards match {expect}")
