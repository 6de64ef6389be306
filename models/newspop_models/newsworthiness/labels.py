"""What the models of newsworthiness share: the checks on their labels, and their folds."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from newspop_models.data.items import Rows

Labels = NDArray[np.bool_]

INNER_FOLDS = 5
MAX_CRITERIA = 32


def label_table(texts: Sequence[str], relevant: ArrayLike, criteria: Mapping[str, ArrayLike]) -> Labels:
    """A row for each post: `relevant`, then the criteria."""
    if len(criteria) > MAX_CRITERIA:
        raise ValueError(f"there are {len(criteria)} criteria, and a model takes at most {MAX_CRITERIA}")
    columns = [("relevant", relevant), *criteria.items()]
    for name, labels in columns:
        if np.shape(labels) != (len(texts),) or not np.isin(labels, (0, 1)).all():
            raise ValueError(f"{name} must have a 0 or a 1 for each of the {len(texts):,} texts")
    return np.column_stack([labels for _, labels in columns]).astype(bool)


def folds(texts: Sequence[str], relevant: Labels, count: int, seed: int | None) -> list[tuple[Rows, Rows]]:
    """The training and test rows of stratified folds. Copies of a text stay together, lest it be tested on itself."""
    from sklearn.model_selection import StratifiedKFold

    first_rows: dict[str, int] = {}
    firsts, copy_of = np.unique([first_rows.setdefault(t, row) for row, t in enumerate(texts)], return_inverse=True)
    labels = relevant[firsts.astype(int)]
    if min(labels.sum(), (~labels).sum()) < count:
        raise ValueError(
            f"at least {count} different relevant posts and {count} others are needed, "
            f"but there are {labels.sum():,} and {(~labels).sum():,}"
        )
    splits = StratifiedKFold(count, shuffle=True, random_state=seed).split(firsts, labels)
    held_out = (np.isin(copy_of, test) for _, test in splits)
    return [(np.flatnonzero(~is_held), np.flatnonzero(is_held)) for is_held in held_out]
