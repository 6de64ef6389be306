"""What a source is, and how sources are run."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Protocol

from newspop.monitoring.reporting import Monitor, Publish
from newspop.sinks.protocol import Sink
from newspop.sources.reporting import note_failure, report_to
from newspop.tasks import together
from newspop_stream.errors import SinkUnavailable
from newspop_stream.steady_clock import steady_time

logger = logging.getLogger(__name__)

_PAUSE_SECONDS = 5


class Source(Protocol):
    async def run(self, sink: Sink, once: bool) -> None:
        """Send events until cancelled or, with `once`, those that there are now.

        It retries after its own service's faults. If the sink fails, it is run again.
        """


async def run_sources(
    sources: Sequence[Source], sink: Sink, once: bool = False, publish: Publish | None = None
) -> None:
    """Run the sources side by side. `publish` is given reports of their successes and failures."""
    steady_time()  # A first look at the clock, against which a later jump will show.
    monitor = Monitor()
    report_to(monitor)
    running = [retry_until_sent(partial(source.run, sink, once), once) for source in sources]
    await together(*running, meanwhile=[monitor.keep_reporting("collect", publish)] if publish else [])


async def retry_until_sent(attempt: Callable[[], Awaitable[None]], once: bool) -> None:
    """Run `attempt` again while the sink is unavailable. With `once`, raise instead."""
    while True:
        try:
            return await attempt()
        except SinkUnavailable as error:
            if once:
                raise
            note_failure(str(error))
            logger.warning("%s; retrying", error)
            await asyncio.sleep(_PAUSE_SECONDS)
