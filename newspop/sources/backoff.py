"""How long to leave a service alone after it has failed."""

import asyncio
import logging
import re

import aiohttp

from newspop.http_client import retry_after
from newspop.sources.checks import note_failure

logger = logging.getLogger(__name__)

FAULTS = (aiohttp.ClientError, OSError)
_LONGEST_SECONDS = 120
_LONGEST_ASKED_SECONDS = 3600


class Backoff:
    def __init__(self, service: str, first_seconds: float) -> None:
        self.failures = 0
        """In a row. Set it to 0 after a success."""
        self._service, self._first = service, first_seconds

    async def after(self, error: Exception, cause: str | None = None) -> None:
        """Report the failure, and wait."""
        cause = cause or cause_of(error)
        note_failure(cause)
        ours = min(self._first * 2 ** min(self.failures, 20), _LONGEST_SECONDS)
        headers = error.headers if isinstance(error, aiohttp.ClientResponseError) else None
        asked = retry_after(headers) if headers else 0
        pause = max(ours, min(asked, _LONGEST_ASKED_SECONDS))
        self.failures += 1
        logger.warning("%s: %s; trying again in %.3g s", self._service, cause, pause)
        await asyncio.sleep(pause)


def cause_of(error: Exception) -> str:
    """Without anything that may be a URL or a part of one, which can hold a secret.

    >>> cause_of(OSError("no reply from https://example.org/?key=1 in 5 s"))
    'no reply from ... in 5 s'
    """
    if isinstance(error, aiohttp.ClientResponseError):
        return f"it answered with status {error.status}"
    words = ["..." if re.search(r"[/?@=]", word) else word for word in str(error).split()]
    return " ".join(words) or "it does not answer"
