"""Run the application inside an event loop that has other work too."""

import asyncio
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn

from newspop.api.app import create_app
from newspop.api.backend import Backend
from newspop.api.settings import Web
from newspop.api.tokens import kept_token
from newspop.tasks import together
from newspop.webhooks.triggers import send_webhooks
from newspop_stream.errors import NewspopError

logger = logging.getLogger(__name__)

_STALLED_AFTER_SECONDS = 0.5
_DRAIN_SECONDS = 3


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the process's to handle, which then cancels us."""
        yield

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        await together(super().shutdown(sockets), meanwhile=[self._drop_stalled_clients()])
        # The requests that were cut off log their end, which must come while that is still filtered.
        if self.server_state.tasks:
            await asyncio.wait(self.server_state.tasks, timeout=_STALLED_AFTER_SECONDS)

    async def _drop_stalled_clients(self) -> None:
        """A reply cannot end while its client reads nothing."""
        while True:
            await asyncio.sleep(_STALLED_AFTER_SECONDS)
            for connection in list(self.server_state.connections):
                if connection.transport.get_write_buffer_size():
                    connection.transport.abort()


@contextmanager
def _without_cancellation_tracebacks() -> Iterator[None]:
    """uvicorn says in one line how many requests it cuts off, and then gives a traceback for each."""

    def is_no_cancellation(record: logging.LogRecord) -> bool:
        return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))

    uvicorn_logger = logging.getLogger("uvicorn.error")
    uvicorn_logger.addFilter(is_no_cancellation)
    try:
        yield
    finally:
        uvicorn_logger.removeFilter(is_no_cancellation)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        raise NewspopError(f"cannot listen on {host}:{port}: {cause}; --listen names another address") from None


async def serve_http(backend: Backend, web: Web, bound: socket.socket | None = None) -> None:
    """Serve the API and send webhooks, until cancelled."""
    with bound or listen(*web.listen) as listener, _without_cancellation_tracebacks():
        if backend.sink is not None and web.token_file and not web.token:
            web = web._replace(token=kept_token(web.token_file))
        config = uvicorn.Config(
            create_app(backend, web), log_config=None, access_log=False, timeout_graceful_shutdown=_DRAIN_SECONDS
        )
        server = _Server(config)
        logger.info("serving on %s", address_of(listener))
        serving = asyncio.create_task(server.serve([listener]))
        try:
            webhooks = send_webhooks(backend.store, web.webhooks, backend.monitor)
            reports = backend.monitor.keep_reporting("api", backend.store.report)
            await together(asyncio.wait([serving]), meanwhile=[webhooks, reports])
        finally:
            server.should_exit = True
            backend.stopping.set()
            await serving


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
