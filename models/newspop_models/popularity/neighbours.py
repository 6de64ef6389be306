"""How items with similar titles did."""

from typing import Any, Self

import numpy as np
from numba import njit
from scipy import sparse

from newspop_models.data.items import Floats
from newspop_models.popularity.ridge import rows_of
from newspop_models.text.hashing import WIDTH, SparseRows

MAX_ITEMS = 20_000
# A common word says little about the story, and leaving those out bounds the cost of a look-up.
_MAX_ITEMS_PER_GRAM = 40
_PRIOR_WEIGHT = 0.05


class Neighbours:
    """`titles` has a row of unit length for each item, oldest first, and `outcomes` is centred on 0."""

    def __init__(self, titles: sparse.csr_array, outcomes: Floats) -> None:
        self._titles, self._outcomes = titles[-MAX_ITEMS:], np.ascontiguousarray(outcomes[-MAX_ITEMS:], dtype=float)
        by_gram = self._titles.T.tocsr()
        sizes = np.diff(by_gram.indptr)
        by_gram.data[np.repeat(sizes > _MAX_ITEMS_PER_GRAM, sizes)] = 0
        by_gram.eliminate_zeros()
        self._by_gram = rows_of(by_gram)

    def extended(self, titles: sparse.csr_array, outcomes: Floats) -> Self:
        return type(self)(
            sparse.vstack([self._titles, titles], format="csr"), np.concatenate([self._outcomes, outcomes])
        )

    def read(self, titles: SparseRows) -> Floats:
        """For each title: the greatest likeness, the mean outcome weighed by likeness, and the mean likeness."""
        figures: Floats = _look_up(titles, self._by_gram, self._outcomes)
        return figures

    def state(self) -> dict[str, Any]:
        return {"titles": rows_of(self._titles), "outcomes": self._outcomes}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        titles = sparse.csr_array(tuple(state["titles"]), shape=(len(state["outcomes"]), WIDTH))
        titles.check_format()
        return cls(titles, state["outcomes"])


@njit(cache=True, nogil=True)
def _look_up(titles: SparseRows, by_gram: SparseRows, outcomes: Floats) -> Floats:
    """Likeness is the square of the cosine."""
    values, slots, ends = titles
    known_values, known_items, known_ends = by_gram
    figures = np.zeros((len(ends) - 1, 3))
    cosines, met = np.zeros(len(outcomes)), np.empty(len(outcomes) + 1, np.uint32)
    for row in range(len(figures)):
        n = 0
        for i in range(ends[row], ends[row + 1]):
            for j in range(np.uint64(known_ends[slots[i]]), np.uint64(known_ends[slots[i] + 1])):
                # No branch: the processor could not guess which items are new.
                met[np.uint64(n)] = item = np.uint32(known_items[j])
                n += cosines[item] == 0
                cosines[item] += abs(values[i] * known_values[j]) + 1e-30
        greatest = weighted = total = 0.0
        for item in met[:n]:
            likeness, cosines[item] = cosines[item] ** 2, 0
            greatest, weighted, total = max(greatest, likeness), weighted + likeness * outcomes[item], total + likeness
        figures[row] = greatest, weighted / (total + _PRIOR_WEIGHT), total / len(outcomes)
    return figures
