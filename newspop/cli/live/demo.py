import click

from newspop.api.settings import Web
from newspop.cli import options
from newspop.cli.help import Command


@click.command(cls=Command)
@options.option(
    "--seconds", type=options.Number(0, 86_400), help="How long it runs.  [default: until Ctrl-C; 30 when piped]"
)
@options.option(
    "--listen",
    type=options.listen_address,
    default="8000",
    metavar="[HOST:]PORT",
    help="For the dashboard.  [default: 8000, or else any free port]",
)
def demo(seconds: float | None, listen: tuple[str, int]) -> None:
    """Watch it work on a synthetic stream, here and in a browser.

    It needs no server. It fits a model on two made-up weeks, then plays on from there.
    Items are predicted on arrival, forecast as feedback comes, and observed at the horizon.
    """
    from newspop.live.demo import run_demo
    from newspop.live.shutdown import run_until_signalled

    run_until_signalled(run_demo(seconds, Web(listen)))
