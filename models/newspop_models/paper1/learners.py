"""scikit-learn's SVM and random forest, set up as R's `e1071` and `randomForest` are, and storable as arrays."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.ensemble import RandomForestRegressor
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from newspop_models.data.items import Floats
from newspop_models.resampling import Matrix
from newspop_models.trees import LEAF, Tree, Trees

# Up to here the kernel matrix (3.2 GB) is made at once, which is many times quicker than libsvm's own way.
_MAX_ROWS_FOR_WHOLE_KERNEL = 20_000
_ROWS_AT_ONCE = 1000
_LARGEST_UNSPLIT_NODE = 5


def _dense(X: Matrix) -> Floats:
    dense: Floats = X.toarray() if sparse.issparse(X) else X
    return dense


class Svm(RegressorMixin, BaseEstimator):
    """Support vector regression with a radial kernel, on standardised features and counts."""

    def __init__(self, cost: float = 10.0, gamma: float = 0.001) -> None:
        self.cost = cost
        self.gamma = gamma

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=float, y_numeric=True)
        X = _dense(X)
        target = np.asarray(y, dtype=float)
        self.scale_ = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1)
        scaled = X / self.scale_
        spread = target.std() or 1.0
        standard = (target - target.mean()) / spread
        if len(X) <= _MAX_ROWS_FOR_WHOLE_KERNEL:
            svr = SVR(kernel="precomputed", C=self.cost).fit(rbf_kernel(scaled, gamma=self.gamma), standard)
        else:
            svr = SVR(gamma=self.gamma, C=self.cost, cache_size=1000).fit(scaled, standard)
        self.support_vectors_ = scaled[svr.support_]
        self.coef_ = svr.dual_coef_[0] * spread
        self.intercept_ = float(svr.intercept_[0] * spread + target.mean())
        return self

    def predict(self, X: Matrix) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=float, reset=False)
        predictions = np.full(X.shape[0], self.intercept_)
        if not len(self.coef_):
            return predictions
        for rows in gen_batches(X.shape[0], _ROWS_AT_ONCE):
            kernel = rbf_kernel(_dense(X[rows]) / self.scale_, self.support_vectors_, gamma=self.gamma)
            predictions[rows] += kernel @ self.coef_
        return predictions

    def state(self) -> dict[str, Any]:
        learned = [self.scale_, self.support_vectors_, self.coef_, self.intercept_]
        return {"gamma": self.gamma, "learned": learned}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls(gamma=state["gamma"])
        model.scale_, model.support_vectors_, model.coef_, model.intercept_ = state["learned"]
        return model


class Forest(RegressorMixin, BaseEstimator):
    """A random forest of `ntree` trees, each split chosen among `mtry` features."""

    def __init__(self, mtry: int = 5, ntree: int = 500, random_state: int | None = 0) -> None:
        self.mtry = mtry
        self.ntree = ntree
        self.random_state = random_state

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        X, y = validate_data(self, X, y, accept_sparse="csr", dtype=np.float32, y_numeric=True)
        forest = RandomForestRegressor(
            self.ntree,
            max_features=min(self.mtry, X.shape[1]),
            min_samples_split=_LARGEST_UNSPLIT_NODE + 1,
            random_state=self.random_state,
        ).fit(np.asfortranarray(_dense(X)), y)
        self.trees_ = Trees.join(self._as_arrays(member.tree_) for member in forest.estimators_)
        return self

    def _as_arrays(self, tree: Any) -> Tree:
        is_leaf = tree.children_left < 0
        values = np.where(is_leaf, tree.value[:, 0, 0] / self.ntree, tree.threshold)
        return Tree(np.where(is_leaf, LEAF, tree.feature), values, tree.children_left, tree.children_right)

    def predict(self, X: Matrix) -> Floats:
        check_is_fitted(self)
        return self.trees_.predict(_dense(validate_data(self, X, accept_sparse="csr", dtype=np.float32, reset=False)))

    def state(self) -> dict[str, Any]:
        return self.trees_.state()

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.trees_ = Trees(**state)
        return model
