"""The settings of the HTTP side."""

from pathlib import Path
from typing import NamedTuple

from newspop.webhooks.settings import Webhooks


class Web(NamedTuple):
    listen: tuple[str, int] = ("127.0.0.1", 8000)
    token: str | None = None
    allow_host: tuple[str, ...] = ()
    allow_origin: tuple[str, ...] = ()
    webhooks: Webhooks = Webhooks()
    token_file: Path | None = None
    """Where to keep a token of our own, if none is given."""
