"""Webhook queues in Redis. Each queue has three keys:

- `remembered`, a sorted set: the subjects that it has taken, by when each may be forgotten.
- `due`, a sorted set: the ids of pending messages, by when each is due.
- `held`, a hash: those messages' bodies and attempts, and whether the queue is open.

No key expires, since that would go by Redis's wall clock. One more sorted set has when each queue was last used.
"""

from collections.abc import Sequence
from typing import Any

from redis.asyncio import Redis

from newspop_stream.stores.keys import WEBHOOK_QUEUE_TIMES, WEBHOOK_QUEUES
from newspop_stream.stores.redis.client import translating_errors
from newspop_stream.stores.webhook_queues import IDLE_QUEUE_LIFE, MAX_PENDING, Claim, WebhookMessage

_OFFER = """
local remembered, due, held, queues = unpack(KEYS)
local now, then_open, most, queue = unpack(ARGV, 1, 4)
local has_room = redis.call('ZCARD', due) < tonumber(most)
if has_room then
  local is_open = redis.call('HEXISTS', held, 'open') == 1
  for i = 5, #ARGV, 4 do
    local id, body, remember_until, subject = unpack(ARGV, i, i + 3)
    local is_new = redis.call('ZADD', remembered, 'NX', remember_until, subject) == 1
    if is_new and is_open and not redis.call('ZSCORE', remembered, id) then
      redis.call('ZADD', due, now, id)
      redis.call('HSET', held, 'body:' .. id, body)
    end
  end
  if then_open == '1' then redis.call('HSET', held, 'open', 1) end
end
redis.call('ZADD', queues, now, queue)
for i = 1, 3 do redis.call('PERSIST', KEYS[i]) end
return has_room
"""
_CLAIM = """
local due, held = KEYS[2], KEYS[3]
local id = redis.call('ZRANGEBYSCORE', due, '-inf', ARGV[1], 'LIMIT', 0, 1)[1]
if not id then return false end
redis.call('ZADD', due, ARGV[2], id)
return {id, redis.call('HGET', held, 'body:' .. id), redis.call('HINCRBY', held, 'attempts:' .. id, 1)}
"""


class RedisWebhookQueues:
    """`prefix` ends in a colon."""

    def __init__(self, client: Redis, prefix: str) -> None:
        self._redis: Any = client
        self._prefix = prefix
        self._queues = prefix + WEBHOOK_QUEUE_TIMES
        self._offer = client.register_script(_OFFER)
        self._claim = client.register_script(_CLAIM)

    async def offer(self, queue: str, messages: Sequence[WebhookMessage], now: int, *, then_open: bool = False) -> bool:
        arguments: list[Any] = [now, int(then_open), MAX_PENDING, queue]
        arguments += (part for message in messages for part in message)
        with translating_errors(self._redis):
            return bool(await self._offer([*self._keys(queue), self._queues], arguments))

    async def claim(self, queue: str, now: int, until: int) -> Claim | None:
        with translating_errors(self._redis):
            found = await self._claim(self._keys(queue), [now, until])
        if not found:
            return None
        message_id, body, attempt = found
        return Claim(message_id.decode(), body, attempt)

    async def release(self, queue: str, message_id: str, retry_at: int | None) -> None:
        _, due, held = self._keys(queue)
        writing = self._redis.pipeline()
        if retry_at is None:
            writing.zrem(due, message_id).hdel(held, f"body:{message_id}", f"attempts:{message_id}")
        else:
            writing.zadd(due, {message_id: retry_at}, xx=True)
        with translating_errors(self._redis):
            await writing.execute()

    async def bring_forward(self, queue: str, now: int, latest: int) -> None:
        _, due, _ = self._keys(queue)
        with translating_errors(self._redis):
            late = await self._redis.zrangebyscore(due, f"({latest}", "+inf")
            if late:
                await self._redis.zadd(due, dict.fromkeys(late, now), xx=True)

    async def forget(self, now: int) -> None:
        writing = self._redis.pipeline()
        with translating_errors(self._redis):
            for queue, offered_at in await self._redis.zrange(self._queues, 0, -1, withscores=True):
                remembered, due, held = self._keys(queue.decode())
                writing.zremrangebyscore(remembered, "-inf", f"({now}")
                if offered_at + IDLE_QUEUE_LIFE < now:
                    writing.delete(remembered, due, held).zrem(self._queues, queue)
            await writing.execute()

    def _keys(self, queue: str) -> list[str]:
        return [f"{self._prefix}{WEBHOOK_QUEUES}{queue}:{part}" for part in ("remembered", "due", "held")]
