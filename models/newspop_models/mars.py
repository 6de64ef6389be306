"""Multivariate adaptive regression splines (Friedman, 1991), with the settings of R's `earth`."""

from math import log, log2
from typing import Any, NamedTuple, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from newspop_models.data.items import Floats
from newspop_models.resampling import Matrix

# Friedman's equations 43 and 45 keep knots apart, and off the ends, at this chance of fitting mere noise.
_ALPHA = 0.05
_END_SPAN_FACTOR_IN_INTERACTIONS = 3
# A column with less than this share of its length outside the model's span adds nothing but rounding.
_COLLINEAR = 1e-8


class Factor(NamedTuple):
    """`max(0, sign * (x - knot))`, or plain `x - knot` if the sign is 0."""

    feature: int
    knot: float
    sign: int


Term = tuple[Factor, ...]


class Mars(RegressorMixin, BaseEstimator):
    """A sum of hinges and their products, grown by least squares and pruned by generalised cross-validation.

    The forward pass adds the best mirrored pair of hinges, or a linear term where no knot helps. Each step
    takes two of the `nk` places, and the intercept one. It stops early once a step gains less than `thresh`
    of R². A term has at most `degree` factors. `penalty` is GCV's cost of a knot: by default 2, or 3 with
    interactions. Zeros cost no time, so sparse features are quick.

    >>> X = np.linspace(-1, 1, 201)[:, None]
    >>> Mars().fit(X, 3 * np.abs(X[:, 0])).predict([[-0.5], [0.8]]).round(1).tolist()
    [1.5, 2.4]
    """

    def __init__(self, nk: int = 10, degree: int = 1, thresh: float = 0.001, penalty: float | None = None):
        self.nk = nk
        self.degree = degree
        self.thresh = thresh
        self.penalty = penalty

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def fit(self, X: Matrix, y: ArrayLike) -> Self:
        if self.nk < 1 or self.degree < 1 or not 0 <= self.thresh < 1:
            raise ValueError(f"nk and degree must be at least 1, and thresh from 0 to below 1; got {self}")
        X, y = validate_data(self, X, y, accept_sparse="csc", dtype=float, y_numeric=True)
        X, target = sparse.csc_array(X), np.asarray(y, dtype=float)
        terms = self._grow(X, target)
        basis = _basis(X, terms)
        kept = _prune(basis, target, (3 if self.degree > 1 else 2) if self.penalty is None else self.penalty)
        self.terms_ = [terms[index] for index in kept]
        self.coef_ = _least_squares(basis[:, kept], target)
        return self

    def predict(self, X: Matrix) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csc", dtype=float, reset=False)
        # Not a matrix product, whose rounding would depend on the size of the batch.
        predictions: Floats = (_basis(sparse.csc_array(X), self.terms_) * self.coef_).sum(axis=1)
        return predictions

    def _grow(self, X: sparse.csc_array, y: Floats) -> list[Term]:
        columns = _SortedColumns.of(X)
        terms: list[Term] = [()]
        span = np.full((len(y), 1), len(y) ** -0.5)
        residual = y - y.mean()
        total = residual @ residual
        for _ in range((self.nk - 1) // 2):
            parents = [term for term in terms if len(term) < self.degree]
            candidates = [(*columns.best_split(X, parent, span, residual), parent) for parent in parents]
            gain, feature, knot, parent = max(candidates, key=lambda candidate: candidate[0])
            if gain <= max(self.thresh, _COLLINEAR) * total:
                break
            is_linear = knot <= columns.floors[feature]
            for sign in (0,) if is_linear else (1, -1):
                term = (*parent, Factor(feature, 0.0 if is_linear else knot, sign))
                column = _basis(X, [term])[:, 0]
                new = column - span @ (span.T @ column)
                new -= span @ (span.T @ new)
                if new @ new > _COLLINEAR * column.var() * len(y) > 0:
                    new /= np.linalg.norm(new)
                    terms.append(term)
                    span, residual = np.column_stack([span, new]), residual - new * (new @ residual)
        return terms

    def state(self) -> dict[str, Any]:
        return {"terms": self.terms_, "coef": self.coef_, "features": self.n_features_in_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.terms_ = [tuple(Factor(*factor) for factor in term) for term in state["terms"]]
        model.coef_, model.n_features_in_ = state["coef"], state["features"]
        return model


def _basis(X: sparse.csc_array, terms: list[Term]) -> Floats:
    basis = np.ones((X.shape[0], len(terms)))
    for index, term in enumerate(terms):
        for feature, knot, sign in term:
            offset = X[:, [feature]].toarray()[:, 0] - knot
            basis[:, index] *= np.maximum(sign * offset, 0) if sign else offset
    return basis


def _least_squares(basis: Floats, y: Floats) -> Floats:
    lengths = np.linalg.norm(basis, axis=0)
    coefficients: Floats = np.linalg.lstsq(basis / lengths, y)[0] / lengths
    return coefficients


def _prune(basis: Floats, y: Floats, penalty: float) -> list[int]:
    """Drop the least useful term again and again, and keep the set with the lowest GCV."""
    triangle = np.asarray(np.linalg.qr(np.column_stack([basis, y]), mode="r"))

    def squared_error(kept: list[int]) -> float:
        columns, target = triangle[:, kept], triangle[:, -1]
        return float(np.sum((target - columns @ _least_squares(columns, target)) ** 2))

    def gcv(kept: list[int]) -> float:
        freedom = 1 - (len(kept) + penalty * (len(kept) - 1) / 2) / len(y)
        return squared_error(kept) / freedom**2 if freedom > 0 else np.inf

    sets = [list(range(basis.shape[1]))]
    while len(last := sets[-1]) > 1:
        sets.append(min(([term for term in last if term != out] for out in last[1:]), key=squared_error))
    return min(reversed(sets), key=gcv)


class _SortedColumns(NamedTuple):
    """Each feature's values above its least one, as heights above it, from the highest down."""

    starts: NDArray[np.intp]
    rows: NDArray[np.intp]
    heights: Floats
    floors: Floats

    @classmethod
    def of(cls, X: sparse.csc_array) -> Self:
        floors = X.min(axis=0).toarray().ravel()
        lifted = np.flatnonzero(floors)
        lift = (
            np.tile(floors[lifted], X.shape[0]),
            (np.repeat(np.arange(X.shape[0]), len(lifted)), np.tile(lifted, X.shape[0])),
        )
        above = sparse.csc_array(X - sparse.csc_array(lift, shape=X.shape))
        above.eliminate_zeros()
        order = np.lexsort((-above.data, np.repeat(np.arange(X.shape[1]), np.diff(above.indptr))))
        return cls(above.indptr.astype(np.intp), above.indices[order].astype(np.intp), above.data[order], floors)

    def best_split(self, X: sparse.csc_array, parent: Term, span: Floats, residual: Floats) -> tuple[float, int, float]:
        """The fall in squared error from the best pair of hinges under this parent, its feature and its knot."""
        weights = _basis(X, [parent])[:, 0]
        cases, features = np.count_nonzero(weights), X.shape[1]
        end_span = int(3 - log2(_ALPHA / features)) * (_END_SPAN_FACTOR_IN_INTERACTIONS if parent else 1)
        min_span = max(1, int(-log2(-log(1 - _ALPHA) / (features * cases)) / 2.5))
        gains, heights = _scan(*self[:3], weights, np.ascontiguousarray(span), residual, cases, end_span, min_span)
        gains[[factor.feature for factor in parent]] = 0
        feature = int(gains.argmax())
        return float(gains[feature]), feature, float(self.floors[feature] + heights[feature])


@njit(cache=True, nogil=True)
def _scan(
    starts: NDArray[np.intp],
    rows: NDArray[np.intp],
    heights: Floats,
    weights: Floats,
    span: Floats,
    residual: Floats,
    cases: int,
    end_span: int,
    min_span: int,
) -> tuple[Floats, Floats]:
    """For each feature, the best gain and its knot's height, which is 0 for a linear term.

    A mirrored pair spans what the line `w x` and one hinge `w max(0, x - knot)` span. As the knot moves
    down, the hinge's products with the orthonormal `span`, the line and the residual change by running
    sums (Friedman's equation 52), so all knots together cost one pass.
    """
    features, size = len(starts) - 1, span.shape[1]
    gains, knots = np.zeros(features), np.zeros(features)
    # The grid of knots is centred between the two ends.
    first_knot = end_span + max(cases - 2 * end_span, 0) % min_span // 2
    for feature in range(features):
        entries = range(starts[feature], starts[feature + 1])
        line_span, line_residual, line_line = np.zeros(size), 0.0, 0.0
        for entry in entries:
            row = rows[entry]
            value = weights[row] * heights[entry]
            for j in range(size):
                line_span[j] += value * span[row, j]
            line_residual += value * residual[row]
            line_line += value * value
        line_new = line_line - np.sum(line_span**2)
        line_scale = 1 / line_new if line_new > _COLLINEAR * line_line else 0.0
        line_gain = gains[feature] = line_residual**2 * line_scale

        hinge_span, slope_span = np.zeros(size), np.zeros(size)
        hinge_residual = slope_residual = hinge_line = slope_line = hinge_hinge = hinge_slope = slope_slope = 0.0
        previous, seen, above = 0.0, 0, 0
        for entry in entries:
            row, height = rows[entry], heights[entry]
            weight = weights[row]
            if weight == 0:
                continue
            drop, previous = previous - height, height
            above = seen if drop else above
            hinge_hinge += drop * (2 * hinge_slope + drop * slope_slope)
            hinge_slope += drop * slope_slope
            hinge_residual += drop * slope_residual
            hinge_line += drop * slope_line
            for j in range(size):
                hinge_span[j] += drop * slope_span[j]
                slope_span[j] += weight * span[row, j]
            slope_slope += weight * weight
            slope_residual += weight * residual[row]
            slope_line += weight * weight * height
            # Cases that tie with the knot do not hold the hinge up: it needs `end_span` that lie above it.
            if above >= end_span and first_knot <= seen < cases - end_span and (seen - first_knot) % min_span == 0:
                overlap, hinge_new = hinge_line, hinge_hinge
                for j in range(size):
                    overlap -= hinge_span[j] * line_span[j]
                    hinge_new -= hinge_span[j] ** 2
                hinge_new -= overlap**2 * line_scale
                if hinge_new > _COLLINEAR * hinge_hinge:
                    gain = line_gain + (hinge_residual - overlap * line_residual * line_scale) ** 2 / hinge_new
                    if gain > gains[feature]:
                        gains[feature], knots[feature] = gain, height
            seen += 1
    return gains, knots
