"""Regression metrics that care about the rare hits (Moniz and Torgo, section 5.3.1).

Each takes a fitted `Relevance`. With none, it is fitted on the true values.
"""

import numpy as np
from numpy.typing import ArrayLike

from newspop_models.data.items import Floats
from newspop_models.relevance import Relevance


def utility(y_true: ArrayLike, y_pred: ArrayLike, relevance: Relevance | None = None) -> Floats:
    """The worth of each prediction, from -1 to 1.

    The paper fixes the surface at a few points and bounds it by quadrant; between the points we
    interpolate linearly. Let the true values run from `low` to `high`, with predictions clipped to that
    range, and let `cut` be where the rare ones begin.

    - Both rare: the lesser relevance of the two, times `1 - error / (high - cut)`.
    - Both ordinary: the lesser relevance of the two, times `1 - error / (cut - low)`.
    - One of each: minus the product of how far each lies from `cut`, as a share of its side.

    >>> relevance = Relevance(control_points=[(0, 0), (10, 0.9), (20, 1)]).fit([0, 20])
    >>> utility([20, 20, 20, 0], [20, 10, 0, 0], relevance).round(9).tolist()
    [1.0, 0.0, -1.0, 0.0]
    """
    true, predicted, relevance = _checked(y_true, y_pred, relevance)
    is_rare, seems_rare = relevance.is_rare(true), relevance.is_rare(predicted)
    low, high = true.min(), true.max()
    cut = np.clip(relevance.cutoff_, low, high)
    clipped = predicted.clip(low, high)
    error_share = _share(np.abs(clipped - true), np.where(is_rare, high - cut, cut - low))
    benefit = np.minimum(relevance(true), relevance(predicted)) * (1 - error_share)
    cost = _share(np.maximum(true, clipped) - cut, high - cut) * _share(cut - np.minimum(true, clipped), cut - low)
    return np.where(is_rare == seems_rare, benefit, -cost)


def _share(part: Floats, whole: ArrayLike) -> Floats:
    shares: Floats = np.divide(part, whole, out=np.zeros_like(part), where=np.asarray(whole) > 0)
    return shares


def precision_phi(y_true: ArrayLike, y_pred: ArrayLike, relevance: Relevance | None = None) -> float:
    """Equation 1. A model that predicts no hit scores 0."""
    true, predicted, relevance = _checked(y_true, y_pred, relevance)
    return _utility_earned(utility(true, predicted, relevance), predicted, relevance, if_none=0.0)


def recall_phi(y_true: ArrayLike, y_pred: ArrayLike, relevance: Relevance | None = None) -> float:
    """Equation 2. It is NaN where there is no hit to find."""
    true, predicted, relevance = _checked(y_true, y_pred, relevance)
    return _utility_earned(utility(true, predicted, relevance), true, relevance, if_none=np.nan)


def _utility_earned(utilities: Floats, values: Floats, relevance: Relevance, if_none: float) -> float:
    rare = relevance.is_rare(values)
    return float((1 + utilities[rare]).sum() / (1 + relevance(values[rare])).sum()) if rare.any() else if_none


def f1_phi(y_true: ArrayLike, y_pred: ArrayLike, relevance: Relevance | None = None) -> float:
    """The harmonic mean of `precision_phi` and `recall_phi`."""
    checked = _checked(y_true, y_pred, relevance)
    precision, recall = precision_phi(*checked), recall_phi(*checked)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def rmse_phi(y_true: ArrayLike, y_pred: ArrayLike, relevance: Relevance | None = None) -> float:
    """Equation 4: each squared error is weighed by the true value's relevance."""
    true, predicted, relevance = _checked(y_true, y_pred, relevance)
    return float(np.sqrt(np.mean(relevance(true) * (predicted - true) ** 2)))


def _checked(y_true: ArrayLike, y_pred: ArrayLike, relevance: Relevance | None) -> tuple[Floats, Floats, Relevance]:
    true, predicted = np.asarray(y_true, dtype=float), np.asarray(y_pred, dtype=float)
    if true.ndim != 1 or true.shape != predicted.shape or not len(true):
        raise ValueError(f"y_true and y_pred must be lists of one length, got {true.shape} and {predicted.shape}")
    if not (np.isfinite(true).all() and np.isfinite(predicted).all()):
        raise ValueError("y_true and y_pred must be finite")
    return true, predicted, Relevance().fit(true) if relevance is None else relevance
