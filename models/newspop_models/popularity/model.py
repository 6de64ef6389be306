"""The default model: an item's count at the horizon, from the item alone."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import isotonic_regression, nnls
from sklearn.base import BaseEstimator, RegressorMixin

from newspop_models.data.items import Floats, Rows, as_item_table
from newspop_models.popularity.first_stage import FirstStage, HashedItems
from newspop_models.popularity.neighbours import Neighbours
from newspop_models.popularity.ridge import TARGETS, rows_of
from newspop_models.text.hashing import WIDTH
from newspop_models.trees import Trees, boosted_trees

_FOLDS = 4
_NEARLY_ZERO = 0.001
_LEAST_ITEMS_FOR_BLEND = 200
_RANK_LEVELS = np.linspace(0, 1, 1001)
_AVERAGED_SIGNALS = [0, 1, 2, 3, 4, 5, 6, 7, 9, 10, 11, 12, 15]
"""The columns that estimate a target: the regressions, the groups' means and the neighbours' outcome."""
_SHARE_OF_TREES = 0.6
_SCALE_EDGES = [0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.96, 0.99]
# Keeps the scale rising where the data alone would leave it level, so that no two merits tie.
_LEAST_SLOPE = 0.1


class Blend(NamedTuple):
    """The second stage. It gives a merit, which is high for likely hits, then the log count that is typical of it."""

    linear: Floats
    trees: Trees
    merits: Floats
    logs: Floats

    @classmethod
    def fit(cls, features: Floats, ranks: Floats, logs: Floats) -> Self:
        """`features` must come from a first stage that had not seen these items."""
        merit = ranks + 1.5 * ranks**8 + 3 * ranks**30
        signals = features[:, _AVERAGED_SIGNALS]
        linear = nnls(signals - signals.mean(axis=0), merit - merit.mean())[0]
        settings = {"learning_rate": 0.04, "max_depth": 3, "max_features": 0.4, "l2_regularization": 20}
        blend = cls(linear, boosted_trees(features, merit, min_samples_leaf=40, **settings), ranks, logs)
        merits = blend._merit(features)
        bins = np.unique(np.searchsorted(np.quantile(merits, _SCALE_EDGES), merits), return_inverse=True)[1]
        sizes = np.bincount(bins)
        centres, typical = (np.bincount(bins, values) / sizes for values in (merits, logs))
        return blend._replace(merits=centres, logs=isotonic_regression(typical, weights=sizes).x)

    def _merit(self, features: Floats) -> Floats:
        linear = (features[:, _AVERAGED_SIGNALS] * self.linear).sum(axis=1)
        merits: Floats = (1 - _SHARE_OF_TREES) * linear + _SHARE_OF_TREES * self.trees.predict(features)
        return merits

    def predict(self, features: Floats) -> Floats:
        merits = self._merit(features)
        beyond: Floats = np.maximum(merits - self.merits[-1], 0) * np.ptp(self.logs) / (np.ptp(self.merits) or 1)
        logs: Floats = np.interp(merits, self.merits, self.logs) + _LEAST_SLOPE * (merits - self.merits.mean())
        return logs + beyond


class Popularity(RegressorMixin, BaseEstimator):
    """Two stages, in any language and with no settings.

    The first is linear, on hashed TF-IDF of the words of the title, headline and URL, the title's characters, and
    the source, section, topics and time. It has four targets: the log count, and three powers of the count's rank,
    which stress the rare hits but cannot be swayed by one huge count. Older items weigh less. The second stage,
    a linear model and boosted trees, blends those with the source's and section's means, how items with similar
    titles did, and the title's style.

    `held_out_` has a prediction for each training item from a first stage that had not seen it.

    >>> table = {"title": ["Rates rise", "Cat rescued"], "source": ["a.com", "b.com"]}
    >>> dull, hit = Popularity().fit(table, [1, 900]).predict(table)
    >>> bool(dull < hit)
    True
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        stories, logs = as_item_table(X), np.log1p(np.asarray(y, dtype=float))
        if len(logs) != len(stories) or not len(logs) or not (logs >= 0).all():
            raise ValueError("y must hold a count of 0 or more for each of at least one item")
        inputs = HashedItems.of(stories)
        self.idf_, self.quantiles_, self.shift_ = inputs.rarity(), np.quantile(logs, _RANK_LEVELS), 0.0
        matrix, targets = inputs.matrix(self.idf_), self._targets(logs)
        ages = stories.published.max() - stories.published
        recency = 0.5 ** (ages / (ages.max() or 1))
        recency /= recency.mean()

        titles, order = inputs.titles(self.idf_), np.argsort(stories.published, kind="stable")

        def first_stage(rows: Rows) -> tuple[FirstStage, Neighbours]:
            signals = FirstStage.fit(matrix[rows], inputs.groups[rows], targets[rows], recency[rows])
            return signals, Neighbours(titles[rows], _outcomes(targets[rows], signals))

        def read_unseen(fold: Rows) -> Floats:
            signals, neighbours = first_stage(order[~np.isin(order, fold)])
            read = signals.read([rows_of(matrix[fold])], inputs.groups[fold])
            return np.column_stack([read, neighbours.read(rows_of(titles[fold])), inputs.facts[fold]])

        (self.signals_, self.neighbours_), self.blend_ = first_stage(order), None
        if len(logs) < _LEAST_ITEMS_FOR_BLEND:
            self.held_out_ = self._counts(np.full(len(logs), logs.mean()))
            return self
        # Folds are stretches of time, or the copies of one day's story would vouch for each other.
        features = np.concatenate([read_unseen(fold) for fold in np.array_split(order, _FOLDS)])[np.argsort(order)]
        self.blend_ = Blend.fit(features, self._ranks(logs), logs)
        self.held_out_ = self._counts(self.blend_.predict(features))
        return self

    def predict(self, X: Any) -> Floats:
        return self._counts(self._logs(HashedItems.of(as_item_table(X))) + self.shift_)

    def updated(self, X: Any, y: ArrayLike) -> Self:
        """A copy that has also learned from newer items, without the earlier ones at hand."""
        from river.stats import EWMean

        inputs, logs = HashedItems.of(as_item_table(X)), np.log1p(np.asarray(y, dtype=float))
        level = EWMean(fading_factor=1 / _LEAST_ITEMS_FOR_BLEND)
        for error in (self.shift_, *(logs - self._logs(inputs)).tolist()):
            level.update(error)
        model = copy(self)
        targets = self._targets(logs)
        model.signals_ = self.signals_.updated(inputs.matrix(self.idf_), targets)
        # What the new weights take up of a change in the level must not be counted twice.
        model.shift_ = float(level.get() - np.mean(model._logs(inputs) - self._logs(inputs)))
        model.neighbours_ = self.neighbours_.extended(inputs.titles(self.idf_), _outcomes(targets, self.signals_))
        return model

    def _logs(self, inputs: HashedItems) -> Floats:
        parts = inputs.parts(self.idf_)
        signals = self.signals_.read(parts, inputs.groups)
        if self.blend_ is None:
            return signals[:, 0]
        return self.blend_.predict(np.column_stack([signals, self.neighbours_.read(parts[0]), inputs.facts]))

    def _counts(self, logs: Floats) -> Floats:
        """Never negative, and still in order where the log count is about 0."""
        counts: Floats = np.expm1(np.maximum(logs, _NEARLY_ZERO * np.exp(np.minimum(logs, 0))).clip(max=35))
        return counts

    def _ranks(self, logs: Floats) -> Floats:
        """Among the training counts, from 0 to 1; equal counts share their middle rank."""
        below, through = (np.searchsorted(self.quantiles_, logs, side) for side in ("left", "right"))
        return (below + through) / (2 * len(self.quantiles_))

    def _targets(self, logs: Floats) -> Floats:
        ranks = self._ranks(logs)
        return np.column_stack([logs, ranks**3, ranks**10, ranks**30])

    def state(self) -> dict[str, Any]:
        return {
            "idf": self.idf_,
            "quantiles": self.quantiles_,
            "shift": self.shift_,
            "signals": self.signals_,
            "neighbours": self.neighbours_,
            "blend": self.blend_,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.idf_, model.quantiles_, model.shift_ = state["idf"], state["quantiles"], state["shift"]
        model.signals_, model.blend_ = FirstStage(*state["signals"]), state["blend"] and Blend(*state["blend"])
        model.neighbours_ = state["neighbours"]
        # Compiled code indexes these arrays without a check.
        if model.idf_.shape != (WIDTH,) or model.signals_.weights.shape != (WIDTH, TARGETS):
            raise ValueError("the weights do not fit the hashes")
        return model


def _outcomes(targets: Floats, signals: FirstStage) -> Floats:
    outcomes: Floats = targets[:, 1] - signals.means[1]
    return outcomes
