"""Learning from settled items.

- `fitting`: fit a scorer from scratch.
- `rounds`: improve one as more items settle. `schedule` says when, and from how many.
- `accuracy`: measure the scores that were served.
"""
