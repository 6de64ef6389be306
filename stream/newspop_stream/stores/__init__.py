"""Where state lasts: in Redis, or in memory. A store holds no rule.

- `protocol`: what every store does. `memory` and `redis/` are the two that do it.
- `keys`: the name of every key.
- `heartbeat`, `reports` and `webhook_queues`: what processes keep there besides the engine's records.
"""
