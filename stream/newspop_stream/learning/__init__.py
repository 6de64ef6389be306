"""Learning while running: the stored versions of the model, and the learner that adds to them."""
