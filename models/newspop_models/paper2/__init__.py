"""Paper 2: the clicks that an item gets in an hour, by additive regression over bagged model trees.

- `gain`: the paper's best model, as it serves live. Start here.
- `features`, `metrics`: the paper's features and errors.
- `learners`: its ensembles, log scales and rules for outliers.
- `m5p`, `reptree`: its two kinds of tree. `growing` grows both, and `node_models` fits M5P's linear models.
"""
