"""Wait out an outage of Kafka or Redis."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from aiokafka.errors import KafkaError

from newspop_stream.backoff import Backoff
from newspop_stream.errors import KafkaUnavailable, StoreUnavailable

logger = logging.getLogger(__name__)
T = TypeVar("T")

_BACKOFF = Backoff(first=0.05, longest=2)
_SECONDS_BETWEEN_WARNINGS = 15
_quiet_until: dict[str, float] = {}


async def retried(attempt: Callable[[], Awaitable[T]]) -> T:
    """Keep trying through an outage, however long it is."""
    failures = 0
    while True:
        try:
            return await attempt()
        except (StoreUnavailable, KafkaUnavailable, KafkaError) as error:
            _warn(str(error))
            failures += 1
            await asyncio.sleep(_BACKOFF.pause(failures))


def _warn(cause: str) -> None:
    """Every task meets the same outage, so a cause is logged only now and then."""
    now = time.monotonic()
    for lapsed in [said for said, until in _quiet_until.items() if until <= now]:
        del _quiet_until[lapsed]
    if cause not in _quiet_until:
        _quiet_until[cause] = now + _SECONDS_BETWEEN_WARNINGS
        logger.warning("%s; retrying", cause)
