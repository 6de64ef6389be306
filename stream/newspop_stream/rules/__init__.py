"""The ranking rules, numbered as in the reference. They are pure: no I/O, and the clock is passed in.

- `settings`: the horizon, the grace, the window and the rest.
- `item`: an item's document, how it is published and edited. `timers`: when it is forecast, settles and leaves.
- `feedback`: what readings make of an item's count and state, with the arithmetic in `counting/`.
- `targets`: readings that wait for their item, and tombstones.
- `identity`, `links` and `link_patterns`: which topics, URLs and titles are the same.
- `clock`: what time it is. `cold_start`: scores without a model. `top_posts`: a topic's best social posts.
"""
