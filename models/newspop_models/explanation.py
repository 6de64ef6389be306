"""Why an item has its score: how the score would differ without each part of what is known.

This asks only for predictions, so it serves every model alike.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from newspop_models.data.items import ItemTable
from newspop_models.data.trails import Trails
from newspop_models.scorer import Model, Scorer
from newspop_models.text import hashing
from newspop_models.text.hashing import MAX_CHARS, Word

_SITE = re.compile(r"(?:.*?//)?[^/]*", re.DOTALL)
_SHORTEST_SILENCE = 60


class Effect(NamedTuple):
    kind: str
    """`word`, `source`, `url`, `feedback` or `silence`."""
    what: str
    factor: float
    """One plus the score with it, over one plus the score without it."""


class _Texts(NamedTuple):
    title: str
    headline: str
    source: str
    url: str


def tokeniser_of(model: Model) -> Callable[[str], Iterable[Word]]:
    """A model that does not split words as the default one does has a `find_words` of its own."""
    return getattr(model, "find_words", hashing.find_words)


def text_effects(model: Model, item: ItemTable) -> list[Effect]:
    """The effects of one item's words, source and URL on its prediction, the strongest first."""
    whole = _Texts(item.title[0][:MAX_CHARS], item.headline[0][:MAX_CHARS], item.source[0], item.url[0])
    variants = _variants(whole, tokeniser_of(model))
    titles, headlines, sources, urls = zip(whole, *variants.values(), strict=True)
    copies = item.take(np.zeros(len(titles), dtype=int))
    table = replace(copies, title=titles, headline=headlines, source=sources, url=urls)
    with_all, *without_each = model.predict(table).tolist()
    effects = [
        Effect(kind, what, (1 + with_all) / (1 + without))
        for (kind, what), without in zip(variants, without_each, strict=True)
    ]
    return sorted(effects, key=lambda effect: -abs(np.log(effect.factor)))


def _variants(whole: _Texts, find_words: Callable[[str], Iterable[Word]]) -> dict[tuple[str, str], _Texts]:
    """The item without each of its parts, by the part's kind and name. A word also leaves the URL's path."""
    path = _SITE.sub("", whole.url, count=1)
    site = whole.url.removesuffix(path)
    in_title = list(find_words(whole.title))
    in_headline = list(find_words(whole.headline))
    in_path = list(find_words(path))

    variants = {}
    for word in dict.fromkeys(found.text for found in in_title + in_headline):
        variants["word", word] = whole._replace(
            title=_without(word, whole.title, in_title),
            headline=_without(word, whole.headline, in_headline),
            url=site + _without(word, path, in_path),
        )
    if whole.source or site:
        variants["source", whole.source or site] = whole._replace(source="\0unknown", url=f"//unknown.invalid{path}")
    if path.strip("/"):
        variants["url", path[:MAX_CHARS]] = whole._replace(url=site)
    return variants


def _without(word: str, text: str, words_in_text: list[Word]) -> str:
    kept = []
    start = 0
    for found in words_in_text:
        if found.text == word:
            kept.append(text[start : found.start])
            start = found.end
    return "".join(kept) + text[start:]


def feedback_effects(scorer: Scorer, trail: Trails) -> list[Effect]:
    """For one item with feedback: what its readings did to the prediction, and what the silence since has done."""
    read_at, count, _ = trail.points[trail.ends[0] - 1].tolist()
    when_read = scorer.forecaster.predict(trail.at(read_at)).item()
    factor = (1 + when_read) / (1 + trail.predicted.item())
    effects = [Effect("feedback", f"{count:,.10g} after {_duration(read_at)}", factor)]
    silence = trail.ages.item() - read_at
    if silence >= _SHORTEST_SILENCE:
        now = scorer.forecaster.predict(trail).item()
        effects.append(Effect("silence", f"no reading for {_duration(silence)}", (1 + now) / (1 + when_read)))
    return effects


def _duration(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"
