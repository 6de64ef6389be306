"""The default model's second stage, which makes one prediction of all that the first stage suggests."""

from typing import NamedTuple, Self

import numpy as np
from scipy.optimize import isotonic_regression, nnls

from newspop_models.data.items import Floats
from newspop_models.popularity import first_stage, neighbours
from newspop_models.trees import Trees, boosted_trees

FEATURES = (*first_stage.FEATURES, *neighbours.FEATURES, *first_stage.PLAIN_FEATURES)
"""The columns that the blend takes. Stored models depend on their order."""

_ESTIMATES = (*first_stage.REGRESSIONS, *first_stage.SOURCE_MEANS, *first_stage.SECTION_MEANS, neighbours.MEAN_OUTCOME)
"""The features that estimate a target themselves, so that a weighted sum of them makes sense."""
_ESTIMATE_COLUMNS = [FEATURES.index(name) for name in _ESTIMATES]

_TREE_SETTINGS = {
    "learning_rate": 0.04,
    "max_depth": 3,
    "max_features": 0.4,
    "l2_regularization": 20,
    "min_samples_leaf": 40,
}
_SHARE_OF_TREES = 0.6
_BIN_QUANTILES = [0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99]
# Keeps the scale rising where the data alone would leave it level, so that no two merits tie.
_LEAST_SLOPE = 0.1


class Blend(NamedTuple):
    """Predicts an item's merit, then the log count that is typical of that merit.

    The merit is the count's rank, stretched at the top, so that the fit cares most for the hits. A linear model and
    boosted trees both predict it. A rising curve through `merits` and `logs` then turns it into a log count.
    """

    linear: Floats
    trees: Trees
    merits: Floats
    logs: Floats

    @classmethod
    def fit(cls, features: Floats, ranks: Floats, logs: Floats) -> Self:
        """`features` must come from a first stage that had not seen these items."""
        true_merits = ranks + 1.5 * ranks**8 + 3 * ranks**30
        estimates = features[:, _ESTIMATE_COLUMNS]
        linear, _ = nnls(estimates - estimates.mean(axis=0), true_merits - true_merits.mean())
        trees = boosted_trees(features, true_merits, **_TREE_SETTINGS)

        merits = _predict_merits(features, linear, trees)
        edges = np.quantile(merits, _BIN_QUANTILES)
        _, bins = np.unique(np.searchsorted(edges, merits), return_inverse=True)
        sizes = np.bincount(bins)
        mean_merits = np.bincount(bins, merits) / sizes
        mean_logs = np.bincount(bins, logs) / sizes
        return cls(linear, trees, mean_merits, isotonic_regression(mean_logs, weights=sizes).x)

    def predict(self, features: Floats) -> Floats:
        merits = _predict_merits(features, self.linear, self.trees)
        logs: Floats = np.interp(merits, self.merits, self.logs) + _LEAST_SLOPE * (merits - self.merits.mean())
        # Past its last point, the curve goes on at its mean slope.
        beyond: Floats = np.maximum(merits - self.merits[-1], 0) * np.ptp(self.logs) / (np.ptp(self.merits) or 1)
        return logs + beyond


def _predict_merits(features: Floats, linear: Floats, trees: Trees) -> Floats:
    weighted_sums = (features[:, _ESTIMATE_COLUMNS] * linear).sum(axis=1)
    merits: Floats = (1 - _SHARE_OF_TREES) * weighted_sums + _SHARE_OF_TREES * trees.predict(features)
    return merits
