"""Models for an item that has feedback.

- `growth`: its count at the horizon.
- `next_hour`: its gain in the next hour.
- `uncertainty`: an interval around its score, and its chance of becoming a hit.
- `pace`: how fast its count has been rising.
"""
