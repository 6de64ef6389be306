"""Selection, scaling, PCA and a classifier, all fitted on the training posts (section 5)."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.decomposition import PCA
from sklearn.preprocessing import MinMaxScaler, Normalizer, StandardScaler

from newspop_models.data.items import Floats
from newspop_models.newsworthiness.labels import Labels
from newspop_models.paper3.classifiers import CLASSIFIERS
from newspop_models.paper3.selection import SELECTIONS, selected

SCALINGS = {"std": StandardScaler, "norm": Normalizer, "minmax": MinMaxScaler}
PCA_DIMENSIONS = 4


def parts(name: str) -> tuple[str, str | None, str | None, bool]:
    """The classifier, the scaling, the selection, and whether PCA follows.

    >>> parts("svm+std+pearson+pca"), parts("rf+chi2")
    (('svm', 'std', 'pearson', True), ('rf', None, 'chi2', False))
    """
    classifier, *steps = name.split("+")
    scaling, selection, pca = (
        steps.pop(0) if steps and steps[0] in known else None for known in (SCALINGS, SELECTIONS, ["pca"])
    )
    if classifier not in CLASSIFIERS or steps:
        raise ValueError(
            f"{name!r} is not a pipeline: write a classifier ({', '.join(CLASSIFIERS)}), then, joined by +, any of "
            f"a scaling ({', '.join(SCALINGS)}), a selection ({', '.join(SELECTIONS)}) and pca"
        )
    return classifier, scaling, selection, bool(pca)


class Pipeline(BaseEstimator):
    """Selection comes before scaling: chi-square needs counts, and the others do not depend on a feature's scale."""

    def __init__(self, name: str = "svm+std+pearson", random_state: int | None = 0) -> None:
        self.name = name
        self.random_state = random_state

    def fit(self, X: sparse.csr_array, y: Labels) -> Self:
        classifier, scaling, selection, has_pca = parts(self.name)
        self.prior_ = float(y.mean())
        self.classifier_ = None
        self.columns_ = np.arange(0)
        self.steps_: list[Any] = []
        if y.all() or not y.any() or not X.shape[1]:
            return self
        self.columns_ = selected(selection, X, y) if selection else np.arange(X.shape[1])
        dense = X[:, self.columns_].toarray().astype(float)
        if scaling:
            self.steps_.append(SCALINGS[scaling]())
            dense = self.steps_[-1].fit_transform(dense)
        if not np.ptp(dense, axis=0).any():
            return self
        if has_pca:
            self.steps_.append(PCA(min(PCA_DIMENSIONS, *dense.shape), random_state=self.random_state))
            dense = self.steps_[-1].fit_transform(dense)
        self.classifier_ = CLASSIFIERS[classifier](self.random_state).fit(dense, y)
        return self

    def decision_function(self, X: sparse.csr_array) -> Floats:
        """Above 0 for a positive. With nothing to learn from, every post gets the commoner label."""
        if self.classifier_ is None:
            return np.full(X.shape[0], self.prior_ - 0.5)
        dense = X[:, self.columns_].toarray().astype(float)
        for step in self.steps_:
            dense = step.transform(dense)
        return self.classifier_.decision_function(dense)
