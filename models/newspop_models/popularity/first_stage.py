"""The default model's first stage: what the text, the source and the time each suggest."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from newspop_models.data.items import Floats, ItemTable
from newspop_models.popularity.ridge import product, ridge, rows_of
from newspop_models.text import hashing
from newspop_models.text.hashing import Grams, SparseRows

TARGET_NAMES = ("log count", "rank^3", "rank^10", "rank^30")

REGRESSIONS = tuple(f"regression of {target}" for target in TARGET_NAMES)
SOURCE_MEANS = tuple(f"source's mean {target}" for target in TARGET_NAMES)
SECTION_MEANS = tuple(f"section's mean {target}" for target in TARGET_NAMES)
FEATURES = (*REGRESSIONS, *SOURCE_MEANS, "source's share of items", *SECTION_MEANS, "section's share of items")
"""The columns of `FirstStage.features`."""
PLAIN_FEATURES = (
    *("part of the hour", "hour of the day", "day of the week"),
    *("title length", "headline length", "URL length", "URL depth"),
    *("share of capitals", "share of spaces"),
    *hashing.STYLE_FEATURES[1:],
)
"""The columns of `HashedItems.plain_features`, which need no fitting and go straight to the second stage."""

_HOUR = 3600
_HOURS_FROM_MONDAY_TO_EPOCH = 72
_TITLE_CHARS_PER_CLASS = 12
_CAPITALS_AND_SPACES = [hashing.STYLE_FEATURES.index(name) for name in ("capitals", "spaces")]

# Each target has its own ridge penalty. In an update it is larger: the weights hold evidence already.
_PENALTIES = np.array([4.0, 1.5, 8.0, 20.0])
_PENALTY_FACTOR_IN_UPDATES = 2
# For each target, so many items' worth of the overall mean are mixed into each source's and section's.
_PRIOR_ITEMS = np.array([3.0, 5.0, 8.0, 20.0])


def targets_of(logs: Floats, ranks: Floats) -> Floats:
    """A column for each of `TARGET_NAMES`. The higher the power of the rank, the more only the hits matter."""
    return np.column_stack([logs, ranks**3, ranks**10, ranks**30])


class Block(NamedTuple):
    """One field's hashed features."""

    grams: Grams
    norm: float
    """The length to which its part of each row is scaled, which is its weight against the other blocks."""


