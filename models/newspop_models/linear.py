"""The default model: ridge regression on log counts, over hashed text, source and time."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.linear_model import Ridge

from newspop_models import hashing
from newspop_models.stories import Floats, Stories, as_stories

_SECONDS_PER_HOUR = 3600
_HOURS_FROM_MONDAY_TO_EPOCH = 72
_WEEKEND_STARTS = 5 * 24
_HOUR_LABELS = [f"{hour % 24} {hour >= _WEEKEND_STARTS}" for hour in range(7 * 24)]


class LinearPopularity(RegressorMixin, BaseEstimator):
    """Predict `expm1(w . x + b)`, fitted to `log1p(count)`, so that one huge count cannot dominate.

    >>> stories = Stories(["Rates rise", "Cat rescued"], ["", ""], ["a.com", "b.com"], ["", ""],
    ...                   [["news"], ["news"]], np.zeros(2))
    >>> dull, hit = LinearPopularity().fit(stories, [1, 900]).predict(stories)
    >>> bool(dull < hit)
    True
    """

    def __init__(self, alpha: float = 5.0) -> None:
        self.alpha = alpha

    def fit(self, X: Any, y: ArrayLike) -> Self:
        first, *others = _feature_blocks(as_stories(X))
        features = sum(others, start=first).astype(np.float64)
        target = np.log1p(np.asarray(y, dtype=float))
        ridge = Ridge(alpha=self.alpha, solver="sparse_cg").fit(features, target)
        self.coef_ = ridge.coef_.astype(np.float32)
        self.intercept_ = float(ridge.intercept_)
        self.ceiling_ = float(target.max())
        return self

    def predict(self, X: Any) -> Floats:
        logs = sum((block @ self.coef_).astype(np.float64) for block in _feature_blocks(as_stories(X)))
        counts: Floats = np.expm1(np.clip(logs + self.intercept_, 0, self.ceiling_))
        return counts

    def state(self) -> dict[str, Any]:
        return {
            "alpha": self.alpha,
            "coef": self.coef_,
            "intercept": self.intercept_,
            "ceiling": self.ceiling_,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(state["alpha"])
        model.coef_, model.intercept_, model.ceiling_ = state["coef"], state["intercept"], state["ceiling"]
        return model


def _feature_blocks(stories: Stories) -> list[csr_array]:
    hour_of_week = (stories.published // _SECONDS_PER_HOUR + _HOURS_FROM_MONDAY_TO_EPOCH) % len(_HOUR_LABELS)
    return [
        hashing.word_grams(stories.title, seed=0),
        hashing.word_grams(stories.headline, seed=0),
        hashing.character_grams(stories.title, seed=1),
        hashing.labels(stories.source, seed=2),
        hashing.word_grams([" ".join(topics) for topics in stories.topics], seed=3),
        hashing.labels([_HOUR_LABELS[hour] for hour in hour_of_week.astype(int).tolist()], seed=4),
    ]
