"""The store, sink and status that the API is given, by whichever command runs it."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from newspop.monitoring.reporting import Monitor
from newspop.monitoring.status import Status, Unreachable
from newspop.sinks.protocol import Sink
from newspop_stream.stores.protocol import Store


@dataclass(frozen=True)
class Backend:
    store: Store
    status: Callable[[], Awaitable[Status | Unreachable]]
    sink: Sink | None = None
    """Where posted events go, if anywhere."""
    notice: str | None = None
    """Says so when the data is not live: synthetic, or a recording."""
    monitor: Monitor = field(default_factory=Monitor)
    """For the webhooks, and for events that are refused."""
    stopping: asyncio.Event = field(default_factory=asyncio.Event)
    """Set when the server is asked to stop, so that endless replies can end."""
