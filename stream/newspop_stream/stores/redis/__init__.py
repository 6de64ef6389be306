"""The store on Redis.

- `store`: the reads and the commit. `keyspace`: who owns a prefix, and the format and settings of its data.
- `plan`: a commit as Redis commands, which `commit.lua` checks and runs atomically.
- `client`: connecting, and errors. `webhook_queues`: the webhooks' messages.
"""
