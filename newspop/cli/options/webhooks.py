"""Options for webhooks, which `serve` and `run` share."""

from functools import wraps
from typing import Any

import click

from newspop.cli.options.building import Command, section, setting
from newspop.cli.options.values import Number
from newspop.webhooks.settings import HOW_TO_MAKE_A_SECRET, Webhooks, endpoint, signing_key
from newspop_stream.errors import NewspopError


def webhooks(command: Command) -> Command:
    """Passed on as `webhooks`."""

    @wraps(command)
    def with_webhooks(
        webhook: tuple[str, ...], webhook_secret: tuple[str, ...], webhook_top: int, webhook_p_hit: float, **others: Any
    ) -> Any:
        if webhook and not webhook_secret:
            raise NewspopError(f"--webhook needs --webhook-secret; {HOW_TO_MAKE_A_SECRET}")
        endpoints = {found.name: found for found in map(endpoint, webhook)}
        keys = tuple(map(signing_key, webhook_secret))
        return command(webhooks=Webhooks(tuple(endpoints.values()), keys, webhook_top, webhook_p_hit), **others)

    return section(
        "Webhooks",
        setting(
            "--webhook",
            multiple=True,
            metavar="URL",
            show_default=False,
            help="Tell this URL when an item enters a topic's first places, or is likely to be a hit. Repeatable.",
        ),
        setting(
            "--webhook-secret",
            multiple=True,
            metavar="whsec_...",
            show_default=False,
            help="Signs webhooks. Give two while you change it.",
        ),
        setting(
            "--webhook-top",
            type=click.IntRange(0, 100),
            default=Webhooks.top,
            metavar="K",
            help="How many of a hot board's places are the first; 0 sends none of these.",
        ),
        setting(
            "--webhook-p-hit",
            type=Number(0, 1),
            default=Webhooks.p_hit,
            metavar="CHANCE",
            help="A hit is likely once p_hit is above this; 1 sends none of these.",
        ),
    )(with_webhooks)
