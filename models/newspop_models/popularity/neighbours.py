"""How items with similar titles did."""

from typing import Any, Self

import numpy as np
from numba import njit
from scipy import sparse

from newspop_models.data.items import Floats
from newspop_models.popularity.ridge import rows_of
from newspop_models.text.hashing import WIDTH, SparseRows

MEAN_OUTCOME = "neighbours' mean outcome"
FEATURES = ("greatest similarity", MEAN_OUTCOME, "mean similarity")
"""Similarity is the square of the cosine of two titles. The mean outcome is weighted by it."""

MAX_ITEMS = 20_000
# A common word says little about an item, and leaving those out bounds the cost of a look-up.
_MAX_ITEMS_PER_GRAM = 40
_PRIOR_WEIGHT = 0.05


class Neighbours:
    """An inverted index of the latest titles, with how well each item did.

    `titles` has a row of unit length for each item, oldest first, and `outcomes` is centred on 0.
    """

    def __init__(self, titles: sparse.csr_array, outcomes: Floats) -> None:
        self._titles = titles[-MAX_ITEMS:]
        self._outcomes = np.ascontiguousarray(outcomes[-MAX_ITEMS:], dtype=float)
        by_gram = self._titles.T.tocsr()
        sizes = np.diff(by_gram.indptr)
        by_gram.data[np.repeat(sizes > _MAX_ITEMS_PER_GRAM, sizes)] = 0
        by_gram.eliminate_zeros()
        self._by_gram = rows_of(by_gram)

    def extended(self, titles: sparse.csr_array, outcomes: Floats) -> Self:
        all_titles = sparse.vstack([self._titles, titles], format="csr")
        return type(self)(all_titles, np.concatenate([self._outcomes, outcomes]))

    def features(self, titles: SparseRows) -> Floats:
        features: Floats = _look_up(titles, self._by_gram, self._outcomes)
        return features

    def state(self) -> dict[str, Any]:
        return {"titles": rows_of(self._titles), "outcomes": self._outcomes}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        titles = sparse.csr_array(tuple(state["titles"]), shape=(len(state["outcomes"]), WIDTH))
        titles.check_format()
        return cls(titles, state["outcomes"])


@njit(cache=True, nogil=True)
def _look_up(titles: SparseRows, by_gram: SparseRows, outcomes: Floats) -> Floats:
    values, slots, ends = titles
    known_values, known_items, known_ends = by_gram
    features = np.zeros((len(ends) - 1, len(FEATURES)))
    cosines = np.zeros(len(outcomes))
    matches = np.empty(len(outcomes) + 1, np.uint32)
    for row in range(len(features)):
        n_matches = 0
        for i in range(ends[row], ends[row + 1]):
            for j in range(np.uint64(known_ends[slots[i]]), np.uint64(known_ends[slots[i] + 1])):
                # The item is always written, and kept only if it is new. A branch would be mispredicted too often.
                item = np.uint32(known_items[j])
                matches[np.uint64(n_matches)] = item
                n_matches += cosines[item] == 0
                cosines[item] += abs(values[i] * known_values[j]) + 1e-30
        greatest = weighted = total = 0.0
        for item in matches[:n_matches]:
            similarity = cosines[item] ** 2
            cosines[item] = 0
            greatest = max(greatest, similarity)
            weighted += similarity * outcomes[item]
            total += similarity
        features[row] = (greatest, weighted / (total + _PRIOR_WEIGHT), total / len(outcomes))
    return features
