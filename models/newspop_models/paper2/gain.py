"""The paper's best model, in the form that serves live."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from threadpoolctl import threadpool_limits

from newspop_models.data.items import Floats
from newspop_models.data.trails import Trails
from newspop_models.forecast.next_hour import Context
from newspop_models.paper2.features import HourFeatures
from newspop_models.paper2.learners import ClickRegressor, as_clicks
from newspop_models.paper2.m5p import M5P


class PaperGain:
    """Additive regression over bagged M5P, on all the feature groups and the log10 of the gain.

    It is fitted on at most `max_rows` moments, by default about as many as the paper had, since both the time
    and the model's size grow with them.
    """

    uses_context: ClassVar[bool] = True

    def __init__(self, max_rows: int = 13_000) -> None:
        self.max_rows = max_rows

    def fit(self, trails: Trails, context: Callable[[], Context], gains: Floats) -> Self:
        rows = np.sort(np.random.default_rng(0).permutation(len(gains))[: self.max_rows])
        self.features_ = HourFeatures()
        table = self.features_.fit_transform((trails.take(rows), context().take(rows)), gains[rows])
        with threadpool_limits(1):
            fitted = ClickRegressor().fit(table, gains[rows])
        self.bags_: list[list[M5P]] = [bag.estimators_ for bag in fitted.estimator_.estimators_]
        self.intercept_ = fitted.estimator_.intercept_
        self.most_ = fitted.most_
        return self

    def predict(self, trails: Trails, context: Callable[[], Context]) -> Floats:
        table = self.features_.transform((trails, context()))
        steps = [np.mean([tree.predict_unchecked(table) for tree in bag], axis=0) for bag in self.bags_]
        return as_clicks(self.intercept_ + np.sum(steps, axis=0), "log10", "one", self.most_)

    def state(self) -> dict[str, Any]:
        return {"features": self.features_, "bags": self.bags_, "intercept": self.intercept_, "most": self.most_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.features_ = state["features"]
        model.bags_ = state["bags"]
        model.intercept_ = float(state["intercept"])
        model.most_ = float(state["most"])
        widths = {tree.n_features_in_ for bag in model.bags_ for tree in bag}
        if widths != {len(model.features_.get_feature_names_out())} or not all(model.bags_):
            raise ValueError("the trees do not match the features")
        return model
