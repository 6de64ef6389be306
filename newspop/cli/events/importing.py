from pathlib import Path

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop_stream.errors import NewspopError


@click.group("import")
def importing() -> None:
    """Turn a public data set into a history or a recording."""


@importing.command(cls=Command)
@click.argument("news", type=options.existing_file, metavar="News_Final.csv")
@click.argument("slices", nargs=-1, type=options.existing_file, metavar="[SLICES]...")
@options.out("Where to write the CSV; a name ending in .gz is compressed.")
@options.option(
    "--platform",
    "platforms",
    type=click.Choice(["facebook", "googleplus", "linkedin"], case_sensitive=False),
    multiple=True,
    help="Count only this platform. Repeatable.  [default: all three]",
)
@options.strict
def uci(news: Path, slices: tuple[Path, ...], out: Path, platforms: tuple[str, ...], strict: bool) -> None:
    """Moniz and Torgo's "News Popularity in Multiple Social Media Platforms".

    News_Final.csv alone gives a history, whose count is the sum over the platforms. With time-slice files,
    such as Facebook_Economy.csv, it gives a recording with a reading every 20 minutes.
    """
    from itertools import chain

    from newspop.files.opening import FileOptions, file_reader
    from newspop.files.output import as_text, csv_rows
    from newspop.offline import uci
    from newspop.terminal import progress, remark

    platforms = tuple(dict.fromkeys(platforms)) or uci.PLATFORMS
    chosen = [path for path in slices if uci.platform_of(path) in platforms]
    if slices and not chosen:
        raise NewspopError(f"no time-slice file is of {' or '.join(platforms)}")
    columns = uci.RECORDING_COLUMNS if slices else uci.HISTORY_COLUMNS
    size = sum(path.stat().st_size for path in (news, *chosen))
    with file_reader(0, FileOptions(strict)) as reader:
        with csv_rows(out, columns) as write, progress("importing", size) as reader.on_progress:
            importer = uci.Importer(reader)
            rows = chain(importer.news(news, () if slices else platforms), *map(importer.readings, chosen))
            write([as_text(v) if isinstance(v, str) else v for v in map(row.get, columns)] for row in rows)
        remark(f"wrote a {'recording' if slices else 'history'} to {out}")
