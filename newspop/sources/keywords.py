"""The topics that a text's words give it."""

from collections.abc import Sequence
from functools import lru_cache

import regex

from newspop_models.text.writing_systems import UNSPACED
from newspop_stream.events import MAX_TOPICS

# Scripts that are written without spaces have no word boundaries to ask for.
_LETTER = rf"[\w--[{UNSPACED}]]"
_BOUNDARY = rf"(?:(?<!{_LETTER})|(?!{_LETTER}))"


def matched_topics(keywords: Sequence[tuple[str, str]], text: str) -> list[str]:
    return [topic for topic, pattern in _patterns(tuple(keywords)) if pattern.search(text)][:MAX_TOPICS]


@lru_cache(maxsize=2)
def _patterns(keywords: tuple[tuple[str, str], ...]) -> list[tuple[str, "regex.Pattern[str]"]]:
    phrases: dict[str, list[str]] = {}
    for topic, phrase in keywords:
        literal_parts = " ".join(phrase.split()).split("*")
        phrases.setdefault(topic, []).append(r"\w*".join(map(regex.escape, literal_parts)))
    return [
        (topic, regex.compile(f"{_BOUNDARY}(?:{'|'.join(choices)}){_BOUNDARY}", regex.IGNORECASE | regex.V1))
        for topic, choices in phrases.items()
    ]
