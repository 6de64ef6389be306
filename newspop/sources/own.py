"""A source that the user wrote: load it, report its failures, and run it again if it raises."""

import logging
import runpy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from newspop.sinks.protocol import Checkpoint, Message, Sink
from newspop.sources.protocol import Source
from newspop.sources.reporting import Reporter, watch_source
from newspop.sources.retries import Retries, cause_of
from newspop_stream.errors import NewspopError, SinkUnavailable

logger = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS = 5.0
_HTTP_STATUSES = range(100, 600)


def load_source(file: Path, name: str) -> Source:
    kind = runpy.run_path(str(file)).get(name)
    if not (isinstance(kind, type) and hasattr(kind, "run")):
        raise NewspopError(f"{file} has no class named {name} with a run method")
    return OwnSource(kind(), f"{file}:{name}")


@dataclass
class OwnSource:
    source: Source
    name: str

    async def run(self, sink: Sink, once: bool) -> None:
        retries = Retries(self.name, _FIRST_PAUSE_SECONDS)
        watched = _WatchedSink(sink, watch_source(self.name), retries)
        while True:
            try:
                return await self.source.run(watched, once)
            except Exception as error:
                if isinstance(error, SinkUnavailable):
                    raise
                if once:
                    watched.reporter.failed(_public_cause(error))
                    raise
                logger.error("%s has failed: %s", self.name, cause_of(error), exc_info=not retries.failures)
                await retries.wait_after(error, _public_cause(error))


def _public_cause(error: Exception) -> str:
    """The type and any HTTP status. The text may hold a key, and anyone can read `/health`."""
    name = type(error).__name__
    # Where aiohttp and urllib keep it, and then requests and httpx.
    status = getattr(error, "status", None) or getattr(getattr(error, "response", None), "status_code", None)
    return f"{name}: status {status}" if isinstance(status, int) and status in _HTTP_STATUSES else name


@dataclass
class _WatchedSink:
    sink: Sink
    reporter: Reporter
    retries: Retries

    async def send(self, messages: Sequence[Message], checkpoint: Checkpoint | None = None) -> None:
        try:
            await self.sink.send(messages, checkpoint)
        except NewspopError as error:
            self.reporter.failed(str(error) if isinstance(error, SinkUnavailable) else _public_cause(error))
            raise
        if messages:
            self.reporter.note_news(any(message.get("type") == "news" for message in messages))
        self.reporter.succeeded()
        self.retries.reset()

    async def resume(self, source: str) -> Any:
        return await self.sink.resume(source)

    async def restore(self, source: str) -> Checkpoint:
        return await self.sink.restore(source)
