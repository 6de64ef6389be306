"""The standard form of an item's text fields, whether they come in a message or in a data frame."""

import re
from collections.abc import Iterable
from unicodedata import normalize

BEFORE_HOST = r"(?:[a-z][a-z0-9+.-]*+://|//)?(?:[^/?#@]*+@)?(?:www\.)?"
"""A pattern for a URL's scheme, user and `www.`, each of which is optional."""

_HOST = re.compile(BEFORE_HOST + r"([^/?#:]*)", re.IGNORECASE)


def default_source(url: str) -> str:
    """The source of an item that names none: its URL's host.

    >>> default_source("https://WWW.Example.com:8080/rates?page=2"), default_source("")
    ('example.com', '')
    """
    found = _HOST.match(url)
    assert found is not None, "every part of the pattern is optional"
    return found[1].lower()


def folded(text: str) -> str:
    """Two topics, or two titles, are the same if this makes them equal."""
    return normalize("NFC", text.strip().casefold())


def canonical_topics(topics: str | Iterable[str]) -> list[str]:
    """
    >>> canonical_topics([" Economy", "TECH", "economy", ""])
    ['economy', 'tech']
    """
    if isinstance(topics, str):
        topic = folded(topics)
        return [topic] if topic else []
    return sorted({*map(folded, topics)} - {""})
