"""Relevance from predicted criteria (section 6)."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator

from newspop_models.data.items import Floats
from newspop_models.newsworthiness.labels import INNER_FOLDS, Labels, folds, label_table
from newspop_models.paper1.words import Lexicon
from newspop_models.paper3.classifiers import NearestNeighbours
from newspop_models.paper3.features import PostFeatures
from newspop_models.paper3.pipeline import Pipeline
from newspop_models.paper3.tagging import analysed, has_tagger
from newspop_models.trees import LEAF, Tree, Trees, TreeVote, tree_margins


class SecondLayer(NamedTuple):
    """kNN on standardised criteria."""

    predicted: Labels
    """Each training post's criteria, from classifiers that had not seen it."""
    relevant: Labels

    def margins(self, predicted: Labels) -> Floats:
        spread = self.predicted.std(axis=0)
        spread[spread == 0] = 1
        patterns, pattern_of = np.unique(predicted, axis=0, return_inverse=True)
        neighbours = NearestNeighbours().fit(self.predicted / spread, self.relevant)
        return neighbours.decision_function(patterns / spread)[pattern_of.ravel()]


def fit_layers(
    classifier: str, texts: Sequence[str], X: sparse.csr_array, labels: Labels, seed: int | None
) -> tuple[list[Pipeline], SecondLayer]:
    """`labels` has `relevant`, then the criteria. Each criterion gets the paper's pipeline, Std and Pearson."""
    relevant = labels[:, 0]
    criteria = labels[:, 1:]
    if not criteria.shape[1]:
        raise ValueError("two-layer needs criteria: columns of labels besides `relevant`")
    # Scaling a feature does not change a tree, so a stored forest needs no scaler.
    name = f"{classifier}+pearson" if classifier in ("rf", "tree") else f"{classifier}+std+pearson"
    predicted = np.empty_like(criteria)
    for train, test in folds(texts, relevant, INNER_FOLDS, seed):
        for column, y in enumerate(criteria.T):
            predicted[test, column] = Pipeline(name, seed).fit(X[train], y[train]).decision_function(X[test]) > 0
    return [Pipeline(name, seed).fit(X, y) for y in criteria.T], SecondLayer(predicted, relevant)


class TwoLayer(BaseEstimator):
    """The paper's best model: a random forest for each criterion, then kNN on their verdicts.

    `tagged` says whether to use the groups of features that need spaCy; by default, if it is installed.
    """

    def __init__(self, tagged: bool | None = None, lexicon: Lexicon | None = None, random_state: int | None = 0):
        self.tagged = tagged
        self.lexicon = lexicon
        self.random_state = random_state

    def fit(self, texts: Sequence[str], relevant: ArrayLike, criteria: Mapping[str, ArrayLike]) -> Self:
        labels = label_table(texts, relevant, criteria)
        tagged = has_tagger() if self.tagged is None else self.tagged
        posts = analysed(texts, tagged)
        self.criteria_ = list(criteria)
        self.features_ = PostFeatures(tagged, self.lexicon, self.random_state).fit(posts)
        first, self.second_ = fit_layers("rf", texts, self.features_.transform(posts), labels, self.random_state)
        self.forests_ = [(pipeline.columns_, _trees(pipeline)) for pipeline in first]
        return self

    def scores(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Each post's probability of being relevant, and a column for each of `criteria_`."""
        X = self.features_.transform(analysed(texts, self.features_.tagged))
        # The last column is for a forest that is one leaf, and has no feature.
        margins = np.column_stack([tree_margins(trees, X[:, [*kept, 0]].toarray()) for kept, trees in self.forests_])
        return self.second_.margins(margins > 0) + 0.5, margins + 0.5

    def state(self) -> dict[str, Any]:
        layers = {"forests": self.forests_, "second": self.second_}
        return {"criteria": self.criteria_, "features": self.features_.state(), **layers}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.criteria_ = list(state["criteria"])
        model.features_ = PostFeatures.from_state(state["features"])
        model.forests_ = [(kept, trees) for kept, trees in state["forests"]]
        model.second_ = SecondLayer(*(np.asarray(labels, bool) for labels in state["second"]))
        named = sum(isinstance(name, str) for name in model.criteria_)
        relevant, by_criterion = model.scores(["A post"])
        is_whole = named == len(model.criteria_) == len(model.forests_)
        is_finite = np.isfinite([*relevant, *by_criterion[0]]).all()
        if not (is_whole and is_finite):
            raise ValueError("the forests do not fit the criteria")
        return model


def _trees(pipeline: Pipeline) -> Trees:
    if isinstance(pipeline.classifier_, TreeVote):
        return pipeline.classifier_.trees_
    return Trees.join([Tree(np.array([LEAF]), np.array([pipeline.prior_]), np.zeros(1, int), np.zeros(1, int))])
