"""Why an item has its score: how the score would differ without each part of what is known.

This asks only for predictions, so it serves every model alike.
"""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from newspop_models.data.items import ItemTable
from newspop_models.data.trails import Trails
from newspop_models.model import Model
from newspop_models.scorer import Scorer
from newspop_models.text.hashing import MAX_CHARS

_WORD = re.compile(r"[^\s!-/:-@\[-`{-~‘’“”–—…、。，]+")


class Effect(NamedTuple):
    kind: str
    """`word`, `source`, `url`, `feedback` or `silence`."""
    what: str
    factor: float
    """One plus the score with it, over one plus the score without it."""


def text_effects(model: Model, story: ItemTable) -> list[Effect]:
    """For one story, the strongest first. A word is taken out of the title, the headline and the URL's path."""
    title, headline = story.title[0][:MAX_CHARS], story.headline[0][:MAX_CHARS]
    site, path = re.match(r"((?:.*?//)?[^/]*)(.*)", story.url[0], re.DOTALL).groups()  # type: ignore[union-attr]
    words = list(dict.fromkeys(word.lower() for word in _WORD.findall(f"{title} {headline}")))
    causes = [("word", word) for word in words]
    variants = [(_without(w, title), _without(w, headline), story.source[0], site + _without(w, path)) for w in words]
    if story.source[0] or site:
        causes.append(("source", story.source[0] or site))
        variants.append((title, headline, "\0unknown", f"//unknown.invalid{path}"))
    if path.strip("/"):
        causes.append(("url", path[:MAX_CHARS]))
        variants.append((title, headline, story.source[0], site))
    titles, headlines, sources, urls = zip((title, headline, story.source[0], story.url[0]), *variants, strict=True)
    copies = story.take(np.zeros(len(titles), dtype=int))
    whole, *others = model.predict(replace(copies, title=titles, headline=headlines, source=sources, url=urls)).tolist()
    effects = [Effect(*cause, (1 + whole) / (1 + other)) for cause, other in zip(causes, others, strict=True)]
    return sorted(effects, key=lambda effect: -abs(np.log(effect.factor)))


def _without(word: str, text: str) -> str:
    return _WORD.sub(lambda found: "" if found[0].lower() == word else found[0], text)


def feedback_effects(scorer: Scorer, snapshot: Trails) -> list[Effect]:
    """For one snapshot with feedback: what the readings did to the prediction, and the time since then to that."""
    read_at, count, _ = snapshot.points[snapshot.ends[0] - 1].tolist()
    fresh, now = (float(scorer.forecaster.predict(s)[0]) for s in (snapshot.at(read_at), snapshot))
    effects = [
        Effect("feedback", f"{count:,.10g} after {_spoken(read_at)}", (1 + fresh) / (1 + snapshot.predicted.item()))
    ]
    if (silence := snapshot.ages.item() - read_at) >= 60:
        effects.append(Effect("silence", f"no reading for {_spoken(silence)}", (1 + now) / (1 + fresh)))
    return effects


def _spoken(seconds: float) -> str:
    return f"{seconds / 60:.0f} min" if seconds < 2 * 3600 else f"{seconds / 3600:.1f} h"
