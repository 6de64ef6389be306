"""From the JSON that users send to events.

- `schema`: the messages, and their translation into events.
- `mapping`: users' own field names.
"""
