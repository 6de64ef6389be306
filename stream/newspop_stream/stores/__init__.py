"""Where state lasts: Redis, or memory. A store holds no rule."""
