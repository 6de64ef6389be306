"""Outlast outages."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from aiokafka.errors import KafkaError

from newspop_stream.errors import KafkaUnavailable, StoreUnavailable

logger = logging.getLogger(__name__)
T = TypeVar("T")

_LONGEST_PAUSE_SECONDS = 2
_SECONDS_BETWEEN_WARNINGS = 15
_quiet_until: dict[str, float] = {}


async def retried(attempt: Callable[[], Awaitable[T]]) -> T:
    """Keep trying through an outage, however long it is."""
    pause = 0.05
    while True:
        try:
            return await attempt()
        except (StoreUnavailable, KafkaUnavailable, KafkaError) as error:
            _warn(str(error))
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)


def _warn(cause: str) -> None:
    """Every agent and chore meets the same outage, so one speaks for all."""
    now = time.monotonic()
    for lapsed in [said for said, until in _quiet_until.items() if until <= now]:
        del _quiet_until[lapsed]
    if cause not in _quiet_until:
        _quiet_until[cause] = now + _SECONDS_BETWEEN_WARNINGS
        logger.warning("%s; retrying", cause)
