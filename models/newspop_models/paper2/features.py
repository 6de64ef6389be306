"""The paper's features (section 3.1). None is made from the item's own count."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, Self

import numpy as np
import regex
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from newspop_models.data.ages import POSITION
from newspop_models.data.items import Floats, ItemTable
from newspop_models.data.trails import Trails
from newspop_models.forecast.next_hour import Context
from newspop_models.forecast.pace import HOUR
from newspop_models.paper1.features import Averages
from newspop_models.paper1.words import stop_words_of, words
from newspop_models.text.hashing import MAX_CHARS

GROUPS = ("base", "f1", "f2", "f3", "f4", "f5")
_LONGEST_PHRASE = 3
_MOST_LABELS = 50
_OTHER = ""
_WEEKDAY_OF_EPOCH = 3
_TOKEN = regex.compile(r"[\p{L}\p{M}\p{N}]+(?:['’]\p{L}+)?")
_QUOTE = regex.compile(r"(?<!\p{L})\p{Quotation_Mark}|\p{Quotation_Mark}(?!\p{L})")
_STYLE = ("words", "longest word", "shortest word", "quotation marks", "capitals", "names")


class HourFeatures(TransformerMixin, BaseEstimator):
    """A row of features for each trail. `X` is a pair of `Trails` and their `Context`.

    A source or a section is its mean clicks, which is the order that M5 gives to a nominal feature. Those
    beyond the 50 with most items count as one. Key phrases are the runs of up to three words, with no
    stop word at either end, that most training items hold.
    """

    def __init__(self, groups: Sequence[str] = GROUPS, n_phrases: int = 34) -> None:
        self.groups = groups
        self.n_phrases = n_phrases

    def fit(self, X: tuple[Trails, Context], y: ArrayLike) -> Self:
        if not self.groups or set(self.groups) - set(GROUPS):
            raise ValueError(f"groups must be some of {', '.join(GROUPS)}, got {self.groups!r}")
        _, context = X
        items = context.items
        self.sources_ = _means(items.source, items, y)
        self.sections_ = _means(_sections(items), items, y)
        texts = set(zip(items.title, items.headline, strict=True))
        self.phrases_ = _key_phrases(texts, self.n_phrases)
        self.common_ = {word for text in texts for part in text for word in _tokens(part) if word.islower()}
        return self

    def transform(self, X: tuple[Trails, Context]) -> Floats:
        trails, context = X
        items = context.items
        # An item has many hours, so the features of its text are made once.
        distinct: dict[tuple[str, str], int] = {}
        rows = [distinct.setdefault(text, len(distinct)) for text in zip(items.title, items.headline, strict=True)]
        phrases = np.reshape([self._phrase_counts(text) for text in distinct], (len(distinct), len(self.phrases_)))
        styles = np.reshape([self._style(title) for title, _ in distinct], (-1, len(_STYLE)))

        hours = (trails.published + trails.ages) // HOUR
        weekdays = (hours // 24 + _WEEKDAY_OF_EPOCH) % 7
        sources = self.sources_.look_up(items.source)
        sections = self.sections_.look_up(_sections(items))
        positions = trails.points[trails.ends - 1, POSITION]
        columns: dict[str, list[Any]] = {
            "base": [hours % 24, sources, sections, positions],
            "f1": [context.same_title],
            "f2": [context.other_platforms],
            "f3": [phrases[rows]],
            "f4": [styles[rows]],
            "f5": [weekdays, trails.ages // HOUR],
        }
        return np.column_stack([column for group in self.groups for column in columns[group]]).astype(float)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        names = {
            "base": ("hour", "source", "section", "position"),
            "f1": ("same title",),
            "f2": ("other platforms",),
            "f3": [f"phrase: {phrase}" for phrase in self.phrases_],
            "f4": _STYLE,
            "f5": ("weekday", "age"),
        }
        return np.array([name for group in self.groups for name in names[group]], dtype=object)

    def _phrase_counts(self, text: tuple[str, str]) -> list[int]:
        found = Counter(" ".join(run) for run in _runs(text))
        return [found.get(phrase, 0) for phrase in self.phrases_]

    def _style(self, title: str) -> tuple[int, ...]:
        """The features in `_STYLE`. A name is a run of capitalised words that training never had in lower case."""
        title = title[:MAX_CHARS]
        lengths = [len(token) for token in _tokens(title)]
        runs = groupby(token[0].isupper() and token.lower() not in self.common_ for token in _tokens(title))
        names = sum(is_name for is_name, _ in runs)
        quotation_marks = len(_QUOTE.findall(title))
        capitals = sum(map(str.isupper, title))
        return len(lengths), max(lengths, default=0), min(lengths, default=0), quotation_marks, capitals, names

    def state(self) -> dict[str, Any]:
        means = [self.sources_, self.sections_]
        return {"groups": self.groups, "means": means, "phrases": self.phrases_, "common": sorted(self.common_)}

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        features = cls(state["groups"])
        features.sources_, features.sections_ = (Averages(*pair) for pair in state["means"])
        features.phrases_ = state["phrases"]
        features.common_ = set(state["common"])
        return features


def _sections(items: ItemTable) -> list[str]:
    return [min(topics, default=_OTHER) for topics in items.topics]


def _tokens(text: str) -> list[str]:
    return list(_TOKEN.findall(text[:MAX_CHARS]))


def _means(labels: Sequence[str], items: ItemTable, clicks: ArrayLike) -> Averages:
    sizes = Counter(label for label, _ in set(zip(labels, items.title, strict=True)))
    kept = set(sorted(sizes, key=lambda label: (-sizes[label], label))[:_MOST_LABELS])
    means, overall = Averages.of(([label if label in kept else _OTHER] for label in labels), clicks)
    return Averages(means, means.get(_OTHER, overall))


def _runs(text: tuple[str, str]) -> Iterator[tuple[str, ...]]:
    for part in map(words, text):
        for size in range(1, _LONGEST_PHRASE + 1):
            yield from zip(*(part[skipped:] for skipped in range(size)), strict=False)


def _key_phrases(texts: set[tuple[str, str]], number: int) -> list[str]:
    stop_words = stop_words_of(words(" ".join(text)) for text in texts)
    texts_with = Counter(
        run
        for text in texts
        for run in set(_runs(text))
        if all(len(word) > 1 and word not in stop_words for word in (run[0], run[-1]))
    )
    # A word that mostly comes within one longer phrase is left to that phrase.
    within = {part for run, size in texts_with.items() for part in _parts(run) if size > texts_with[part] / 2}
    best = sorted(texts_with.keys() - within, key=lambda run: (-texts_with[run], run))
    return [" ".join(run) for run in best[:number]]


def _parts(run: tuple[str, ...]) -> set[tuple[str, ...]]:
    return {run[first:end] for end in range(len(run) + 1) for first in range(end)} - {run}
