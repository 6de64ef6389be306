"""The route that takes news, feedback and posts."""

import asyncio
import json
from collections.abc import Sequence
from hashlib import blake2s
from http import HTTPStatus
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Body, Header, HTTPException, Security
from fastapi.security import HTTPBearer
from pydantic import Field

from newspop.api.guard import WRITE_PATH
from newspop.api.refusals import Refusals
from newspop.api.schemas import Reply, problems
from newspop.files.row_events import Line, kind_of
from newspop.sinks.protocol import Checkpoint, Message, Sink
from newspop_stream.errors import BadEvent
from newspop_stream.messages.mapping import OUR_OWN
from newspop_stream.messages.schema import DECODERS, MESSAGES
from newspop_stream.times import wall_time

MAX_EVENTS = 5000

_SOURCE = "api"
_KEYS_IN_MEMORY = 100_000
_KEYS_IN_CHECKPOINT = 100
_EXAMPLE = [{"id": "a1", "title": "Rates rise again", "topic": "economy"}, {"id": "a1", "delta": 3}]


class Rejected(Reply):
    index: int
    reason: str


class Receipt(Reply):
    accepted: int
    rejected: list[Rejected]
    repeated: bool
    """This body was taken before under this `Idempotency-Key`, and was not counted again."""


class _OnceOnly:
    """Sends a body once for each `Idempotency-Key`.

    The digests of the latest keys are saved with the events, as a checkpoint. So they outlast a failure or a restart.
    """

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._taken: dict[str, None] = {}
        self._is_in_sync = False
        self._lock = asyncio.Lock()

    async def send(self, messages: Sequence[Message], key: str) -> bool:
        """False if they had been sent already."""
        digest = blake2s(json.dumps([key, messages], sort_keys=True).encode(), digest_size=8).hexdigest()
        async with self._lock:
            if not self._is_in_sync:
                self._taken |= dict.fromkeys(reversed(await self._sink.resume(_SOURCE) or []))
                self._is_in_sync = True
            if digest in self._taken:
                return False
            # If the send fails, it may or may not have been kept, and only the checkpoint can tell.
            self._is_in_sync = False
            latest = [digest, *islice(reversed(self._taken), _KEYS_IN_CHECKPOINT - 1)]
            await self._sink.send(messages, Checkpoint(_SOURCE, latest))
            self._taken[digest] = None
            self._is_in_sync = True
            while len(self._taken) > _KEYS_IN_MEMORY:
                del self._taken[next(iter(self._taken))]
            return True


def router(sink: Sink | None, refusals: Refusals) -> APIRouter:
    # The guard checks the token. This only tells the docs of it.
    routes = APIRouter(tags=["events"], dependencies=[Security(HTTPBearer(auto_error=False))])
    once_only = None if sink is None else _OnceOnly(sink)

    @routes.post(WRITE_PATH, responses=problems(400, 401, 403, 409, 413, 415))
    async def events(
        posted: Annotated[
            dict[str, Any] | Annotated[list[Any], Field(max_length=MAX_EVENTS)], Body(examples=[_EXAMPLE])
        ],
        idempotency_key: Annotated[str | None, Header(description="Makes a retry of increments safe.")] = None,
    ) -> Receipt:
        """Take one event or a list of them, with the fields of Kafka's messages. A bad one does not stop the others."""
        if sink is None or once_only is None:
            raise HTTPException(HTTPStatus.CONFLICT, "this server takes no events: use `run`, or give `serve` --kafka")
        messages = []
        rejected = []
        now = wall_time()
        for index, event in enumerate(posted if isinstance(posted, list) else [posted]):
            try:
                messages.append(_checked(event, now))
            except BadEvent as error:
                rejected.append(Rejected(index=index, reason=str(error)))
        repeated = False
        if messages and idempotency_key:
            repeated = not await once_only.send(messages, idempotency_key)
        elif messages:
            await sink.send(messages)
        if not repeated:
            await refusals.note([event.reason for event in rejected], idempotency_key)
        return Receipt(accepted=len(messages), rejected=rejected, repeated=repeated)

    return routes


def _checked(event: Any, now: int) -> Message:
    if not isinstance(event, dict):
        raise BadEvent("not a JSON object")
    kind = kind_of(event, OUR_OWN)
    # Unknown fields are dropped, so that a caller cannot set `received_at`.
    message = {"type": kind} | {name: event[name] for name in MESSAGES[kind].model_fields if name in event}
    encoded = json.dumps(message, ensure_ascii=False).encode(errors="surrogatepass")
    DECODERS[kind](None, encoded, now, Line("request", 0))
    return message
