"""Count the posted events that the API refuses, which no worker will see, and keep the reasons for `status`."""

import asyncio
import json
import logging
from collections.abc import Sequence
from hashlib import blake2s
from http import HTTPStatus

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from newspop.api.backend import Backend
from newspop.api.guard import WRITE_PATH
from newspop.excerpts import printable
from newspop_stream.errors import NewspopError
from newspop_stream.steady_clock import uptime
from newspop_stream.times import MINUTE

logger = logging.getLogger(__name__)

_KEYS_KEPT = 100_000
_STORE_TIMEOUT_SECONDS = 1
_LOG_EVERY = MINUTE
_NO_TOKEN = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
# The guard checks the token before any of these, so strangers cannot add to the count.
_BAD_BODY = (
    HTTPStatus.BAD_REQUEST,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
    HTTPStatus.UNPROCESSABLE_ENTITY,
)


class Refusals:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._counted: dict[bytes, None] = {}
        self._next_log = 0

    def note_unauthorized(self) -> None:
        """Strangers can cause these, so nothing of the request is kept, and the store is not asked."""
        self._backend.monitor.unauthorized()
        if uptime() >= self._next_log:
            self._next_log = uptime() + _LOG_EVERY
            logger.warning("refused a write without the right token; `status` counts them all")

    async def note(self, reasons: Sequence[str], idempotency_key: str | None) -> None:
        if not reasons or (idempotency_key and self._is_repeat(reasons, idempotency_key)):
            return
        self._backend.monitor.refused(map(printable, dict.fromkeys(reasons)))
        try:
            async with asyncio.timeout(_STORE_TIMEOUT_SECONDS):
                await self._backend.store.count("rejected", len(reasons))
        except (NewspopError, TimeoutError) as error:
            logger.debug("cannot count refused events: %r", error)

    def _is_repeat(self, reasons: Sequence[str], key: str) -> bool:
        digest = blake2s(json.dumps([key, reasons]).encode(), digest_size=8).digest()
        if digest in self._counted:
            return True
        self._counted[digest] = None
        if len(self._counted) > _KEYS_KEPT:
            del self._counted[next(iter(self._counted))]
        return False


class RefusedBodies:
    """Middleware. A body that is refused whole counts as one event, whichever layer refuses it."""

    def __init__(self, app: ASGIApp, refusals: Refusals) -> None:
        self._app = app
        self._refusals = refusals

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        status = None

        async def note_and_send(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                if status in _NO_TOKEN:
                    self._refusals.note_unauthorized()
            elif status in _BAD_BODY:
                reason = json.loads(message["body"])["detail"]
                await self._refusals.note([reason], Headers(scope=scope).get("idempotency-key"))
            await send(message)

        is_write = scope.get("method") == "POST" and scope["path"] == WRITE_PATH
        await self._app(scope, receive, note_and_send if is_write else send)
