"""Outlast outages."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from aiokafka.errors import KafkaError

from newspop_stream.errors import StoreUnavailable

logger = logging.getLogger(__name__)
T = TypeVar("T")

_LONGEST_PAUSE_SECONDS = 2


async def retried(attempt: Callable[[], Awaitable[T]]) -> T:
    """Keep trying through an outage, however long it is."""
    pause = 0.05
    while True:
        try:
            return await attempt()
        except (StoreUnavailable, KafkaError) as error:
            logger.warning("%s; retrying", error)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
