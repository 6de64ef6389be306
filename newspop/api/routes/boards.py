"""Routes that give a board: as JSON, as server-sent events, and as feeds."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from functools import cached_property, partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response, StreamingResponse

from newspop.api import feeds
from newspop.api.backend import Backend
from newspop.api.cache import FRESH_SECONDS, ShortCache
from newspop.api.paging import BoardQuery, Page, read_page
from newspop.api.schemas import Problem, Reply
from newspop.api.view import View
from newspop.monitoring.status import Status
from newspop.query.posts import post_topics
from newspop_stream.errors import NewspopError
from newspop_stream.times import SECOND, to_datetime

KEEP_ALIVE_SECONDS = 15

Asked = Annotated[BoardQuery, Query()]


class Topic(Reply):
    name: str
    items: int


class Overview(Reply):
    now: datetime
    """The store's clock, which is in the past in a replay."""
    notice: str | None
    """Says so when the data is not live."""
    horizon_seconds: float
    topics: list[Topic]
    post_topics: list[str]
    """The topics that have posts, by their best one."""
    takes_events: bool
    model_version: int | None
    warm_up: str | None


class _Shared:
    """A page, encoded once for all its readers."""

    def __init__(self, page: Page) -> None:
        self.page = page

    @cached_property
    def json(self) -> bytes:
        return self.page.model_dump_json().encode()

    @cached_property
    def content(self) -> str:
        return self.page.model_dump_json(exclude={"now"})


def router(backend: Backend, view: View) -> APIRouter:
    routes = APIRouter(tags=["boards"])
    pages: ShortCache[_Shared] = ShortCache()

    async def compute(query: BoardQuery) -> _Shared:
        return _Shared(await read_page(view, query))

    async def shared(query: BoardQuery) -> _Shared:
        return await pages.get(query, partial(compute, query))

    async def changes(query: BoardQuery) -> AsyncIterator[bytes]:
        sent = None
        sent_at = 0.0
        while not backend.stopping.is_set():
            try:
                latest = await shared(query)
                name = b"board"
                data = latest.json
                content = latest.content
            except NewspopError as error:
                name = b"unavailable"
                data = Problem(detail=str(error)).model_dump_json().encode()
                content = ""
            if content != sent:
                yield b"event: %b\ndata: %b\n\n" % (name, data)
                sent = content
                sent_at = time.monotonic()
            elif time.monotonic() - sent_at >= KEEP_ALIVE_SECONDS:
                yield b": keep-alive\n\n"
                sent_at = time.monotonic()
            with suppress(TimeoutError):
                await asyncio.wait_for(backend.stopping.wait(), FRESH_SECONDS)

    @routes.get("/api/board", response_model=Page)
    async def board(query: Asked) -> Response:
        """One page of a board, best first."""
        return Response((await shared(query)).json, media_type="application/json")

    @routes.get("/api/overview")
    async def overview() -> Overview:
        """The topics, the clock and the model."""
        now, rules = await view.moment()
        store = backend.store
        status = Status(now, await store.meta(), await store.stats(), {}, 0)
        return Overview(
            now=to_datetime(now),
            notice=backend.notice,
            horizon_seconds=rules.horizon / SECOND,
            topics=[Topic(name=name, items=size) for name, size in (await store.board_sizes()).items()],
            post_topics=await post_topics(store),
            takes_events=backend.sink is not None,
            model_version=status.number("model:version") or None,
            warm_up=status.warm_up(),
        )

    @routes.get("/api/stream", response_class=Response, responses={200: {"content": {"text/event-stream": {}}}})
    async def stream(query: Asked) -> Response:
        """Server-sent events: `board` at once and on each change, and `unavailable` when the store fails."""
        await shared(query)
        return StreamingResponse(changes(query), media_type="text/event-stream", headers={"X-Accel-Buffering": "no"})

    @routes.get("/feed.rss", response_class=Response, responses={200: {"content": {feeds.RSS: {}}}})
    async def rss(query: Asked, request: Request) -> Response:
        """A page of a board as RSS 2.0."""
        return Response(feeds.rss((await shared(query)).page, request, backend.notice), media_type=feeds.RSS)

    @routes.get("/feed.json", response_class=Response, responses={200: {"content": {feeds.JSON_FEED: {}}}})
    async def json_feed(query: Asked, request: Request) -> Response:
        """A page of a board as JSON Feed 1.1."""
        page = (await shared(query)).page
        return Response(feeds.json_feed(page, request, backend.notice), media_type=feeds.JSON_FEED)

    return routes
