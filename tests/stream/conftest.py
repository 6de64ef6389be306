import asyncio
from contextlib import AsyncExitStack

import pytest

from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.redis.store import open_redis
from tests.stream.scenario import Scenario


@pytest.fixture
def run():
    """Runs coroutines on one event loop, which a Redis connection needs."""
    with asyncio.Runner() as runner:
        yield lambda coroutine: runner.get_loop().run_until_complete(coroutine)


@pytest.fixture
def connect(run):
    """Opens Redis stores that are closed after the test."""
    stack = AsyncExitStack()
    yield lambda url, prefix: run(stack.enter_async_context(open_redis(url, prefix)))
    run(stack.aclose())


@pytest.fixture
def redis_store(connect, redis_url, prefix):
    return connect(redis_url, prefix)


@pytest.fixture(params=["memory", "redis"])
def store(request):
    return MemoryStore() if request.param == "memory" else request.getfixturevalue("redis_store")


@pytest.fixture
def scenario_with(store, run):
    return lambda **settings: Scenario(store, run, **settings)


@pytest.fixture
def s(scenario_with):
    """A scenario with the default settings, in each store."""
    return scenario_with()
