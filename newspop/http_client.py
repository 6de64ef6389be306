"""What all our HTTP clients share: the user agent, and the reading of `Retry-After`."""

from collections.abc import Mapping
from importlib.metadata import version

from newspop_models.data.spellings import read_time
from newspop_stream.times import SECOND, to_millis, wall_time

USER_AGENT = f"newspop/{version('newspop')}"


def retry_after(headers: Mapping[str, str]) -> float:
    """How many seconds the server asks us to wait.

    >>> [retry_after({"Retry-After": text}) for text in ("120", "Wed, 21 Oct 2015 07:28:00 GMT", "soon")]
    [120.0, 0, 0]
    """
    text = headers.get("Retry-After", "0")
    try:
        return float(text) if text.isdecimal() else max((to_millis(read_time(text)) - wall_time()) / SECOND, 0)
    except ValueError:
        return 0
