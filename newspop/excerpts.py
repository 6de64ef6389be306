"""Make text from outside fit for a log, and for /health, which anyone may read."""

import html
import json
import re
from collections.abc import Iterable
from urllib.parse import unquote

_WORD = re.compile(r"[^\W_]+")
_LEAST_FRAGMENT = 3
_MOST_FRAGMENT = 6


def printable(text: str) -> str:
    r"""
    >>> printable("two\r\n  lines\x1b")
    'two lines'
    """
    return " ".join("".join(char if char.isprintable() else " " for char in text).split())


def without_secrets(text: str, secrets: Iterable[str]) -> str:
    """Hides every word that holds a part of a secret, since an echo may be escaped, or cut short.

    >>> without_secrets("no route to %2Fin%2Fs3cr3tp... today", ["/in/s3cr3tpath"])
    'no route to /***/***... today'
    """
    spellings = [form for secret in secrets for form in (secret, unquote(secret), json.dumps(unquote(secret)))]
    words = set(_WORD.findall(" ".join(spellings).casefold()))
    fragments = {fragment for word in words if len(word) >= _LEAST_FRAGMENT for fragment in _fragments(word)}

    def hide(match: re.Match[str]) -> str:
        word = match[0].casefold()
        is_secret = word in words or any(fragment in word for fragment in fragments)
        return "***" if is_secret else match[0]

    return _WORD.sub(hide, html.unescape(unquote(text)))


def _fragments(word: str) -> list[str]:
    size = min(len(word), _MOST_FRAGMENT)
    return [word[start : start + size] for start in range(len(word) - size + 1)]
