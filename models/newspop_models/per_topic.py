"""One model for each topic."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone

from newspop_models.data.items import Floats, as_item_table


class PerTopic(RegressorMixin, BaseEstimator):
    """Fit `estimator` on each topic that has `min_items`, and once on all items, for every other topic.

    An item gets the mean of its topics' predictions.
    """

    def __init__(self, estimator: Any, min_items: int = 100) -> None:
        self.estimator = estimator
        self.min_items = min_items

    def fit(self, X: Any, y: ArrayLike) -> Self:
        stories, counts = as_item_table(X), np.asarray(y, dtype=float)
        self.overall_ = clone(self.estimator).fit(stories, counts)
        self.by_topic_ = {
            topic: clone(self.estimator).fit(stories.take(rows), counts[rows])
            for topic, rows in stories.rows_by_topic().items()
            if self.min_items <= len(rows) < len(stories)
        }
        return self

    def predict(self, X: Any) -> Floats:
        stories = as_item_table(X)
        sums, models = np.zeros(len(stories)), np.zeros(len(stories))
        for topic, rows in stories.rows_by_topic().items():
            if topic in self.by_topic_:
                sums[rows] += self.by_topic_[topic].predict(stories.take(rows))
                models[rows] += 1
        if len(others := np.flatnonzero(models == 0)):
            sums[others], models[others] = self.overall_.predict(stories.take(others)), 1
        return sums / models

    def state(self) -> dict[str, Any]:
        return {"min_items": self.min_items, "overall": self.overall_, "by_topic": self.by_topic_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(clone(state["overall"]), state["min_items"])
        model.overall_, model.by_topic_ = state["overall"], state["by_topic"]
        return model
