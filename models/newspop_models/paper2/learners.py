"""The paper's learners (section 3.2), its scales for the clicks, and its rules for outliers (section 4)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.ensemble import BaggingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from newspop_models.data.items import Floats
from newspop_models.paper2.m5p import M5P
from newspop_models.paper2.reptree import RepTree

SCALES = {"raw": None, "log10": np.log(10), "ln": 1.0}
"""What the natural logarithm is divided by."""
OUTLIER_RULES = ("one", "clip")
_BASES = {"linear": LinearRegression, "reptree": RepTree, "m5p": M5P}
LEARNERS = tuple(prefix + base for prefix in ("", "bag+", "ar+", "ar+bag+") for base in _BASES)
_LARGEST_EXPONENT = 100


class AdditiveRegression(RegressorMixin, BaseEstimator):
    """Start from the mean, and fit `estimator` to what is left, `n_estimators` times (Friedman, 2002).

    Each round sees a `subsample` of the rows, drawn without replacement. The defaults are WEKA's.
    """

    def __init__(
        self,
        estimator: Any = None,
        n_estimators: int = 10,
        shrinkage: float = 1.0,
        subsample: float = 1.0,
        random_state: int | None = 0,
    ) -> None:
        self.estimator = estimator
        self.n_estimators = n_estimators
        self.shrinkage = shrinkage
        self.subsample = subsample
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if not 0 < self.subsample <= 1:
            raise ValueError(f"subsample must be above 0 and at most 1, got {self.subsample}")
        table, target = validate_data(self, X, y, dtype=float, y_numeric=True)
        rng = check_random_state(self.random_state)
        self.intercept_ = float(target.mean())
        self.estimators_ = []
        residue = target - self.intercept_
        for _ in range(self.n_estimators):
            member = M5P() if self.estimator is None else clone(self.estimator)
            if "random_state" in member.get_params():
                member.set_params(random_state=rng.randint(2**31))
            size = int(np.ceil(self.subsample * len(target)))
            rows = np.sort(rng.permutation(len(target))[:size])
            self.estimators_.append(member.fit(table[rows], residue[rows]))
            residue = residue - self.shrinkage * member.predict(table)
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        table = validate_data(self, X, dtype=float, reset=False)
        steps = sum((member.predict(table) for member in self.estimators_), np.zeros(len(table)))
        predictions: Floats = self.intercept_ + self.shrinkage * steps
        return predictions


class ClickRegressor(RegressorMixin, BaseEstimator):
    """Fit `estimator` to the clicks, or to the logarithm of 1 more, since an hour may have none.

    `outliers="one"` sets to 1 a prediction below 0, or above twice the most clicks seen. `"clip"` does the same
    below 0, and caps the others at that most. None leaves them.
    """

    def __init__(self, estimator: Any = None, scale: str = "log10", outliers: str | None = "one") -> None:
        self.estimator = estimator
        self.scale = scale
        self.outliers = outliers

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if self.scale not in SCALES:
            raise ValueError(f"scale must be one of {', '.join(SCALES)}, got {self.scale!r}")
        if self.outliers not in (None, *OUTLIER_RULES):
            raise ValueError(f"outliers must be None or one of {', '.join(OUTLIER_RULES)}, got {self.outliers!r}")
        clicks = np.asarray(y, dtype=float)
        divisor = SCALES[self.scale]
        if (clicks < 0).any():
            raise ValueError(f"clicks cannot be negative, got {clicks.min():g}")
        learner = named_learner("ar+bag+m5p") if self.estimator is None else clone(self.estimator)
        self.estimator_ = learner.fit(X, np.log1p(clicks) / divisor if divisor else clicks)
        self.most_ = float(clicks.max())
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return as_clicks(self.estimator_.predict(X), self.scale, self.outliers, self.most_)


def as_clicks(outputs: Floats, scale: str, outliers: str | None, most: float) -> Floats:
    """
    >>> outputs = np.array([-3.0, 0.5, 800.0])
    >>> as_clicks(outputs, "raw", "one", 50), as_clicks(outputs, "raw", "clip", 50)
    (array([1. , 0.5, 1. ]), array([ 1. ,  0.5, 50. ]))
    """
    divisor = SCALES[scale]
    clicks = np.expm1(np.minimum(outputs * divisor, _LARGEST_EXPONENT)) if divisor else outputs
    if outliers is None:
        return clicks
    capped = np.minimum(clicks, most) if outliers == "clip" else clicks
    return np.where((capped < 0) | (capped > 2 * most), 1.0, capped)


def named_learner(name: str, seed: int = 0) -> Any:
    """One of `LEARNERS`: `bag+` bags ten of what follows, and `ar+` puts additive regression over it."""
    if name not in LEARNERS:
        raise ValueError(f"there is no learner {name!r}; choose from {', '.join(LEARNERS)}")
    outer, _, inner = name.partition("+")
    if inner:
        ensemble = AdditiveRegression if outer == "ar" else BaggingRegressor
        return ensemble(named_learner(inner, seed), random_state=seed)
    return RepTree(seed) if name == "reptree" else _BASES[name]()
