"""The default model of newsworthiness. It needs no tagger, and knows no language."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import expit, logit
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from threadpoolctl import threadpool_limits

from newspop_models.data.items import Floats, Rows
from newspop_models.newsworthiness.information import information_gain
from newspop_models.newsworthiness.labels import INNER_FOLDS, Labels, folds, label_table
from newspop_models.text.hashing import MAX_CHARS, WIDTH, Grams, character_grams, style, word_grams
from newspop_models.trees import TreeVote, tree_margins

_GRAM_COST = 3.0
_BLEND_COSTS = (0.003, 0.01, 0.03, 0.1, 1.0)
_FOREST_GRAMS = 1000
_FOREST_TREES = 300
_MOST_LEAVES = 500


class Newsworthiness(BaseEstimator):
    """Paper 3's two layers, with margins in place of verdicts between them, and linear models in both.

    The first layer has two logistic regressions for each label, on TF-IDF of hashed character and word
    n-grams: a plain one, and one whose n-grams are scaled by their naive Bayes log-ratio. The second
    layer learns each label from all their out-of-fold margins, and from the post's style. For
    `relevant`, that is averaged with a forest on the most telling n-grams, which can weigh them in combination.

    >>> texts = [f"{n} dead in floods" for n in range(10)] + [f"lol my {n} cats" for n in range(10)]
    >>> labels = [1] * 10 + [0] * 10
    >>> model = Newsworthiness().fit(texts, labels, {"scope": labels})
    >>> relevant, by_criterion = model.scores(["Floods: 40 dead", "my cats lol"])
    >>> (relevant > 0.5).tolist(), model.criteria_, by_criterion.shape
    ([True, False], ['scope'], (2, 1))
    """

    def __init__(self, random_state: int | None = 0) -> None:
        self.random_state = random_state

    def fit(self, texts: Sequence[str], relevant: ArrayLike, criteria: Mapping[str, ArrayLike]) -> Self:
        labels = label_table(texts, relevant, criteria)
        splits = folds(texts, labels[:, 0], INNER_FOLDS, self.random_state)
        grams = _grams(texts)
        posts_with = np.bincount(np.concatenate([view.slots for view in grams]), minlength=WIDTH)
        self.criteria_ = list(criteria)
        self.idf_ = (1 + np.log((1 + len(texts)) / (1 + posts_with))).astype(np.float32)
        seen = np.flatnonzero(posts_with)
        if not len(seen):
            raise ValueError("the texts have no words to learn from")
        X = _matrix(grams, self.idf_)[:, seen].astype(float)
        margins, styles = np.empty((len(texts), 2 * labels.shape[1])), _style(texts)
        with threadpool_limits(1):
            for train, test in splits:
                margins[test] = X[test] @ _gram_weights(X[train], labels[train])
            self.weights_ = np.zeros((WIDTH, margins.shape[1]), np.float32)
            self.weights_[seen] = _gram_weights(X, labels)
            signals = np.column_stack([margins, styles])
            self.blend_ = np.column_stack([_blend(signals, column, splits) for column in labels.T])
        telling = np.argsort(-information_gain(X.sign(), labels[:, 0]), kind="stable")[:_FOREST_GRAMS]
        leaf = max(2, len(texts) // _MOST_LEAVES)
        forest = TreeVote(ExtraTreesClassifier(_FOREST_TREES, min_samples_leaf=leaf, random_state=self.random_state))
        self.telling_ = seen[telling]
        self.forest_ = forest.fit(_forest_inputs(X[:, telling], styles), labels[:, 0]).trees_
        return self

    def scores(self, texts: Sequence[str]) -> tuple[Floats, Floats]:
        """Each post's probability of being relevant, and a column for each of `criteria_`."""
        X, styles = _matrix(_grams(texts), self.idf_), _style(texts)
        signals = np.column_stack([X @ self.weights_, styles, np.ones(len(texts))])
        # A matrix product would round differently in batches of different sizes.
        probabilities = expit((signals[:, :, None] * self.blend_).sum(axis=1))
        vote = 0.5 + tree_margins(self.forest_, _forest_inputs(X[:, self.telling_], styles))
        return (probabilities[:, 0] + vote) / 2, probabilities[:, 1:]

    def state(self) -> dict[str, Any]:
        layers = {"idf": self.idf_, "weights": self.weights_, "blend": self.blend_}
        return {"criteria": self.criteria_, "telling": self.telling_, "forest": self.forest_, **layers}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        model = cls()
        model.criteria_, model.blend_ = list(state["criteria"]), np.asarray(state["blend"], float)
        model.idf_, model.weights_ = (np.asarray(state[name], np.float32) for name in ("idf", "weights"))
        arrays, targets = (model.idf_, model.weights_, model.blend_), 1 + len(model.criteria_)
        # Compiled code indexes these arrays without a check.
        shapes = [(WIDTH,), (WIDTH, 2 * targets), (2 * targets + _style([""]).shape[1] + 1, targets)]
        if [array.shape for array in arrays] != shapes or not all(np.isfinite(array).all() for array in arrays):
            raise ValueError("the weights do not fit the hashes and the criteria")
        if not all(isinstance(name, str) for name in model.criteria_):
            raise ValueError("the criteria are not names")
        model.telling_, model.forest_ = state["telling"], state["forest"]
        if not 0 <= model.scores([""])[0][0] <= 1:
            raise ValueError("the forest gives no probability")
        return model


