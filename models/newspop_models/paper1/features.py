"""The paper's features (section 5.1), and those of its baseline from Bandari et al. (section 6.1.1)."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np
import regex
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from newspop_models.data.items import Floats, ItemTable, as_item_table
from newspop_models.paper1.words import Lexicon, stop_words_of, words
from newspop_models.text.hashing import MAX_CHARS

_NAME = regex.compile(r"\p{Lu}[\p{L}\p{M}]+")


class Averages(NamedTuple):
    """The mean count for each label; for one that was never seen, the mean of all."""

    by_label: dict[str, float]
    overall: float

    @classmethod
    def of(cls, labels: Iterable[Iterable[str]], counts: ArrayLike) -> Self:
        """`labels` has a list of labels for each count."""
        values = np.asarray(counts, dtype=float).tolist()
        groups: dict[str, list[float]] = defaultdict(list)
        for item_labels, count in zip(labels, values, strict=True):
            for label in item_labels:
                groups[label].append(count)
        return cls({label: fmean(group) for label, group in groups.items()}, fmean(values))

    def look_up(self, labels: Sequence[str]) -> Floats:
        return np.array([self.by_label.get(label, self.overall) for label in labels], dtype=float)


def _leads(items: ItemTable) -> list[str]:
    """Each item's headline, or its title if it has none."""
    return [headline or title for title, headline in zip(items.title, items.headline, strict=True)]


def _sentiments(items: ItemTable, lexicon: Lexicon) -> list[list[int]]:
    return [[lexicon.sentiment(words(text)) for text in texts] for texts in (items.title, items.headline)]


class PaperFeatures(TransformerMixin, BaseEstimator):
    """How often each of the `n_terms` commonest terms is in the headline, two sentiments, and the source's mean.

    The title stands in where there is no headline. Everything is learned in `fit`.

    >>> table = {"title": ["A great win", "The win"], "source": ["a", "b"]}
    >>> features = PaperFeatures().fit(table, [10, 2])
    >>> features.get_feature_names_out().tolist()
    ['win', 'great', 'title sentiment', 'headline sentiment', 'source average']
    """

    def __init__(self, n_terms: int = 150, lexicon: Lexicon | None = None) -> None:
        self.n_terms = n_terms
        self.lexicon = lexicon

    def fit(self, X: Any, y: ArrayLike) -> Self:
        items = as_item_table(X)
        texts = [words(text) for text in _leads(items)]
        stop_words = stop_words_of(texts)
        items_with = Counter(word for text in texts for word in set(text) if len(word) > 1 and word not in stop_words)
        self.terms_ = sorted(items_with, key=lambda term: (-items_with[term], term))[: self.n_terms]
        self.lexicon_ = self.lexicon or Lexicon.default()
        self.sources_ = Averages.of(zip(items.source), y)
        return self

    def transform(self, X: Any) -> sparse.csr_array:
        items = as_item_table(X)
        columns = {term: column for column, term in enumerate(self.terms_)}
        found = [[columns[word] for word in words(text) if word in columns] for text in _leads(items)]
        ends = np.cumsum([0, *map(len, found)], dtype=np.int32)
        indices = np.array([column for row in found for column in row], dtype=np.int32)
        terms = sparse.csr_array((np.ones(len(indices)), indices, ends), shape=(len(items), len(columns)))
        terms.sum_duplicates()
        others = np.column_stack([*_sentiments(items, self.lexicon_), self.sources_.look_up(items.source)])
        return sparse.hstack([terms, sparse.csr_array(others)], format="csr")

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return np.array([*self.terms_, "title sentiment", "headline sentiment", "source average"], dtype=object)

    def state(self) -> dict[str, Any]:
        return {"terms": self.terms_, "lexicon": self.lexicon_, "sources": self.sources_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        features = cls()
        features.terms_ = state["terms"]
        features.lexicon_ = Lexicon(*state["lexicon"])
        features.sources_ = Averages(*state["sources"])
        return features


class BandariFeatures(TransformerMixin, BaseEstimator):
    """The source's and the category's mean, two sentiments, and the number, highest and mean score of the names.

    The category is the URL's section. A name is a capitalised word that the training text never has in
    lower case, and its score is the mean count of the items that hold it.
    """

    def __init__(self, lexicon: Lexicon | None = None) -> None:
        self.lexicon = lexicon

    def fit(self, X: Any, y: ArrayLike) -> Self:
        items = as_item_table(X)
        self.lexicon_ = self.lexicon or Lexicon.default()
        self.common_ = {word for text in _leads(items) for word in text[:MAX_CHARS].split() if word.islower()}
        self.sources_ = Averages.of(zip(items.source), y)
        self.sections_ = Averages.of(zip(items.sections()), y)
        self.names_ = Averages.of(self._names(items), y)
        return self

    def _names(self, items: ItemTable) -> list[list[str]]:
        capitalised = (set(_NAME.findall(text[:MAX_CHARS])) for text in _leads(items))
        return [sorted(name for name in names if name.lower() not in self.common_) for names in capitalised]

    def transform(self, X: Any) -> Floats:
        items = as_item_table(X)
        scores = [self.names_.look_up(names).tolist() for names in self._names(items)]
        names = np.array([(len(row), max(row, default=0), fmean(row or [0])) for row in scores]).reshape(-1, 3)
        sources = self.sources_.look_up(items.source)
        sections = self.sections_.look_up(items.sections())
        return np.column_stack([sources, sections, *_sentiments(items, self.lexicon_), names])

    def state(self) -> dict[str, Any]:
        averages = [self.sources_, self.sections_, self.names_]
        return {"lexicon": self.lexicon_, "common": sorted(self.common_), "averages": averages}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        features = cls()
        features.lexicon_ = Lexicon(*state["lexicon"])
        features.common_ = set(state["common"])
        features.sources_, features.sections_, features.names_ = (Averages(*pair) for pair in state["averages"])
        return features
