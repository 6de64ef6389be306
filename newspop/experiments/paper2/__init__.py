"""Paper 2's experiment, which predicts the next hour's gain.

- `experiment`: runs it, from files to output. Start here.
- `series`: each item's counts over time, cut into the hours to predict.
- `link_hours`: reads such series from the paper's own format.
- `plots`: the figures of `--report`.
"""
