"""How much each feature tells of a label."""

import numpy as np
from scipy import sparse
from scipy.special import entr

from newspop_models.data.items import Floats
from newspop_models.newsworthiness.labels import Labels


def information_gain(X: sparse.csr_array, y: Labels) -> Floats:
    """In bits, from knowing whether a feature is above its mean. For a rare n-gram, that is whether it occurs."""
    return gain_and_split(X, y)[0]


def gain_and_split(X: sparse.csr_array, y: Labels) -> tuple[Floats, Floats]:
    """The information gain, and the entropy of the split itself."""
    is_above = X.astype(float)
    is_above.data = (is_above.data > is_above.mean(axis=0)[is_above.indices]).astype(float)
    positive, negative = y @ is_above, ~y @ is_above
    cells = np.array([[positive, negative], [y.sum() - positive, (~y).sum() - negative]]) / len(y)
    split, label, joint = (
        entr(shares).sum(axis=0) / np.log(2) for shares in (cells.sum(1), cells.sum(0), cells.reshape(4, -1))
    )
    return split + label - joint, split
