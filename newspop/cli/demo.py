import click


@click.command()
@click.option("--seconds", type=click.FloatRange(0, 86_400), default=30, show_default=True, help="How long it runs.")
def demo(seconds: float) -> None:
    """Watch the whole loop on a synthetic stream; needs no server.

    Fits a model on two made-up weeks, then plays four more days. Items are predicted on arrival,
    forecast as feedback comes, and observed at the horizon.
    """
    import asyncio

    from newspop.demo import run_demo

    asyncio.run(run_demo(seconds))
