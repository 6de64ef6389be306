"""Options for the HTTP side, which `serve` and `run` share."""

import re
from functools import wraps
from typing import Any

from newspop.api.settings import Web
from newspop.api.tokens import checked_token, users_token_file
from newspop.cli.options.building import Command, section, setting
from newspop.cli.options.values import listen_address
from newspop.cli.options.webhooks import webhooks
from newspop_stream.errors import NewspopError


def _host(text: str) -> str:
    if not re.fullmatch(r"\*|[a-z0-9_.-]+", name := text.lower().removesuffix(".")):
        raise NewspopError(f"--allow-host {text}: write a name alone, like news.example.com")
    return name


def _origin(text: str) -> str:
    if not re.fullmatch(r"\*|https?://[^/?#@*\s]+", origin := text.lower().removesuffix("/")):
        raise NewspopError(f"--allow-origin {text}: write a scheme and a host, like https://example.com")
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


def web(command: Command) -> Command:
    """Add the HTTP options. The command gets them as one argument, `web`."""

    @wraps(command)
    def with_web(**arguments: Any) -> Any:
        arguments["token_file"] = users_token_file()
        chosen = Web(**{name: arguments.pop(name) for name in Web._fields})
        return command(web=chosen, **arguments)

    return section(
        "Dashboard and API",
        setting(
            "--listen",
            type=listen_address,
            default="127.0.0.1:8000",
            metavar="[HOST:]PORT",
            help="Whoever can reach this address can read the boards and the status.",
        ),
        setting(
            "--token",
            type=checked_token,
            metavar="SECRET",
            show_default=False,
            help="Posted events must carry it. Without one, a token is made, and the log names its file.",
        ),
        setting(
            "--allow-host",
            type=_host,
            multiple=True,
            metavar="NAME",
            help="A public name that this server goes by, as behind a reverse proxy; * for any. Repeatable.",
        ),
        setting(
            "--allow-origin",
            type=_origin,
            multiple=True,
            metavar="URL",
            help="A site whose pages may read the API, like https://example.com; * for any. Repeatable.",
        ),
        webhooks,
    )(with_web)
