"""A post's tokens and, from spaCy, its lemmas and tags. Nothing here is learned from the posts."""

from collections.abc import Sequence
from functools import cache, lru_cache
from importlib.util import find_spec
from typing import Any, NamedTuple
from unicodedata import normalize

import regex

from newspop_models.model_file import MissingDependency
from newspop_models.text.hashing import MAX_CHARS
from newspop_models.text.writing_systems import UNSPACED

TAGGER = "en_core_web_sm"
HOW_TO_GET_TAGGER = f"install the nlp extra, then run: python -m spacy download {TAGGER}"

_TOKEN = regex.compile(rf"[\w--[{UNSPACED}]]+(?:'\p{{Latin}}+)?|(?=\S)\X", regex.VERSION1)
_CHUNK_OF_TAG = {"RP": "PRT", "TO": "VP"}
_CHUNK_OF_CLASS = {"VERB": "VP", "AUX": "VP", "ADP": "PP", "ADJ": "ADJP", "ADV": "ADVP", "SCONJ": "SBAR"}
_CHUNK_OF_CLASS |= {"INTJ": "INTJ"} | dict.fromkeys(["NOUN", "PROPN", "PRON", "NUM"], "NP")


class TaggerMissing(MissingDependency):
    def __init__(self) -> None:
        super().__init__(f"needs spaCy's English tagger: {HOW_TO_GET_TAGGER}")


class Post(NamedTuple):
    text: str
    tokens: Sequence[str]
    """In lower case."""
    stems: Sequence[str]
    capitalised: int
    """How many words are all in capitals."""
    lemmas: Sequence[str] = ()
    pos: Sequence[str] = ()
    chunks: Sequence[str] = ()
    entities: Sequence[str] = ()


def has_tagger() -> bool:
    return all(map(find_spec, ("spacy", TAGGER)))


def analysed(texts: Sequence[str], tagged: bool) -> list[Post]:
    """
    >>> post = analysed(["UK rates rising, 東京"], tagged=False)[0]
    >>> post.stems, post.capitalised
    (['uk', 'rate', 'rise', ',', '東', '京'], 1)
    """
    posts = list(map(_untagged, texts))
    if not tagged:
        return posts
    # One at a time, since the network's arithmetic can differ with the batch.
    return [_tagged(post, _tagger()(" ".join(post.text.split()))) for post in posts]


def _untagged(text: str) -> Post:
    text = normalize("NFC", text[:MAX_CHARS].encode(errors="replace").decode()).replace("’", "'")
    written = _TOKEN.findall(text)
    tokens = [token.casefold() for token in written]
    capitalised = sum(len(token) > 1 and token.isupper() for token in written)
    return Post(text, tokens, stems=list(map(_stem, tokens)), capitalised=capitalised)


def _tagged(post: Post, document: Any) -> Post:
    return post._replace(
        lemmas=[token.lemma_.casefold() for token in document],
        pos=[token.tag_ for token in document],
        chunks=_chunks(document),
        entities=[entity.label_ for entity in document.ents],
    )


def _chunks(document: Any) -> list[str]:
    """IOB tags. spaCy chunks only noun phrases; any other chunk is a run of words of one class."""
    tags = [""] * len(document)
    for phrase in document.noun_chunks:
        tags[phrase.start : phrase.end] = ["B-NP", *["I-NP"] * (len(phrase) - 1)]
    previous = None
    for token in document:
        kind = None if tags[token.i] else _CHUNK_OF_TAG.get(token.tag_) or _CHUNK_OF_CLASS.get(token.pos_)
        if kind:
            tags[token.i] = f"I-{kind}" if kind == previous else f"B-{kind}"
        elif not tags[token.i]:
            tags[token.i] = "O"
        previous = kind
    return tags


@cache
def _tagger() -> Any:
    if not has_tagger():
        raise TaggerMissing
    import spacy

    return spacy.load(TAGGER)


@lru_cache(1 << 16)
def _stem(token: str) -> str:
    from nltk.stem import PorterStemmer

    return str(PorterStemmer().stem(token))
