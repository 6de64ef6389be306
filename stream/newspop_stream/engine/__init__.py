"""The engine applies a batch of events: it loads what they touch, decides by the rules, and commits in one write.

Start at `engine`, which runs these in order:

- `batch`: the input, and how far it moves the offsets and the clock.
- `loading`: reads the records and counters that the batch needs into a `working_set`.
- `predictions`: the model's prediction for each news event, made from `model_input`.
- `decision`: applies the events and the due timers, with `timer_queue`, `target_index`, `typical` and `relinking`.
- `changes` and `gains`: score all that has changed, in one call of each model. `posts` does so for social posts.
- `commit`: turns the working set into one atomic write. `outputs` is what comes out besides the boards.
"""
