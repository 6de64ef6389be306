"""The keys under one prefix: whose they are, their format, and the settings that they were made with."""

from collections.abc import Mapping
from typing import Any, Literal
from uuid import uuid4

from redis.asyncio import Redis

from newspop_stream.errors import NewspopError
from newspop_stream.rules.settings import Rules
from newspop_stream.stores import keys
from newspop_stream.stores.redis.client import translating_errors

FORMAT_VERSION = 2
Owner = Literal["workers", "replay"]

SCRIPT_KEYS = (keys.META, keys.OFFSETS, keys.TURN, keys.STATS, keys.TYPICAL, keys.TOPICS, keys.OUTBOX)
"""Those that commit.lua is given, in its order."""


class RedisKeyspace:
    def __init__(self, client: Redis, prefix: str) -> None:
        # The client's annotations cover its blocking twin too, and so say nothing useful.
        self._redis: Any = client
        self._prefix = prefix + ":"
        self.data_id = b""
        """Set by `claim`. Data that is lost and rebuilt gets another."""

    async def meta(self) -> dict[str, str]:
        """The format version, owner and settings stored with the data; empty where there is none."""
        with translating_errors(self._redis):
            # A cluster refuses two keys from different slots, even where it holds them both.
            await self._redis.exists(*(self._prefix + key for key in SCRIPT_KEYS))
            meta = as_text(await self._redis.hgetall(self._prefix + keys.META))
        if int(meta.get("format", FORMAT_VERSION)) > FORMAT_VERSION:
            raise NewspopError(
                f"the data under {self._prefix}* has format {meta['format']}, but this newspop knows "
                f"only up to {FORMAT_VERSION}: upgrade newspop"
            )
        return meta

    async def set_meta(self, fields: Mapping[str, str]) -> None:
        with translating_errors(self._redis):
            await self._redis.hset(self._prefix + keys.META, mapping=fields)

    async def claim(self, owner: Owner, rules: Rules) -> None:
        """Store the settings with the data, or check them against those that are there."""
        ours = {"format": str(FORMAT_VERSION), "owner": owner, "id": uuid4().hex, **rules.durations()}
        stored = await self.meta()
        if not ours.keys() <= stored.keys():
            with translating_errors(self._redis):
                claiming = self._redis.pipeline()
                for name, value in ours.items():
                    claiming.hsetnx(self._prefix + keys.META, name, value)
                await claiming.execute()
            stored = await self.meta()
        if stored["owner"] != owner:
            holder = "live workers" if stored["owner"] == "workers" else "a replay"
            raise NewspopError(f"{self._prefix}* in Redis belongs to {holder}: choose another --prefix")
        rules.check_against(stored, f"the data under {self._prefix}*", "--prefix")
        if stored["format"] != ours["format"]:
            # From here on, an earlier release refuses the data instead of spoiling it.
            await self.set_meta({"format": ours["format"]})
        self.data_id = stored["id"].encode()

    async def claim_for_replay(self, rules: Rules) -> None:
        """Start afresh: an earlier replay's keys are deleted, and those of live workers are refused."""
        if (await self.meta()).get("owner") == "replay":
            await self._delete_keys()
        await self.claim("replay", rules)

    async def forget_input(self) -> None:
        """Delete all that was made from the input, so that the workers read it again."""
        await self._delete_keys(but=(keys.META, keys.WEBHOOK_QUEUES, keys.WEBHOOK_QUEUE_TIMES))
        with translating_errors(self._redis):
            await self._redis.hdel(self._prefix + keys.META, "id", "clock", "since", "last_write", "unsent")

    async def _delete_keys(self, but: tuple[str, ...] = ()) -> None:
        def is_to_go(key: bytes) -> bool:
            name = key.decode(errors="replace")[len(self._prefix) :]
            return keys.is_ours(name) and not name.startswith(but)

        with translating_errors(self._redis):
            cursor = None
            while cursor != 0:
                cursor, found = await self._redis.scan(cursor or 0, self._prefix + "*", 10_000)
                ours = list(filter(is_to_go, found))
                if ours:
                    await self._redis.unlink(*ours)


def as_text(fields: dict[bytes, bytes]) -> dict[str, str]:
    return {name.decode(): value.decode() for name, value in fields.items()}
