"""The default model, which predicts an item's count from the item alone.

- `model`: the estimator, `Popularity`. Start here.
- `first_stage`: linear models of the hashed text, and the means of sources and sections. `ridge` is its solver.
- `neighbours`: how items with similar titles did.
- `blend`: the second stage, which makes one prediction of all that.
"""
