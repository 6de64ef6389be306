"""A worker joins only those that count as it does."""

import asyncio
import logging
import time
from collections.abc import Mapping

from newspop_stream.errors import NewspopError
from newspop_stream.runtime.retry import retried
from newspop_stream.stores.heartbeat import DEAD_AFTER, Heartbeat
from newspop_stream.stores.protocol import Store
from newspop_stream.times import SECOND

logger = logging.getLogger(__name__)

_CHECK_SECONDS = 0.5


async def refuse_rivals(store: Store, settings: Mapping[str, str], now: int) -> None:
    """Returns once no worker with other settings runs. One that was just killed is known by its silence."""
    rivals = {
        name: beat
        for name, beat in (await retried(store.heartbeats)).items()
        if now - beat.at <= DEAD_AFTER and _difference(beat, settings)
    }
    if not rivals:
        return
    logger.info("waiting to see whether %s still runs", ", ".join(rivals))
    silence = min(now - beat.at for beat in rivals.values())
    deadline = time.monotonic() + (DEAD_AFTER - max(silence, 0)) / SECOND
    while rivals and time.monotonic() < deadline:
        await asyncio.sleep(_CHECK_SECONDS)
        beats = await retried(store.heartbeats)
        rivals = {name: beat for name, beat in rivals.items() if name in beats}
        for name, beat in rivals.items():
            if beats[name].at != beat.at:
                raise NewspopError(
                    f"the worker {name} {_difference(beat, settings)}, and their counts would mix: "
                    "stop all the workers before you start one that differs"
                )


def _difference(beat: Heartbeat, settings: Mapping[str, str]) -> str | None:
    if not settings.keys() <= beat.settings.keys():
        return "is of an earlier release"
    for option, ours in settings.items():
        if beat.settings[option] != ours:
            return f"runs with --{option} {beat.settings[option]}, not {ours}"
    return None