class HashedItems(NamedTuple):
    """Items as the model sees them. Their text is hashed once, however often it is used."""

    blocks: list[Block]
    """The title's words come first."""
    groups: NDArray[np.int32]
    """The slots of each item's source and section."""
    plain_features: Floats

    @classmethod
    def of(cls, items: ItemTable) -> Self:
        hour_of_week = (items.published / _HOUR + _HOURS_FROM_MONDAY_TO_EPOCH) % (7 * 24)
        hour_of_day = hour_of_week % 24
        is_weekend = hour_of_week >= 5 * 24
        lengths = np.array([list(map(len, texts)) for texts in (items.title, items.headline, items.url)]).T
        title_lengths = lengths[:, 0]
        hosts_and_paths = [url.partition("//")[2].partition("?")[0] for url in items.url]
        source = hashing.labels(items.source, seed=2)
        section = hashing.labels(items.sections(), seed=3)
        # The title and the headline share a seed, so a word has one weight in both.
        blocks = [
            Block(hashing.word_grams(items.title, seed=0), norm=1.0),
            Block(hashing.word_grams(items.headline, seed=0), norm=0.6),
            Block(hashing.character_grams([f" {title} " for title in items.title], seed=1), norm=1.0),
            Block(source, norm=1.0),
            Block(section, norm=1.0),
            Block(hashing.word_grams([" ".join(topics) for topics in items.topics], seed=4), norm=1.0),
            Block(hashing.word_grams(hosts_and_paths, seed=5), norm=0.7),
            Block(hashing.numbers(hour_of_day.astype(np.int64), seed=6), norm=0.6),
            Block(hashing.numbers(is_weekend.astype(np.int64), seed=7), norm=0.7),
            Block(hashing.numbers(title_lengths // _TITLE_CHARS_PER_CLASS, seed=8), norm=0.5),
        ]
        times = (hour_of_week % 1, hour_of_day, hour_of_week // 24)
        url_depths = [url.count("/") for url in items.url]
        style = hashing.style(items.title)
        shares = style[:, _CAPITALS_AND_SPACES] / np.maximum(title_lengths[:, None], 1)
        plain_features = np.column_stack([*times, lengths, url_depths, shares, style[:, 1:]])
        return cls(blocks, np.column_stack([source.slots, section.slots]), plain_features)

    @property
    def size(self) -> int:
        return len(self.groups)

    def idf(self) -> NDArray[np.float32]:
        """The inverse document frequency of each slot."""
        uses = sum(np.bincount(block.grams.slots, minlength=hashing.WIDTH) for block in self.blocks)
        idf: NDArray[np.float32] = (1 + np.log(np.maximum((1 + self.size) / (1 + uses), 1))).astype(np.float32)
        return idf

    def weighted_blocks(self, idf: NDArray[np.float32]) -> list[SparseRows]:
        return [grams.weighted(idf, norm) for grams, norm in self.blocks]

    def titles(self, idf: NDArray[np.float32]) -> sparse.csr_array:
        return sparse.csr_array(self.blocks[0].grams.weighted(idf, 1.0), (self.size, hashing.WIDTH))

    def matrix(self, idf: NDArray[np.float32]) -> sparse.csr_array:
        """The sum of the weighted blocks."""
        shape = (self.size, hashing.WIDTH)
        # Stacking them and then wrapping the columns around gives the same, and is far quicker than adding.
        wide = sparse.hstack([sparse.csr_array(block, shape) for block in self.weighted_blocks(idf)], format="csr")
        return sparse.csr_array((wide.data, wide.indices % hashing.WIDTH, wide.indptr), shape)


class FirstStage(NamedTuple):
    """For each target: a ridge regression, and the means of each group, which is a source or a section."""

    weights: NDArray[np.float32]
    means: Floats
    """Of all items."""
    group_slots: NDArray[np.int32]
    group_table: Floats
    """A row for each of those slots, and a last one for unknown groups: the means, then the share of the items."""

    @classmethod
    def fit(cls, matrix: sparse.csr_array, groups: NDArray[np.int32], targets: Floats, row_weights: Floats) -> Self:
        means = np.average(targets, axis=0, weights=row_weights)
        centred = targets - means
        slots, table_rows = np.unique(groups, return_inverse=True)

        # The column of ones sums to each group's size.
        addends = np.column_stack([centred, np.ones(len(targets))]) * row_weights[:, None]
        sums = np.zeros((len(slots) + 1, addends.shape[1]))
        for rows in table_rows.reshape(groups.shape).T:
            np.add.at(sums, rows, addends)
        sizes = sums[:, -1:]
        group_means = means + sums[:, :-1] / (sizes + _PRIOR_ITEMS)

        return cls(
            weights=ridge(rows_of(matrix), centred, row_weights, _PENALTIES),
            means=means,
            group_slots=slots,
            group_table=np.column_stack([group_means, sizes / row_weights.sum()]),
        )

    def updated(self, matrix: sparse.csr_array, targets: Floats) -> Self:
        """Move the weights as little as will explain new items."""
        errors = targets - self.means - product(rows_of(matrix), self.weights)
        step = ridge(rows_of(matrix), errors, np.ones(len(targets)), _PENALTIES * _PENALTY_FACTOR_IN_UPDATES)
        return self._replace(weights=self.weights + step)

    def features(self, blocks: list[SparseRows], groups: NDArray[np.int32]) -> Floats:
        regressions = sum((product(block, self.weights) for block in blocks), start=self.means)
        rows = np.searchsorted(self.group_slots, groups)
        is_known = self.group_slots[rows.clip(max=len(self.group_slots) - 1)] == groups
        of_source, of_section = self.group_table[np.where(is_known, rows, -1).T]
        return np.column_stack([regressions, of_source, of_section])
