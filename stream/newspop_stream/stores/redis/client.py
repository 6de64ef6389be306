"""From a Redis URL to a client: plain, TLS, a Unix socket, or Sentinel."""

from asyncio import CancelledError, current_task
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import SplitResult, parse_qsl, urlsplit

from hiredis import pack_command
from redis import RedisError
from redis.asyncio import Redis, Sentinel
from redis.asyncio.connection import parse_url
from redis.asyncio.retry import Retry
from redis.asyncio.sentinel import MasterNotFoundError
from redis.backoff import NoBackoff
from redis.exceptions import AuthenticationError, NoPermissionError

from newspop_stream.errors import AccessDenied, NewspopError, StoreUnavailable

_SENTINEL_PORT = 26379
# The one retry replaces a connection that Redis has closed; callers decide about any more.
_SETTINGS: dict[str, Any] = {
    "protocol": 2,
    # The API has one for each request in flight, and the client fails those beyond its default of 100.
    "max_connections": 2000,
    "socket_connect_timeout": 5,
    "socket_timeout": 30,
    "retry": Retry(NoBackoff(), 1),
}


@asynccontextmanager
async def open_client(url: str) -> AsyncIterator[Redis]:
    async with AsyncExitStack() as stack:
        try:
            whole = url if "://" in url else f"redis://{url}"
            parts = urlsplit(whole)
            # Part of the password would be taken for the host, and shown in errors.
            if "@" in parts.path + parts.fragment or ("@" in parts.query and "=" not in parts.query.split("@")[0]):
                raise NewspopError("in the Redis address, write a password's / ? # as %2F %3F %23")
            _check(parts)
            client = _master(parts, stack) if parts.scheme.endswith("+sentinel") else Redis.from_url(whole, **_SETTINGS)
            client.connection_pool.make_connection()  # type: ignore[no-untyped-call]
        except (ValueError, TypeError, RedisError):
            raise NewspopError(
                "the Redis address must look like redis://HOST:PORT/DB or redis+sentinel://HOST:PORT,.../SERVICE/DB"
            ) from None
        stack.push_async_callback(client.aclose)
        yield client


def _check(url: SplitResult) -> None:
    """redis-py takes a database that is no number for 0, and a missing file for a failure to connect."""
    if url.scheme in ("redis", "rediss"):
        int(url.path.strip("/") or 0)
    for name, path in parse_qsl(url.query):
        if name in ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile") and not Path(path).is_file():
            raise NewspopError(f"in the Redis address, {name} names no file")


def _master(url: SplitResult, stack: AsyncExitStack) -> Redis:
    login, at, hosts = url.netloc.rpartition("@")
    service, _, database = url.path.strip("/").partition("/")
    if not service:
        raise ValueError("no service")
    int(database or 0)
    scheme = url.scheme.removesuffix("+sentinel")
    given: dict[str, Any] = dict(parse_url(f"{scheme}://{login}{at}/{database}?{url.query}"))
    given["ssl"] = given.pop("connection_class", None) is not None
    for_sentinels = {name: value for name, value in given.items() if name.startswith("ssl")}
    for_sentinels |= {name: given.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    addresses = [urlsplit(f"//{host}") for host in hosts.split(",")]
    sentinels = Sentinel(
        [(address.hostname or "", address.port or _SENTINEL_PORT) for address in addresses],
        sentinel_kwargs=_SETTINGS | {"socket_timeout": _SETTINGS["socket_connect_timeout"]} | for_sentinels,
    )
    stack.push_async_callback(sentinels.aclose)
    master: Redis = sentinels.master_for(service, **_SETTINGS | given)
    return master


async def call(client: Redis, command: tuple[Any, ...], on_sent: Callable[[], None] = lambda: None) -> Any:
    """Run a large command. redis-py's own way copies each argument, and does not say when it has been sent."""
    pool: Any = client.connection_pool
    connection = await pool.get_connection()

    async def attempt() -> Any:
        await connection.send_packed_command(pack_command(command))
        on_sent()
        return await connection.read_response()

    try:
        return await connection.retry.call_with_retry(attempt, lambda _: connection.disconnect())
    finally:
        await pool.release(connection)


@contextmanager
def translating_errors(client: Redis) -> Iterator[None]:
    """Turn Redis's errors into one line, which holds no password."""
    task = current_task()
    cancellations = task.cancelling() if task else 0
    try:
        yield
        # The client sends under `wait_for`, which in Python 3.11 swallows a cancellation that comes as it finishes.
        if task and task.cancelling() > cancellations:
            raise CancelledError
    except (RedisError, OSError) as error:
        pool: Any = client.connection_pool
        settings = pool.connection_kwargs
        address = settings.get("path") or f"{settings.get('host')}:{settings.get('port', 6379)}"
        server = f"the Sentinel service {pool.service_name}" if hasattr(pool, "service_name") else address
        if str(error).startswith(("CLUSTERDOWN", "MOVED", "CROSSSLOT")) or "Cluster" in type(error).__name__:
            raise NewspopError(f"{server} is a Redis Cluster; newspop needs a single Redis") from error
        # That error's own text prints each sentinel's settings.
        cause = (
            "no sentinel answers, lets us in, or knows its master" if isinstance(error, MasterNotFoundError) else error
        )
        failure = AccessDenied if isinstance(error, AuthenticationError | NoPermissionError) else StoreUnavailable
        raise failure(f"cannot use Redis at {server}: {cause}") from None
