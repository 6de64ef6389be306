"""The paper's two simple baselines (section 6.2.1), and a constant."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone

from newspop_models.data.items import Floats, as_item_table
from newspop_models.paper1.features import Averages
from newspop_models.relevance import Relevance


class NewestFirst(BaseEstimator):
    """Scores an item by its time of publication, which ranks it but is no count."""

    def fit(self, X: Any, y: ArrayLike) -> Self:
        return self

    def predict(self, X: Any) -> Floats:
        return as_item_table(X).published


class Constant(RegressorMixin, BaseEstimator):
    """Predicts the count at which the training items' hits begin, and so flags every item.

    It knows nothing about an item: a metric that it does well on does not show that hits are found.
    """

    def __init__(self, relevance: Relevance | None = None) -> None:
        self.relevance = relevance

    def fit(self, X: Any, y: ArrayLike) -> Self:
        cutoff = clone(self.relevance or Relevance()).fit(y).cutoff_
        # The cut-off is infinite where no count is a hit, or every count is.
        self.count_ = float(cutoff if np.isfinite(cutoff) else np.median(np.asarray(y, dtype=float)))
        return self

    def predict(self, X: Any) -> Floats:
        return np.full(len(as_item_table(X).published), self.count_)


class SourceAverage(RegressorMixin, BaseEstimator):
    """Predicts the mean count of the item's source.

    >>> model = SourceAverage().fit({"title": [""] * 3, "source": ["a", "a", "b"]}, [1, 3, 8])
    >>> model.predict({"title": ["", ""], "source": ["a", "new"]}).tolist()
    [2.0, 4.0]
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        self.sources_ = Averages.of(zip(as_item_table(X).source), y)
        return self

    def predict(self, X: Any) -> Floats:
        return self.sources_.look_up(as_item_table(X).source)

    def state(self) -> dict[str, Any]:
        return {"sources": self.sources_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.sources_ = Averages(*state["sources"])
        return model
