"""Learning in the stream.

`learner` turns settled items into a new version of the model, and `registry` stores the versions. `serving` opens the
one that is in use. `process` runs a round in a process of its own.
"""
