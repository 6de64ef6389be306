"""The paper's six classifiers (section 4.2). Each gives a margin, which is above 0 for a positive."""

from collections.abc import Callable
from typing import Protocol, Self

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.ensemble import RandomForestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from newspop_models.data.items import Floats
from newspop_models.newsworthiness.labels import Labels
from newspop_models.trees import TreeVote

NEIGHBOURS = 5
_ROWS_AT_ONCE = 256


class Classifier(Protocol):
    def fit(self, X: Floats, y: Labels) -> Self: ...

    def decision_function(self, X: Floats) -> Floats: ...


class MinimumDistance:
    """The class whose mean is nearer."""

    def fit(self, X: Floats, y: Labels) -> Self:
        self.means_ = np.array([X[~y].mean(axis=0), X[y].mean(axis=0)])
        return self

    def decision_function(self, X: Floats) -> Floats:
        margins: Floats = np.subtract(*cdist(self.means_, X))
        return margins


class NearestNeighbours:
    """The vote of the five nearest posts, and of all that tie with the fifth.

    Six criteria make only 64 points, so without the ties the order of the rows would decide.
    """

    def fit(self, X: Floats, y: Labels) -> Self:
        self.known_ = X
        self.labels_ = y
        return self

    def decision_function(self, X: Floats) -> Floats:
        shares = np.empty(len(X))
        last = min(NEIGHBOURS, len(self.known_)) - 1
        for first in range(0, len(X), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            distances = cdist(X[rows], self.known_)
            is_near = distances <= np.partition(distances, last)[:, [last]] * (1 + 1e-9)
            shares[rows] = (is_near & self.labels_).sum(axis=1) / is_near.sum(axis=1)
        return shares - 0.5


class NaiveBayes(GaussianNB):
    def decision_function(self, X: Floats) -> Floats:
        """The log odds, since over thousands of features the probabilities round to 0 and 1."""
        odds: Floats = np.diff(self.predict_joint_log_proba(X)).ravel()
        return odds


CLASSIFIERS: dict[str, Callable[[int | None], Classifier]] = {
    "mindist": lambda seed: MinimumDistance(),
    "knn": lambda seed: NearestNeighbours(),
    "nb": lambda seed: NaiveBayes(),
    "svm": lambda seed: SVC(),
    "tree": lambda seed: TreeVote(DecisionTreeClassifier(random_state=seed)),
    "rf": lambda seed: TreeVote(RandomForestClassifier(random_state=seed)),
}
