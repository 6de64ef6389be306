"""The application that `newspop serve` runs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from http import HTTPStatus
from importlib.metadata import version

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse

from newspop.api.backend import Backend
from newspop.api.guard import Guard
from newspop.api.refusals import Refusals, RefusedBodies
from newspop.api.routes import boards, dashboard, events, items, monitoring, posts, scoring
from newspop.api.routes.docs import add_docs
from newspop.api.schemas import problems
from newspop.api.settings import Web
from newspop.api.view import View
from newspop_stream.errors import NewspopError


def create_app(backend: Backend, web: Web) -> FastAPI:
    view = View(backend.store)
    refusals = Refusals(backend)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        async with asyncio.TaskGroup() as background:
            watching = background.create_task(view.duplicates.watch(backend.store))
            yield
            watching.cancel()

    # FastAPI's documentation pages load their scripts from other hosts.
    app = FastAPI(
        title="newspop",
        version=version("newspop"),
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        exception_handlers={RequestValidationError: _invalid, NewspopError: _unavailable},
    )
    for routes in (
        boards.router(backend, view),
        items.router(view),
        scoring.router(view),
        events.router(backend.sink, refusals),
        posts.router(backend, view),
    ):
        app.include_router(routes, responses=problems(422, 503))
    app.include_router(monitoring.router(backend))
    app.include_router(dashboard.router())
    add_docs(app)
    app.add_middleware(Guard, web=web, takes_events=backend.sink is not None)
    if backend.sink is not None:
        app.add_middleware(RefusedBodies, refusals=refusals)
    if web.allow_origin:
        headers = ["Authorization", "Idempotency-Key", "Last-Event-ID"]
        app.add_middleware(
            CORSMiddleware, allow_origins=web.allow_origin, allow_methods=["GET", "POST"], allow_headers=headers
        )
    return app


async def _invalid(_: Request, error: RequestValidationError) -> JSONResponse:
    # A union gives a complaint for each of its members, and those about the type say the least.
    first = min(error.errors(), key=lambda problem: problem["type"].endswith("_type"))
    path = [str(step) for step in first["loc"][1:] if "[" not in str(step)]
    field = ".".join(path) if first["type"] != "json_invalid" else ""
    detail = f"{field or first['loc'][0]}: {first['msg'].removeprefix('Value error, ')}"
    return JSONResponse({"detail": detail}, HTTPStatus.UNPROCESSABLE_ENTITY)


async def _unavailable(_: Request, error: NewspopError) -> JSONResponse:
    return JSONResponse({"detail": str(error)}, HTTPStatus.SERVICE_UNAVAILABLE, {"Retry-After": "5"})
