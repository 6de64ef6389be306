"""When two items are copies of one story. A wrong fold hides news, so in doubt they are not."""

from array import array
from collections.abc import Iterable, Sequence
from itertools import pairwise
from unicodedata import normalize
from zlib import crc32

import regex
from msgspec import Struct

from newspop_models.text.writing_systems import UNSPACED

MIN_TITLE_WORDS = 5
MIN_LEAD_WORDS = 10
ALIKE = 0.6
"""The Jaccard similarity at which two titles, or two leads, are one text reworded."""
RELATED = 0.25
"""What the titles must still share where the leads are alike, since a lead may be boilerplate."""
HOURS_BETWEEN_SOURCES = 24
HOURS_WITHIN_SOURCE = 12
"""Less than a day, so that a daily column is not a copy of the last one."""

_MAX_CHARS = 400
_MAX_WORDS = 60
_LEAD_WORDS = 25
_MAX_SWAPPED = 2
_UNLIKELY_COLUMN_WORDS = 8
_MIN_ECHOED_WORDS = 3
_WORD = regex.compile(rf"([{UNSPACED}]+)|(\d+(?:[.,:-]\d+)*|[[\p{{L}}\p{{M}}]--[{UNSPACED}]]+)", regex.V1)
_ABBREVIATION_DOT = regex.compile(r"(?<=\b\p{Lu})\.")
_POSSESSIVE = regex.compile(r"['’]s\b")
_CONTRACTED_NOT = regex.compile(r"n['’]t\b")
_NEGATIONS = frozenset(
    crc32(word.encode())
    for word in ("no", "not", "never", "nicht", "kein", "keine", "pas", "non", "não", "niet", "nie", "не")
)


class Wording(Struct, gc=False):
    """What is compared of an item. Words are kept as checksums, so that a large window takes little memory."""

    title: "array[int]"
    lead: "array[int]"
    names: "array[int]"
    """The title's words that may be a name or a number: all but those in lower case."""
    source: str | None
    hour: float


def wording(title: str, lead: str | None, source: str | None, published_seconds: float) -> Wording:
    source = source.casefold() if source else None
    words = _words(_without_signature(title, source))[:_MAX_WORDS]
    return Wording(
        title=_checksums(words),
        lead=_checksums(_words(lead or "")[:_LEAD_WORDS]),
        names=_checksums(word for word in words if not word.islower()),
        source=source,
        hour=published_seconds / 3600,
    )


def similarity(one: Wording, other: Wording) -> float:
    """0 unless they are copies; otherwise the more alike, the higher.

    >>> wire = wording("Storm closes the port of Bergen for a second day", None, "Wire", 0)
    >>> similarity(wire, wording("Storm closes port of Bergen for second day - Post", None, "Post", 0))
    0.8
    >>> similarity(wire, wording("Storm closes the port of Oslo for a second day", None, "Post", 0))
    0.0
    """
    same_source = one.source == other.source
    if abs(one.hour - other.hour) > (HOURS_WITHIN_SOURCE if same_source else HOURS_BETWEEN_SOURCES):
        return 0.0
    title = set(one.title)
    other_title = set(other.title)
    titles = _jaccard(title, other_title)
    if titles < RELATED or _contradict(one, other):
        return 0.0
    have_leads = min(len(one.lead), len(other.lead)) >= MIN_LEAD_WORDS
    leads = _jaccard(set(one.lead), set(other.lead)) if have_leads else 0.0
    titles_are_long = min(len(title), len(other_title)) >= MIN_TITLE_WORDS
    if same_source:
        # A source repeats its own templates, column names and boilerplate, so it takes more.
        is_repeated = titles == 1 and (one.lead == other.lead or len(title) >= _UNLIKELY_COLUMN_WORDS)
        are_copies = titles_are_long and (is_repeated or min(titles, leads) >= ALIKE)
    elif leads >= ALIKE:
        are_copies = titles >= ALIKE or (_lead_is_own(one) and _lead_is_own(other))
    else:
        are_copies = titles_are_long and titles >= ALIKE
    return titles + leads if are_copies else 0.0


def _lead_is_own(words: Wording) -> bool:
    """Whether the lead repeats words of the title. If not, it may be an aggregator's boilerplate."""
    return len(set(words.title).intersection(words.lead)) >= max(_MIN_ECHOED_WORDS, RELATED * len(words.title))


def _contradict(one: Wording, other: Wording) -> bool:
    """Whether only one title is negated, or each has a name that the other lacks, or words are swapped."""
    if _NEGATIONS.isdisjoint(one.title) != _NEGATIONS.isdisjoint(other.title):
        return True
    if set(one.names).difference(other.title) and set(other.names).difference(one.title):
        return True
    return _is_swap(one.title, other.title)


def _is_swap(one: Sequence[int], other: Sequence[int]) -> bool:
    """Whether these are one template with a slot filled in two ways ("rise", "fall"), or with two slots exchanged."""
    if len(one) == len(other) and 0 < sum(a != b for a, b in zip(one, other, strict=True)) <= _MAX_SWAPPED:
        return True
    start = _shared_start(one, other)
    end = _shared_start(one[start:][::-1], other[start:][::-1])
    return all(0 < len(words) - start - end <= _MAX_SWAPPED for words in (one, other))


def _shared_start(one: Sequence[int], other: Sequence[int]) -> int:
    differences = (index for index, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))


def _jaccard(one: set[int], other: set[int]) -> float:
    shared = len(one & other)
    return shared / (len(one) + len(other) - shared) if shared else 0.0


def _without_signature(title: str, source: str | None) -> str:
    """Aggregators append the source's name, as in "Rates rise - Post"."""
    for separator in (" - ", " | ", " – ", " — "):
        text, found, signature = title.rpartition(separator)
        if found and signature.casefold() == source:
            return text
    return title


def _words(text: str) -> list[str]:
    """Scripts that are written without spaces give pairs of characters.

    >>> _words("U.S. doesn't cut Peru's 2.5% rate"), _words("東京都で3人")
    (['US', 'does', 'not', 'cut', 'Peru', '2.5', 'rate'], ['東京', '京都', '都で', '3', '人'])
    """
    text = normalize("NFKC", text[:_MAX_CHARS])
    text = _ABBREVIATION_DOT.sub("", text)
    text = _POSSESSIVE.sub("", text)
    text = _CONTRACTED_NOT.sub(" not", text)
    words: list[str] = []
    for run, word in _WORD.findall(text):
        if len(run) > 1:
            words += map("".join, pairwise(run))
        else:
            words.append(run or word)
    return words


def _checksums(words: Iterable[str]) -> "array[int]":
    return array("I", [crc32(word.casefold().encode()) for word in words])
