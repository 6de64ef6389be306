"""Tell other servers when an item enters the first places, or is likely to be a hit.

`triggers` scans the boards, and puts a message in the store's webhook queues for each item that has `evidence`.
`delivery` signs and sends the messages, and retries. `settings` has the endpoints and keys.
"""