def _grams(texts: Sequence[str]) -> tuple[Grams, Grams]:
    """Pairs of characters count too, since in Chinese and Japanese most words are that short."""
    return character_grams(texts, seed=0, shortest=2), word_grams(texts, seed=1)


def _matrix(grams: Sequence[Grams], idf: NDArray[np.float32]) -> sparse.csr_array:
    characters, words = (sparse.csr_array(view.weighted(idf, 1), (len(view.ends) - 1, WIDTH)) for view in grams)
    # Sorted rows are summed in one order, whatever else is in the batch.
    characters.sort_indices()
    words.sort_indices()
    return characters + words


def _style(texts: Sequence[str]) -> Floats:
    lengths = np.array([min(len(text), MAX_CHARS) for text in texts], dtype=float)
    logs: Floats = np.log1p(np.column_stack([style(texts), lengths]))
    return logs


def _forest_inputs(grams: sparse.csr_array, styles: Floats) -> Floats:
    return np.concatenate([grams.sign().toarray(), styles], axis=1, dtype=np.float32)


def _gram_weights(X: sparse.csr_array, labels: Labels) -> Floats:
    """Two columns for each label. Intercepts are left to the second layer."""
    is_present = X.sign()
    columns = []
    for y in labels.T:
        positive, negative = 1 + y @ is_present, 1 + ~y @ is_present
        ratios = np.log(positive / positive.sum()) - np.log(negative / negative.sum())
        columns += [_coefficients(X, y), ratios * _coefficients(X @ sparse.diags_array(ratios), y)]
    return np.column_stack(columns)


def _coefficients(X: sparse.csr_array, y: Labels) -> Floats:
    if y.all() or not y.any():
        return np.zeros(X.shape[1])
    fitted = LogisticRegression(C=_GRAM_COST, solver="liblinear", dual=True, tol=0.01, random_state=0).fit(X, y)
    coefficients: Floats = fitted.coef_[0]
    return coefficients


def _blend(signals: Floats, y: Labels, splits: Sequence[tuple[Rows, Rows]]) -> Floats:
    """A weight for each signal, then the intercept. The penalty is the one with the least log loss over the folds."""
    if any(y[train].all() or not y[train].any() for train, _ in splits):
        return np.append(np.zeros(signals.shape[1]), logit((y.sum() + 0.5) / (len(y) + 1)))
    mean, spread = signals.mean(axis=0), np.where(np.ptp(signals, axis=0) > 0, signals.std(axis=0), 1)
    X = (signals - mean) / spread

    def fitted(cost: float, rows: Rows) -> Any:
        return LogisticRegression(C=cost, solver="newton-cholesky").fit(X[rows], y[rows])

    def loss(cost: float) -> float:
        held_out = np.empty(len(y))
        for train, test in splits:
            held_out[test] = fitted(cost, train).predict_proba(X[test])[:, 1]
        return float(log_loss(y, held_out))

    best = fitted(min(_BLEND_COSTS, key=loss), np.arange(len(y)))
    weights = best.coef_[0] / spread
    return np.append(weights, best.intercept_[0] - weights @ mean)
