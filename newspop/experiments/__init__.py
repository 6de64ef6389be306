"""The `newspop experiment` commands: each reads the user's files, compares models and prints its paper's tables.

- `paper1`: predicting and ranking highly popular news.
- `paper2`: predicting the next hour's gain.
- `paper3`: telling which posts are newsworthy.

The models, splits and metrics are in `newspop_models`.
"""
