"""The paper's five ways to select features (section 5). The features are sparse, and never negative."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.feature_selection import chi2

from newspop_models.data.items import Floats, Rows
from newspop_models.newsworthiness.information import gain_and_split, information_gain
from newspop_models.newsworthiness.labels import Labels

LEAST_CORRELATION = 0.2
SIGNIFICANT_CHI_SQUARE = 10.83
FEWEST_FEATURES = 4
_TINY = 1e-12


def gain_ratio(X: sparse.csr_array, y: Labels) -> Floats:
    gain, split = gain_and_split(X, y)
    return np.where(split > 0, gain / np.maximum(split, _TINY), 0)


def chi_square(X: sparse.csr_array, y: Labels) -> Floats:
    statistics: Floats = np.nan_to_num(chi2(X, y)[0])
    return statistics


def fisher_score(X: sparse.csr_array, y: Labels) -> Floats:
    """The variance between the classes over that within them. With two classes, that is r^2 / (1 - r^2)."""
    explained = correlation(X, y) ** 2
    scores: Floats = explained / np.maximum(1 - explained, _TINY)
    return scores


def correlation(X: sparse.csr_array, y: Labels) -> Floats:
    """Pearson's, without its sign."""
    X = X.astype(float)
    variances = X.power(2).mean(axis=0) - X.mean(axis=0) ** 2
    covariances = (y - y.mean()) @ X / len(y)
    return np.where(variances > _TINY, np.abs(covariances) / np.sqrt(np.maximum(variances * y.var(), _TINY**2)), 0)


SELECTIONS: dict[str, Callable[[sparse.csr_array, Labels], Floats]] = {
    "info-gain": information_gain,
    "gain-ratio": gain_ratio,
    "chi2": chi_square,
    "fisher": fisher_score,
    "pearson": correlation,
}


def selected(method: str, X: sparse.csr_array, y: Labels) -> Rows:
    """Pearson keeps the columns that reach 0.2. The others keep as many as chi-square finds significant at 0.001."""
    scores = SELECTIONS[method](X, y)
    passing = scores >= LEAST_CORRELATION if method == "pearson" else chi_square(X, y) > SIGNIFICANT_CHI_SQUARE
    return np.sort(np.argsort(-scores, kind="stable")[: max(passing.sum(), FEWEST_FEATURES)])
