"""Ridge regression on hashed rows, for four targets at once.

scikit-learn's solvers pass over the matrix once for each target, and take several times as long.
"""

from collections.abc import Callable

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

from newspop_models.data.items import Floats
from newspop_models.text.hashing import WIDTH, SparseRows

TARGETS = 4
Weights = NDArray[np.float32]

_TOLERANCE = 0.01
_MAX_ITERATIONS = 100
_SHARED_SLOTS = 128
_TINY = 1e-300


def rows_of(matrix: csr_array) -> SparseRows:
    return matrix.data, matrix.indices.astype(np.int32, copy=False), matrix.indptr.astype(np.int32, copy=False)


def ridge(rows: SparseRows, targets: Floats, row_weights: Floats, penalties: Floats) -> Weights:
    """The weights of each slot, with no intercept. Each target has its own penalty.

    There are far fewer items than slots, so this solves the dual problem, by preconditioned conjugate gradients.
    """
    diagonal = penalties / row_weights[:, None]
    precondition = _preconditioner(rows, diagonal)
    dual = np.zeros_like(targets)
    residual = targets.copy()
    direction = np.zeros_like(targets)
    previous_rho = np.ones(TARGETS)
    small_enough = (residual**2).sum(axis=0) * _TOLERANCE**2
    for _ in range(_MAX_ITERATIONS):
        if ((residual**2).sum(axis=0) <= small_enough).all():
            break
        preconditioned = precondition(residual)
        rho = (residual * preconditioned).sum(axis=0)
        direction = preconditioned + rho / np.maximum(previous_rho, _TINY) * direction
        image = product(rows, _transposed_product(rows, direction)) + diagonal * direction
        step = rho / np.maximum((direction * image).sum(axis=0), _TINY)
        dual += step * direction
        residual -= step * image
        previous_rho = rho
    weights: Weights = _transposed_product(rows, dual)
    return weights


def _preconditioner(rows: SparseRows, diagonal: Floats) -> Callable[[Floats], Floats]:
    """Solves as if rows shared only the commonest slots, by Woodbury's identity. That saves four iterations in five."""
    values, slots, ends = rows
    matrix = csr_array(rows, (len(diagonal), WIDTH))
    weights = np.bincount(slots, values**2, WIDTH)
    heavy = np.flatnonzero(weights >= np.partition(weights, -_SHARED_SLOTS)[-_SHARED_SLOTS])
    commonest = heavy[np.argsort(-weights[heavy], kind="stable")[:_SHARED_SLOTS]]
    shared = matrix[:, commonest].astype(float)
    squares = csr_array((values**2, slots, ends), matrix.shape)
    own = diagonal + np.maximum(squares.sum(axis=1) - (shared * shared).sum(axis=1), 0)[:, None]
    inner = [np.eye(_SHARED_SLOTS) + (shared.T @ (shared / column[:, None])).toarray() for column in own.T]
    inverses = np.linalg.inv(inner)

    def solve(residual: Floats) -> Floats:
        correction = shared @ np.einsum("tij,jt->it", inverses, shared.T @ (residual / own))
        solution: Floats = (residual - correction) / own
        return solution

    return solve


@njit(cache=True, nogil=True)
def product(rows: SparseRows, weights: Weights) -> Floats:
    """`rows @ weights`. The targets are written out, so that their sums stay in registers."""
    values, slots, ends = rows
    result = np.empty((len(ends) - 1, TARGETS))
    for row in range(len(result)):
        first = second = third = fourth = 0.0
        for i in range(np.uint64(ends[row]), np.uint64(ends[row + 1])):
            value = values[i]
            slot = np.uint32(slots[i])
            first += value * weights[slot, 0]
            second += value * weights[slot, 1]
            third += value * weights[slot, 2]
            fourth += value * weights[slot, 3]
        result[row] = first, second, third, fourth
    return result


@njit(cache=True, nogil=True)
def _transposed_product(rows: SparseRows, factors: Floats) -> Weights:
    values, slots, ends = rows
    result = np.zeros((WIDTH, TARGETS), np.float32)
    for row in range(len(factors)):
        first, second, third, fourth = factors[row].astype(np.float32)
        for i in range(np.uint64(ends[row]), np.uint64(ends[row + 1])):
            value = values[i]
            slot = np.uint32(slots[i])
            result[slot, 0] += value * first
            result[slot, 1] += value * second
            result[slot, 2] += value * third
            result[slot, 3] += value * fourth
    return result
