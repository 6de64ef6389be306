"""A whole model of the paper: features, a sampler and a learner."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import ParameterGrid

from newspop_models.data.items import Floats, ItemTable, as_item_table
from newspop_models.mars import Mars
from newspop_models.paper1.features import BandariFeatures, PaperFeatures
from newspop_models.paper1.hits import hit_metrics
from newspop_models.paper1.learners import Forest, Svm
from newspop_models.paper1.words import Lexicon, find_words
from newspop_models.relevance import Relevance
from newspop_models.resampling import (
    ImportanceSampler,
    RandomOverSampler,
    RandomUnderSampler,
    ResampledRegressor,
    Smoter,
)

LEARNERS: dict[str, Any] = {"svm": Svm, "mars": Mars, "rf": Forest}
SAMPLERS: dict[str, Any] = {
    "under": RandomUnderSampler,
    "over": RandomOverSampler,
    "smoter": Smoter,
    "is": ImportanceSampler,
}
RECIPES = (
    "bandari",
    *(learner + end for learner in LEARNERS for end in ("", *(f"+{name}" for name in SAMPLERS))),
)

GRID: dict[str, list[float]] = {
    # The paper's appendix.
    "estimator__cost": [10, 150, 300],
    "estimator__gamma": [0.01, 0.001],
    "estimator__nk": [10, 17],
    "estimator__degree": [1, 2],
    "estimator__thresh": [0.01, 0.001],
    "estimator__mtry": [5, 7],
    "estimator__ntree": [500, 750, 1500],
    # Ours.
    "sampler__under": [0.05, 0.2, 0.5],
    "sampler__over": [2, 4],
}
_VALIDATION_SHARE = 1 / 3


class Recipe(RegressorMixin, BaseEstimator):
    """`name` is a learner and, after a plus sign, a sampler, such as `mars+under`; or `bandari`.

    With `search`, the settings in `GRID` that best find the hits in the latest third of the training items are
    used, having been fitted on the items whose horizon had passed by then. `tuned` gives such settings directly.
    """

    find_words = staticmethod(find_words)

    def __init__(
        self,
        name: str = "mars+under",
        under: float = 0.2,
        over: float = 2.0,
        relevance: Relevance | None = None,
        n_terms: int = 150,
        lexicon: Lexicon | None = None,
        search: bool = False,
        tuned: dict[str, float] | None = None,
        horizon_seconds: float = 48 * 3600,
        random_state: int | None = 0,
    ) -> None:
        self.name = name
        self.under = under
        self.over = over
        self.relevance = relevance
        self.n_terms = n_terms
        self.lexicon = lexicon
        self.search = search
        self.tuned = tuned
        self.horizon_seconds = horizon_seconds
        self.random_state = random_state

    def fit(self, X: Any, y: ArrayLike) -> Self:
        items = as_item_table(X)
        counts = np.asarray(y, dtype=float)
        regressor = self.regressor(items, counts)
        self.tuned_ = {name: regressor.get_params()[name] for name in _known_to(regressor, GRID)}
        self.features_ = self.features().fit(items, counts)
        self.learner_ = regressor.fit(self.features_.transform(items), counts).estimator_
        return self

    def predict(self, X: Any) -> Floats:
        predictions: Floats = self.learner_.predict(self.features_.transform(X))
        return predictions.clip(0)

    def features(self) -> BandariFeatures | PaperFeatures:
        return BandariFeatures(self.lexicon) if self.name == "bandari" else PaperFeatures(self.n_terms, self.lexicon)

    def regressor(self, items: ItemTable, counts: Floats) -> ResampledRegressor:
        """The unfitted sampler and learner, tuned on these items if `search` is set."""
        if self.name not in RECIPES:
            raise ValueError(f"name must be one of {', '.join(RECIPES)}; got {self.name!r}")
        learner, _, sampler = self.name.partition("+")
        regressor = ResampledRegressor(LEARNERS.get(learner, Svm)(), SAMPLERS[sampler]() if sampler else None)
        ours = {f"sampler__{name}": getattr(self, name) for name in ("under", "over", "relevance", "random_state")}
        regressor.set_params(**_known_to(regressor, ours | {"estimator__random_state": self.random_state}))
        regressor.set_params(**self.tuned or {})
        if self.search:
            regressor.set_params(**self._best_settings(regressor, items, counts))
        return regressor

    def _best_settings(self, regressor: ResampledRegressor, items: ItemTable, counts: Floats) -> dict[str, float]:
        start = np.quantile(items.published, 1 - _VALIDATION_SHARE)
        past = np.flatnonzero(items.published + self.horizon_seconds <= start)
        recent = np.flatnonzero(items.published >= start)
        if len(past) < 2:
            raise ValueError("to search, the first two thirds of the training items must span more than the horizon")
        features = self.features().fit(items.take(past), counts[past])
        train = features.transform(items.take(past))
        validation = features.transform(items.take(recent))
        relevance = clone(self.relevance or Relevance()).fit(counts[past])

        def merit(settings: dict[str, float]) -> tuple[bool, float, float]:
            candidate = clone(regressor).set_params(**settings).fit(train, counts[past])
            return _merit(counts[recent], candidate.predict(validation), relevance)

        best: dict[str, float] = max(ParameterGrid(_known_to(regressor, GRID)), key=merit)
        return best

    def state(self) -> dict[str, Any]:
        """A stored model is refitted with the settings that it has, and does not search again."""
        settings = self.get_params(deep=False) | {"lexicon": None, "search": False, "tuned": self.tuned_}
        settings["relevance"] = self.relevance and self.relevance.get_params()
        return {"settings": settings, "features": self.features_, "learner": self.learner_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(**state["settings"])
        model.features_ = state["features"]
        model.learner_ = state["learner"]
        model.relevance = state["settings"]["relevance"] and Relevance(**state["settings"]["relevance"])
        model.lexicon = model.features_.lexicon_
        model.tuned_ = model.tuned or {}
        return model


def _merit(counts: Floats, predicted: Floats, relevance: Relevance) -> tuple[bool, float, float]:
    """Sorts by Matthews correlation and then by error, with whatever flags every item last.

    The paper tunes for `f1_phi`, which rewards flagging everything.
    """
    hits = hit_metrics(counts, predicted, relevance)
    error = float(root_mean_squared_error(counts, predicted))
    return hits.flagged < 1, float(np.nan_to_num(hits.mcc)), -error


def _known_to(estimator: BaseEstimator, settings: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in settings.items() if name in estimator.get_params()}
