"""The linear model of one node of an M5 tree, from the sums of products of its rows."""

import numpy as np
from numba import njit

from newspop_models.data.items import Floats, Rows

_RIDGE = 1e-11
_ROUNDING = 1e-12
_LARGEST_SOUND_COEFFICIENT = 1.5


@njit(cache=True, nogil=True)
def fit_node(products: Floats, candidates: Rows, model: Floats) -> tuple[float, int]:
    """Fill `model` with coefficients and then the intercept. Gives the squared error and the number of parameters.

    `products` is the upper triangle for the features, the constant 1 and the target, in that order. Terms that
    are collinear are dropped, and then the weakest for as long as Akaike's criterion improves.
    """
    one = len(products) - 2
    target = len(products) - 1
    weight = products[one, one]
    mean = model[one] = products[one, target] / weight
    error = max(products[target, target] - weight * mean**2, 0.0)
    if not len(candidates) or error <= _ROUNDING * products[target, target]:
        return error, 1

    size = len(candidates)
    means, spreads, with_target = np.zeros((3, size))
    among = np.empty((size, size))
    terms = []
    for i, column in enumerate(candidates):
        means[i] = products[column, one] / weight
        squares = products[column, column] - weight * means[i] ** 2
        if squares > _ROUNDING * products[column, column]:
            spreads[i] = np.sqrt(squares)
            with_target[i] = (products[column, target] - weight * means[i] * mean) / (spreads[i] * np.sqrt(error))
            terms.append(i)
            for j in terms:
                among[i, j] = (products[candidates[j], column] - weight * means[i] * means[j]) / (
                    spreads[i] * spreads[j]
                )

    slopes, unexplained = _solve(among, with_target, terms)
    while terms and np.abs(slopes).max() > _LARGEST_SOUND_COEFFICIENT:
        terms.pop(np.abs(slopes).argmax())
        slopes, unexplained = _solve(among, with_target, terms)
    cost = (weight - len(terms) - 1) / unexplained
    while terms:
        fewer = terms.copy()
        fewer.pop(np.abs(slopes).argmin())
        new_slopes, new_unexplained = _solve(among, with_target, fewer)
        if cost * (new_unexplained - unexplained) >= 2:
            break
        terms = fewer
        slopes = new_slopes
        unexplained = new_unexplained

    for index, i in enumerate(terms):
        model[candidates[i]] = slopes[index] * np.sqrt(error) / spreads[i]
        model[one] -= model[candidates[i]] * means[i]
    return error * unexplained, len(terms) + 1


@njit(cache=True, nogil=True)
def _solve(among: Floats, with_target: Floats, terms: list[int]) -> tuple[Floats, float]:
    """Standardised slopes from correlations, by Cholesky's method, and the share of the variance left."""
    size = len(terms)
    lower = np.empty((size, size))
    slopes = np.empty(size)
    unexplained = 1.0
    for i in range(size):
        for j in range(i + 1):
            rest = among[terms[i], terms[j]]
            for k in range(j):
                rest -= lower[i, k] * lower[j, k]
            lower[i, j] = rest / lower[j, j] if j < i else np.sqrt(max(rest, 0.0) + _RIDGE)
        rest = with_target[terms[i]]
        for k in range(i):
            rest -= lower[i, k] * slopes[k]
        slopes[i] = rest / lower[i, i]
        unexplained -= slopes[i] ** 2
    for i in range(size - 1, -1, -1):
        for k in range(i + 1, size):
            slopes[i] -= lower[k, i] * slopes[k]
        slopes[i] /= lower[i, i]
    return slopes, max(unexplained, _ROUNDING)
