"""Which topics an entry gets."""

from collections.abc import Iterable, Sequence

from newspop.sources.keywords import matched_topics
from newspop_models.data.fields import canonical_topics
from newspop_stream.events import MAX_NAME_CHARS, MAX_TOPICS

_DEFAULT_TOPIC = "news"
# Publishers list the main ones first, and each makes a board.
_MAX_CATEGORIES = 3
_EMPTY_CATEGORIES = {"uncategorized", "uncategorised", "post"}


def choose_topics(
    given: Iterable[str], keywords: Sequence[tuple[str, str]], text: str, *categories: Iterable[str]
) -> list[str]:
    """The user's own topics and rules, else the first list of categories that has any.

    >>> choose_topics([], [("Economy", "rate*")], "Rates rise", ["UK"]), choose_topics([], [], "", [], ["UK"])
    (['economy'], ['uk'])
    """
    own = _usable([*given, *matched_topics(keywords, text)])
    if own:
        return own[:MAX_TOPICS]
    for names in categories:
        theirs = [name for name in _usable(names) if name not in _EMPTY_CATEGORIES]
        if theirs:
            return theirs[:_MAX_CATEGORIES]
    return [_DEFAULT_TOPIC]


def _usable(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(t for name in names for t in canonical_topics(name) if len(t) <= MAX_NAME_CHARS))
