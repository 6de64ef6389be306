import click

from newspop.cli.config import DEFAULT_FILE
from newspop.cli.help import Command
from newspop.terminal import remark
from newspop_stream.errors import NewspopError


@click.command(cls=Command)
def init() -> None:
    """Write a commented newspop.toml here, for `newspop run`."""
    from importlib.resources import files

    try:
        with DEFAULT_FILE.open("xb") as file:
            file.write(files("newspop").joinpath("templates/newspop.toml").read_bytes())
    except FileExistsError:
        raise NewspopError(f"{DEFAULT_FILE} is there already, and is left as it is") from None
    remark(f"wrote {DEFAULT_FILE}: put your feeds in it, then start `newspop run`")
