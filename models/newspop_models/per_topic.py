"""One model for each topic."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone

from newspop_models.data.items import Floats, as_item_table
from newspop_models.explanation import tokeniser_of
from newspop_models.text.hashing import Word


class PerTopic(RegressorMixin, BaseEstimator):
    """Fits a copy of `estimator` on each topic that has `min_items`, and one on all items for every other topic.

    It helps where a word or a source does well in one topic and badly in another. An item with several topics gets
    the mean of their predictions.

    >>> from newspop_models import Popularity
    >>> table = {"title": ["Storm", "Storm"], "topic": ["weather", "sport"]}
    >>> PerTopic(Popularity(), min_items=1).fit(table, [900, 2]).predict(table).round()
    array([900.,   2.])
    """

    def __init__(self, estimator: Any, min_items: int = 100) -> None:
        self.estimator = estimator
        self.min_items = min_items

    def fit(self, X: Any, y: ArrayLike) -> Self:
        items = as_item_table(X)
        counts = np.asarray(y, dtype=float)
        self.overall_ = clone(self.estimator).fit(items, counts)
        self.by_topic_ = {
            topic: clone(self.estimator).fit(items.take(rows), counts[rows])
            for topic, rows in items.rows_by_topic().items()
            if self.min_items <= len(rows) < len(items)
        }
        return self

    def predict(self, X: Any) -> Floats:
        items = as_item_table(X)
        sums = np.zeros(len(items))
        models = np.zeros(len(items))
        for topic, rows in items.rows_by_topic().items():
            if topic in self.by_topic_:
                sums[rows] += self.by_topic_[topic].predict(items.take(rows))
                models[rows] += 1
        others = np.flatnonzero(models == 0)
        if len(others):
            sums[others] = self.overall_.predict(items.take(others))
            models[others] = 1
        return sums / models

    def find_words(self, text: str) -> Iterable[Word]:
        return tokeniser_of(self.estimator)(text)

    def state(self) -> dict[str, Any]:
        return {"min_items": self.min_items, "overall": self.overall_, "by_topic": self.by_topic_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(clone(state["overall"]), state["min_items"])
        model.overall_ = state["overall"]
        model.by_topic_ = state["by_topic"]
        return model
