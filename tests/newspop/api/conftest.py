import asyncio
from contextlib import ExitStack, suppress
from functools import partial

import httpx
import pytest
from anyio.from_thread import start_blocking_portal

from newspop.api.backend import Backend
from newspop.api.server import address_of, listen, serve_http
from newspop.api.settings import Web
from newspop.monitoring.status import Status
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.redis.store import open_redis
from tests.stream.scenario import Scenario


@pytest.fixture
def portal():
    with start_blocking_portal() as started:
        yield started


@pytest.fixture(params=["memory", "redis"])
def either(request, portal, prefix):
    """A scenario in each store."""
    with ExitStack() as stack:
        store = MemoryStore()
        if request.param == "redis":
            opening = open_redis(request.getfixturevalue("redis_url"), prefix)
            store = stack.enter_context(portal.wrap_async_context_manager(opening))
            portal.call(store.claim, "replay", Rules())
        yield Scenario(store, lambda coroutine: portal.call(lambda: coroutine))


@pytest.fixture
def s(portal):
    return Scenario(MemoryStore(), lambda coroutine: portal.call(lambda: coroutine))


@pytest.fixture
def serve(portal):
    """Serves a scenario's store over real HTTP, on loopback. The client has the token, unless the test sets one."""

    async def start(*arguments):
        return asyncio.create_task(serve_http(*arguments))

    async def stop(task):
        task.cancel()
        with suppress(asyncio.CancelledError):
            await task

    def serving(scenario, sink=None, **web):
        scenario.changes()
        backend = Backend(scenario.store, partial(Status.read, scenario.store), sink)
        listener = listen("127.0.0.1", 0)
        http = stack.enter_context(httpx.Client(base_url=address_of(listener), trust_env=False, timeout=60))
        if "token" not in web:
            web["token"] = "secret"
            http.headers["Authorization"] = "Bearer secret"
        task = portal.call(start, backend, Web(**web), listener)
        http.monitor = backend.monitor
        http.stop = partial(portal.call, stop, task)
        stack.callback(http.stop)
        return http

    with ExitStack() as stack:
        yield serving
