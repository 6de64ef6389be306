"""Whether a model finds the hits, taking each prediction as a yes or a no.

The paper's `f1_phi` cannot tell. A false alarm at the cut-off costs no utility, so flagging every item scores well.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from newspop_models.relevance import Relevance


class HitMetrics(NamedTuple):
    flagged: float
    """The share of items that are predicted to be hits."""
    precision: float
    """The share of flagged items that are hits. NaN if none is flagged."""
    recall: float
    """The share of hits that are flagged. NaN if there is no hit."""
    mcc: float
    """Matthews correlation: 1 is perfect, and flagging all, none or at random is 0. NaN if all or none are hits."""


def hit_metrics(y_true: ArrayLike, y_pred: ArrayLike, relevance: Relevance) -> HitMetrics:
    """A count, true or predicted, is a hit from the fitted relevance's cut-off on.

    >>> relevance = Relevance(control_points=[(0, 0), (10, 0.9)]).fit([0])
    >>> hit_metrics([0, 1, 2, 50], [10, 10, 10, 10], relevance)
    HitMetrics(flagged=1.0, precision=0.25, recall=1.0, mcc=0.0)
    """
    is_hit = relevance.is_rare(y_true)
    is_flagged = relevance.is_rare(y_pred)
    if is_hit.ndim != 1 or is_hit.shape != is_flagged.shape or not len(is_hit):
        raise ValueError(f"y_true and y_pred must be lists of one length, got {is_hit.shape} and {is_flagged.shape}")
    hits = float(is_hit.mean())
    flagged = float(is_flagged.mean())
    found = float((is_hit & is_flagged).mean())
    if hits in (0, 1):
        mcc = np.nan
    elif flagged in (0, 1):
        mcc = 0.0
    else:
        mcc = float(np.corrcoef(is_hit, is_flagged)[0, 1])
    return HitMetrics(
        flagged=flagged,
        precision=found / flagged if flagged else np.nan,
        recall=found / hits if hits else np.nan,
        mcc=mcc,
    )
