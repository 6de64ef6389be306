"""The paper's feature groups (section 4.1, table 7)."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.special import psi
from sklearn.base import BaseEstimator
from sklearn.decomposition import LatentDirichletAllocation

from newspop_models.data.items import Floats
from newspop_models.paper1.words import Lexicon, stop_words_of, words
from newspop_models.paper3.tagging import Post

TOPICS = 20
GROUPS = (
    *("pos", "chunks", "entities", "lengths", "sentiment", "lda"),
    *("token-grams", "lemma-grams", "stem-grams", "pos-grams", "chunk-grams"),
)
TAGGED_GROUPS = ("pos", "chunks", "entities", "lemma-grams", "pos-grams", "chunk-grams")
_MAX_TERMS = 20_000


class _Grams(NamedTuple):
    field: str
    longest: int = 1
    most: int = _MAX_TERMS
    least_frequency: int = 1

    def of(self, post: Post) -> Iterator[str]:
        units = words(post.text) if self.field == "words" else getattr(post, self.field)
        for size in range(1, self.longest + 1):
            yield from (" ".join(units[first : first + size]) for first in range(len(units) - size + 1))

    def commonest(self, posts: Sequence[Post]) -> list[str]:
        counts = Counter(gram for post in posts for gram in self.of(post))
        frequent = [gram for gram, count in counts.items() if count >= self.least_frequency]
        return sorted(frequent, key=lambda gram: (-counts[gram], gram))[: self.most]


_COUNTED = {
    "pos": _Grams("pos"),
    "chunks": _Grams("chunks"),
    "entities": _Grams("entities"),
    "lda": _Grams("words", least_frequency=2),
    "token-grams": _Grams("tokens", longest=3, least_frequency=3),
    "lemma-grams": _Grams("lemmas", longest=5, most=750),
    "stem-grams": _Grams("stems", longest=5, most=750),
    "pos-grams": _Grams("pos", longest=5, most=125),
    "chunk-grams": _Grams("chunks", longest=5, most=125),
}


def groups(tagged: bool) -> list[str]:
    return [group for group in GROUPS if tagged or group not in TAGGED_GROUPS]


class PostFeatures(BaseEstimator):
    """Counts, and the shares of 20 topics. The vocabularies and the topics are learned in `fit`."""

    def __init__(self, tagged: bool = False, lexicon: Lexicon | None = None, random_state: int | None = 0) -> None:
        self.tagged = tagged
        self.lexicon = lexicon
        self.random_state = random_state

    def fit(self, posts: Sequence[Post]) -> Self:
        self.lexicon_ = self.lexicon or Lexicon.default()
        terms = {group: _COUNTED[group].commonest(posts) for group in groups(self.tagged) if group in _COUNTED}
        stop_words = stop_words_of(words(post.text) for post in posts)
        terms["lda"] = [word for word in terms["lda"] if word not in stop_words]
        self.columns_ = {group: _numbered(names) for group, names in terms.items()}
        self.topics_: Floats = np.empty((TOPICS, 0))
        if terms["lda"]:
            lda = LatentDirichletAllocation(TOPICS, random_state=self.random_state)
            self.topics_ = lda.fit(self._counts("lda", posts)).components_
        return self

    def by_group(self, posts: Sequence[Post]) -> dict[str, sparse.csr_array]:
        return {group: sparse.csr_array(self._group(group, posts), dtype=np.float32) for group in groups(self.tagged)}

    def transform(self, posts: Sequence[Post]) -> sparse.csr_array:
        return joined(self.by_group(posts))

    def _group(self, group: str, posts: Sequence[Post]) -> Any:
        if group == "lengths":
            return np.reshape([_lengths(post) for post in posts], (-1, 4))
        if group == "sentiment":
            signs = ([self.lexicon_.polarity.get(word, 0) for word in words(post.text)] for post in posts)
            return np.reshape([[row.count(sign) for sign in (1, 0, -1)] for row in signs], (-1, 3))
        counts = self._counts(group, posts)
        if group == "lda":
            return self._topic_shares(counts)
        if group in ("pos", "chunks", "entities"):
            totals = np.reshape([len(getattr(post, group)) for post in posts], (-1, 1))
            return sparse.hstack([counts, sparse.csr_array(totals)])
        return counts

    def _counts(self, group: str, posts: Sequence[Post]) -> sparse.csr_array:
        columns = self.columns_[group]
        found = [[columns[gram] for gram in _COUNTED[group].of(post) if gram in columns] for post in posts]
        ends = np.cumsum([0, *map(len, found)], dtype=np.int32)
        indices = np.array([column for row in found for column in row], dtype=np.int32)
        counts = sparse.csr_array((np.ones(len(indices)), indices, ends), shape=(len(posts), len(columns)))
        counts.sum_duplicates()
        return counts

    def _topic_shares(self, counts: sparse.csr_array) -> Any:
        if 0 in counts.shape:
            return np.full((counts.shape[0], TOPICS), 1 / TOPICS)
        # These are all that scikit-learn's `transform` reads, so a stored model needs only the topics.
        lda = LatentDirichletAllocation(TOPICS)
        lda.components_ = self.topics_
        lda.doc_topic_prior_ = 1 / TOPICS
        lda.n_features_in_ = counts.shape[1]
        lda.exp_dirichlet_component_ = np.exp(psi(self.topics_) - psi(self.topics_.sum(axis=1, keepdims=True)))
        return lda.transform(counts)

    def state(self) -> dict[str, Any]:
        terms = [[group, list(columns)] for group, columns in self.columns_.items()]
        return {"tagged": self.tagged, "lexicon": self.lexicon_, "terms": terms, "topics": self.topics_}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        features = cls(bool(state["tagged"]))
        features.lexicon_ = Lexicon(*state["lexicon"])
        features.topics_ = np.asarray(state["topics"], float)
        features.columns_ = {group: _numbered(names) for group, names in state["terms"]}
        if features.topics_.shape != (TOPICS, len(features.columns_["lda"])) or not (features.topics_ > 0).all():
            raise ValueError("the topics do not fit their words")
        return features


def joined(by_group: dict[str, sparse.csr_array]) -> sparse.csr_array:
    return sparse.hstack(list(by_group.values()), format="csr")


def _numbered(names: Sequence[str]) -> dict[str, int]:
    return {name: column for column, name in enumerate(names)}


def _lengths(post: Post) -> list[float]:
    return [len(post.text), len(post.tokens), post.capitalised, post.capitalised / max(len(post.tokens), 1)]
