"""Open the store that a command is to read: in Redis, or in the data folder of `newspop run`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from newspop_stream.stores.protocol import Store

LOCAL_REDIS = "redis://localhost:6379"


class Location(NamedTuple):
    redis: str = LOCAL_REDIS
    prefix: str = "newspop"
    data: Path | None = None
    """If given, Redis is not used."""

    def __str__(self) -> str:
        return f"in {self.data}" if self.data else f"under the prefix {self.prefix}"


@asynccontextmanager
async def open_store(location: Location) -> AsyncIterator["Store"]:
    if location.data:
        from newspop.live.embedded.remote import open_folder

        yield await open_folder(location.data)
    else:
        from newspop_stream.stores.redis.store import open_redis

        async with open_redis(location.redis, location.prefix) as store:
            yield store
