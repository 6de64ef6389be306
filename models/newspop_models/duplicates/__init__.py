"""Finding near-duplicate items, which the boards fold into one entry. A group of them is a story.

- `similarity`: whether two items are copies.
- `index`: which story an item belongs to, without comparing it with every other.
"""
