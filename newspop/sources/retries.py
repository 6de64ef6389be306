"""What a source does when its service fails: report the failure, and wait before the next try."""

import asyncio
import logging
import re

import aiohttp

from newspop.http_client import retry_after
from newspop.sources.reporting import note_failure
from newspop_stream.backoff import Backoff

logger = logging.getLogger(__name__)

FAULTS = (aiohttp.ClientError, OSError)
_LONGEST_SECONDS = 120
_LONGEST_ASKED_SECONDS = 3600


class Retries:
    """Counts one service's failures in a row, and waits longer after each."""

    def __init__(self, service: str, first_seconds: float) -> None:
        self.failures = 0
        self._service = service
        self._backoff = Backoff(first_seconds, _LONGEST_SECONDS, _LONGEST_ASKED_SECONDS)

    def reset(self) -> None:
        self.failures = 0

    async def wait_after(self, error: Exception, cause: str | None = None) -> None:
        """Report the failure, and wait."""
        cause = cause or cause_of(error)
        note_failure(cause)
        self.failures += 1
        headers = error.headers if isinstance(error, aiohttp.ClientResponseError) else None
        pause = self._backoff.pause(self.failures, asked=retry_after(headers) if headers else 0)
        logger.warning("%s: %s; trying again in %.3g s", self._service, cause, pause)
        await asyncio.sleep(pause)


def cause_of(error: Exception) -> str:
    """The error in words, without any part of a URL, which can hold a secret.

    >>> cause_of(OSError("no reply from https://example.org/?key=1 in 5 s"))
    'no reply from ... in 5 s'
    """
    if isinstance(error, aiohttp.ClientResponseError):
        return f"it answered with status {error.status}"
    words = ["..." if re.search(r"[/?@=]", word) else word for word in str(error).split()]
    return " ".join(words) or "it does not answer"
