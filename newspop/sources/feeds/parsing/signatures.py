"""An entry's signature, and the tests of whether two signatures from one feed belong to the same entry."""

import re
from hashlib import blake2b

from msgspec import Struct

from newspop_stream.rules import link_patterns as patterns
from newspop_stream.times import HOUR

# A little under a day, as daily editions are not punctual.
_EDITION_GAP = 20 * HOUR


class Signature(Struct, array_like=True, frozen=True, gc=False):
    """The fields by which an entry is recognised at the next poll. Those that are only compared are hashed.

    Each is 0 if the entry lacks it. Checkpoints store them in this order.
    """

    title: str
    date: int
    lead: int
    guid: int
    link: int
    """Without its session id."""
    page: int
    """The link's key, less its other parameters if it has an id among them."""
    path: int
    """The link's key, less all parameters but ids."""


def fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=6).digest()) if text else 0


def without_unknown_parameters(key: str) -> str:
    """
    >>> without_unknown_parameters("example.com/read?id=7&token=a1")
    'example.com/read?id=7'
    """
    path, hash_sign, route = key.partition("#")
    path, _, query = path.partition("?")
    ids = "&".join(filter(patterns.ID_PARAMETER.match, query.split("&")))
    return path + ("?" + ids if ids else "") + hash_sign + route


def names_an_article(key: str) -> bool:
    """Whether a link is to one article, and not to a standing page such as example.com/weather."""
    path = key.partition("/")[2]
    return "?" in without_unknown_parameters(key) or patterns.ARTICLE_PATH.search(f"/{path}") is not None


def words(title: str) -> list[str]:
    return re.findall(r"\w+", title.casefold())


def have_similar_titles(old: Signature, new: Signature) -> bool:
    old_words = set(words(old.title))
    new_words = set(words(new.title))
    return 2 * len(old_words & new_words) > len(old_words | new_words)


def are_a_day_apart(date: int, other: int) -> bool:
    return bool(date and other) and abs(date - other) >= _EDITION_GAP


def is_next_bulletin(old: Signature, new: Signature, *, has_new_guid: bool, is_standing_page: bool) -> bool:
    """Whether an entry at the same link is a new item, and no edit."""
    has_new_title = old.title != new.title
    has_new_text = has_new_title or old.lead != new.lead
    if is_standing_page and are_a_day_apart(old.date, new.date):
        return has_new_guid or has_new_text
    if old.date and new.date:
        return has_new_guid and has_new_text and old.date != new.date
    return has_new_guid and has_new_title and is_standing_page


def is_correction(old: Signature, new: Signature, *, is_guid_specific: bool) -> bool:
    """Whether an entry that has kept only its guid is an edit. That takes two signs, since feeds reuse guids."""
    signs = [is_guid_specific, have_similar_titles(old, new), not are_a_day_apart(old.date, new.date)]
    return sum(signs) >= 2
