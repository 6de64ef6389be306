"""Models for an item that has feedback: its final count, its next hour, and how uncertain those are."""
