"""The engine applies a batch of events: it loads what they touch, decides by the rules, and commits in one write.

Start at `engine`, which runs these in order:

- `batch`: the input, and how far it moves the offsets and the clock.
- `loading`: reads the records and counters that the batch needs into a `working_set`.
- `decision`: applies the events and the due timers, with `timer_queue`, `target_index`, `typical` and `relinking`.
- `scoring`: calls the models, before the decision for new items, and after it for all that has changed.
- `commit`: turns the working set into one atomic write. `outputs` is what comes out besides the boards.
"""
