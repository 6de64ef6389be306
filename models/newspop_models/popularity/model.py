"""The default model: an item's count at the horizon, from the item alone."""

from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin

from newspop_models.data.items import Floats, Rows, as_item_table
from newspop_models.popularity.blend import Blend
from newspop_models.popularity.first_stage import TARGET_NAMES, FirstStage, HashedItems, targets_of
from newspop_models.popularity.neighbours import Neighbours
from newspop_models.popularity.ridge import TARGETS, rows_of
from newspop_models.text.hashing import WIDTH

_FOLDS = 4
_LEAST_ITEMS_FOR_BLEND = 200
_ITEMS_IN_RECENT_ERROR = 200
_RANK_LEVELS = np.linspace(0, 1, 1001)
_LOG_COUNT = TARGET_NAMES.index("log count")
_NEIGHBOURS_TARGET = TARGET_NAMES.index("rank^3")
_NEARLY_ZERO = 0.001
_MAX_LOG_COUNT = 35


class Popularity(RegressorMixin, BaseEstimator):
    """Predicts an item's count at the horizon from its text, source, topics and time. It has no settings.

    Counts are heavy-tailed, and what a front page needs is the few hits in the right order. So the model learns
    mostly from the ranks of the counts, with the top ranks stressed, which one huge count cannot sway. Text is
    hashed, so any language will do.

    There are two stages. The first is linear, on TF-IDF of the words of the title, headline and URL, the title's
    characters, and the source, section, topics and time. Older items weigh less in it. The second blends its outputs
    with the means of the source and the section, how items with similar titles did, and the title's style. With
    fewer than 200 items, the first stage predicts alone.

    `X` is a data frame, or a dict of columns, with the fields of a news event. After `fit`, `held_out_` has a
    prediction for each training item from a first stage that had not seen it.

    >>> table = {"title": ["Rates rise", "Cat rescued"], "source": ["a.com", "b.com"]}
    >>> model = Popularity().fit(table, [1, 900])
    >>> dull, hit = model.predict({"title": ["Rates fall", "Dog rescued"]})
    >>> bool(dull < hit)
    True
    """

    def fit(self, X: Any, y: ArrayLike) -> Self:
        items = as_item_table(X)
        logs = np.log1p(np.asarray(y, dtype=float))
        if len(logs) != len(items) or not len(logs) or not (logs >= 0).all():
            raise ValueError("y must hold a count of 0 or more for each of at least one item")
        hashed = HashedItems.of(items)
        self.idf_ = hashed.idf()
        self.quantiles_ = np.quantile(logs, _RANK_LEVELS)
        self.shift_ = 0.0

        matrix = hashed.matrix(self.idf_)
        titles = hashed.titles(self.idf_)
        ranks = self._ranks(logs)
        targets = targets_of(logs, ranks)
        weights = _recency_weights(items.published)
        by_time = np.argsort(items.published, kind="stable")

        def fit_first_stage(rows: Rows) -> tuple[FirstStage, Neighbours]:
            first_stage = FirstStage.fit(matrix[rows], hashed.groups[rows], targets[rows], weights[rows])
            return first_stage, Neighbours(titles[rows], _outcomes(targets[rows], first_stage))

        def held_out_features(fold: Rows) -> Floats:
            first_stage, neighbours = fit_first_stage(by_time[~np.isin(by_time, fold)])
            from_first_stage = first_stage.features([rows_of(matrix[fold])], hashed.groups[fold])
            from_neighbours = neighbours.features(rows_of(titles[fold]))
            return np.column_stack([from_first_stage, from_neighbours, hashed.plain_features[fold]])

        self.first_stage_, self.neighbours_ = fit_first_stage(by_time)
        self.blend_: Blend | None = None
        if len(logs) < _LEAST_ITEMS_FOR_BLEND:
            self.held_out_ = _counts(np.full(len(logs), logs.mean()))
            return self
        # Folds are stretches of time, or the copies of one day's story would vouch for each other.
        folds = np.array_split(by_time, _FOLDS)
        features = np.concatenate([held_out_features(fold) for fold in folds])[np.argsort(by_time)]
        self.blend_ = Blend.fit(features, ranks, logs)
        self.held_out_ = _counts(self.blend_.predict(features))
        return self

    def predict(self, X: Any) -> Floats:
        return _counts(self._logs(HashedItems.of(as_item_table(X))) + self.shift_)

    def updated(self, X: Any, y: ArrayLike) -> Self:
        """A copy that has also learned from newer items, without the earlier ones at hand.

        The second stage stays as it is. `shift_`, which is added to every log count, follows the recent mean error.
        """
        from river.stats import EWMean

        hashed = HashedItems.of(as_item_table(X))
        logs = np.log1p(np.asarray(y, dtype=float))
        targets = targets_of(logs, self._ranks(logs))
        predicted = self._logs(hashed)
        recent_error = EWMean(fading_factor=1 / _ITEMS_IN_RECENT_ERROR)
        for error in (self.shift_, *(logs - predicted).tolist()):
            recent_error.update(error)

        model = copy(self)
        model.first_stage_ = self.first_stage_.updated(hashed.matrix(self.idf_), targets)
        # The new weights have corrected part of that error, which must not be corrected twice.
        model.shift_ = float(recent_error.get() - np.mean(model._logs(hashed) - predicted))
        model.neighbours_ = self.neighbours_.extended(hashed.titles(self.idf_), _outcomes(targets, self.first_stage_))
        return model

    def _logs(self, hashed: HashedItems) -> Floats:
        blocks = hashed.weighted_blocks(self.idf_)
        from_first_stage = self.first_stage_.features(blocks, hashed.groups)
        if self.blend_ is None:
            return from_first_stage[:, _LOG_COUNT]
        from_neighbours = self.neighbours_.features(titles=blocks[0])
        return self.blend_.predict(np.column_stack([from_first_stage, from_neighbours, hashed.plain_features]))

    def _ranks(self, logs: Floats) -> Floats:
        """Among the training counts, from 0 to 1; equal counts share their middle rank."""
        below = np.searchsorted(self.quantiles_, logs, "left")
        up_to = np.searchsorted(self.quantiles_, logs, "right")
        return (below + up_to) / (2 * len(self.quantiles_))

    def state(self) -> dict[str, Any]:
        return {
            "idf": self.idf_,
            "quantiles": self.quantiles_,
            "shift": self.shift_,
            "signals": self.first_stage_,
            "neighbours": self.neighbours_,
            "blend": self.blend_,
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.idf_ = state["idf"]
        model.quantiles_ = state["quantiles"]
        model.shift_ = state["shift"]
        model.first_stage_ = FirstStage(*state["signals"])
        model.neighbours_ = state["neighbours"]
        model.blend_ = state["blend"] and Blend(*state["blend"])
        # Compiled code indexes these arrays without a check.
        if model.idf_.shape != (WIDTH,) or model.first_stage_.weights.shape != (WIDTH, TARGETS):
            raise ValueError("the weights do not fit the hashes")
        return model


def _recency_weights(published: Floats) -> Floats:
    """The oldest item weighs half as much as the newest, and the mean weight is 1."""
    ages = published.max() - published
    weights: Floats = 0.5 ** (ages / (ages.max() or 1))
    weights /= weights.mean()
    return weights


def _outcomes(targets: Floats, first_stage: FirstStage) -> Floats:
    """How much better than the mean each item did."""
    outcomes: Floats = targets[:, _NEIGHBOURS_TARGET] - first_stage.means[_NEIGHBOURS_TARGET]
    return outcomes


def _counts(logs: Floats) -> Floats:
    """Never negative. Log counts below 0 become tiny counts rather than 0, so that they keep their order."""
    floor = _NEARLY_ZERO * np.exp(np.minimum(logs, 0))
    counts: Floats = np.expm1(np.maximum(logs, floor).clip(max=_MAX_LOG_COUNT))
    return counts
