"""The default model's first stage: what the text, the source and the time each suggest."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newspop_models.data.items import Floats, ItemTable
from newspop_models.popularity.ridge import product, ridge, rows_of
from newspop_models.text import hashing
from newspop_models.text.hashing import SparseRows

_HOUR = 3600
_HOURS_FROM_MONDAY_TO_EPOCH = 72
_TITLE_CHARS_PER_CLASS = 12

# Each target has its own ridge penalty. In an update it is larger: the weights hold evidence already.
_PENALTIES = np.array([4.0, 1.5, 8.0, 20.0])
_PENALTY_FACTOR_IN_UPDATES = 2
# So many items' worth of the overall mean are mixed into each source's and section's.
_PRIOR_ITEMS = np.array([3.0, 5.0, 8.0, 20.0])


class HashedItems(NamedTuple):
    """Stories, hashed once."""

    blocks: list[tuple[hashing.Grams, float]]
    """Each with the length that its part of a row has. The title's words come first."""
    groups: NDArray[np.int32]
    """The slots of each item's source and section."""
    facts: Floats

    @classmethod
    def of(cls, stories: ItemTable) -> Self:
        hour_of_week = (stories.published / _HOUR + _HOURS_FROM_MONDAY_TO_EPOCH) % (7 * 24)
        lengths = np.array([list(map(len, texts)) for texts in (stories.title, stories.headline, stories.url)]).T
        source, section = hashing.labels(stories.source, seed=2), hashing.labels(stories.sections(), seed=3)
        blocks = [
            (hashing.word_grams(stories.title, seed=0), 1.0),
            (hashing.word_grams(stories.headline, seed=0), 0.6),
            (hashing.character_grams([f" {title} " for title in stories.title], seed=1), 1.0),
            (source, 1.0),
            (section, 1.0),
            (hashing.word_grams([" ".join(topics) for topics in stories.topics], seed=4), 1.0),
            (hashing.word_grams([url.partition("//")[2].partition("?")[0] for url in stories.url], seed=5), 0.7),
            (hashing.numbers((hour_of_week % 24).astype(np.int64), seed=6), 0.6),
            (hashing.numbers((hour_of_week >= 5 * 24).astype(np.int64), seed=7), 0.7),
            (hashing.numbers(lengths[:, 0] // _TITLE_CHARS_PER_CLASS, seed=8), 0.5),
        ]
        style = hashing.style(stories.title)
        capitals_and_spaces = style[:, [0, 2]] / np.maximum(lengths[:, :1], 1)
        depth = [url.count("/") for url in stories.url]
        times = (hour_of_week % 1, hour_of_week % 24, hour_of_week // 24)
        facts = np.column_stack([*times, lengths, depth, capitals_and_spaces, style[:, 1:]])
        return cls(blocks, np.column_stack([source.slots, section.slots]), facts)

    def rarity(self) -> NDArray[np.float32]:
        """The inverse document frequency of each slot."""
        uses = sum(np.bincount(grams.slots, minlength=hashing.WIDTH) for grams, _ in self.blocks)
        idf: NDArray[np.float32] = (1 + np.log(np.maximum((1 + len(self.facts)) / (1 + uses), 1))).astype(np.float32)
        return idf

    def parts(self, idf: NDArray[np.float32]) -> list[SparseRows]:
        return [grams.weighted(idf, length) for grams, length in self.blocks]

    def titles(self, idf: NDArray[np.float32]) -> sparse.csr_array:
        return sparse.csr_array(self.blocks[0][0].weighted(idf, 1.0), (len(self.facts), hashing.WIDTH))

    def matrix(self, idf: NDArray[np.float32]) -> sparse.csr_array:
        """The sum of the parts. Side by side with the slots folded back is the same, and far quicker."""
        shape = (len(self.facts), hashing.WIDTH)
        wide = sparse.hstack([sparse.csr_array(part, shape) for part in self.parts(idf)], format="csr")
        return sparse.csr_array((wide.data, wide.indices % hashing.WIDTH, wide.indptr), shape)


class FirstStage(NamedTuple):
    """For each of four targets: a ridge regression, and the shrunken means of the source and the section."""

    weights: NDArray[np.float32]
    means: Floats
    group_slots: NDArray[np.int32]
    group_table: Floats
    """For each of those slots, and last for any other: the means, and the share of the items."""

    @classmethod
    def fit(cls, matrix: sparse.csr_array, groups: NDArray[np.int32], targets: Floats, recency: Floats) -> Self:
        means = np.average(targets, axis=0, weights=recency)
        slots, members = np.unique(groups, return_inverse=True)
        sums = np.zeros((len(slots) + 1, targets.shape[1] + 1))
        for column in members.reshape(groups.shape).T:
            np.add.at(sums, column, np.column_stack([targets - means, np.ones(len(targets))]) * recency[:, None])
        table = np.column_stack([means + sums[:, :-1] / (sums[:, -1:] + _PRIOR_ITEMS), sums[:, -1] / recency.sum()])
        return cls(ridge(rows_of(matrix), targets - means, recency, _PENALTIES), means, slots, table)

    def updated(self, matrix: sparse.csr_array, targets: Floats) -> Self:
        """Move the weights as little as will explain new items."""
        errors = targets - self.means - product(rows_of(matrix), self.weights)
        step = ridge(rows_of(matrix), errors, np.ones(len(targets)), _PENALTIES * _PENALTY_FACTOR_IN_UPDATES)
        return self._replace(weights=self.weights + step)

    def read(self, parts: list[SparseRows], groups: NDArray[np.int32]) -> Floats:
        """The four regressions, then the source's five figures and the section's."""
        regressions = sum((product(part, self.weights) for part in parts), start=self.means)
        rows = np.searchsorted(self.group_slots, groups)
        is_known = self.group_slots[rows.clip(max=len(self.group_slots) - 1)] == groups
        figures = self.group_table[np.where(is_known, rows, -1)]
        return np.column_stack([regressions, figures[:, 0], figures[:, 1]])
