"""Entries' links: made absolute, and taken out of their redirects. None is ever fetched."""

import base64
import re
from urllib.parse import SplitResult, parse_qsl, urljoin, urlsplit

_MAX_CHARS = 8192
_MAX_WRAPPERS = 3
_REDIRECTING_HOST = re.compile(r"(?:l|lm|go|out|away|click|redir|redirect)\.")
_REDIRECTING_PATH = re.compile(r"/(?:url|r|go|out|away|link|(?:api)?click|redir(?:ect)?)(?:\.\w+|/)?$")
_TARGET_NAMES = {"url", "u", "q", "to", "target", "dest", "link"}
_TARGET_IN_PATH = re.compile(r"[^?]*/\*(https?://.+)|https?://go\.theregister\.com/feed/(.+)")
_GOOGLE_ARTICLE = re.compile(r"https?://news\.google\.com/(?:[\w/]+/)?articles/([\w-]+)", re.ASCII)


def is_web(address: str) -> bool:
    return address[:8].lower().startswith(("http://", "https://"))


def absolute(link: str, base: str = "") -> str:
    """The link as an absolute URL. Empty unless it is HTTP or HTTPS, so that no `javascript:` link gets through."""
    try:
        link = link.strip()
        link = link if is_web(link) or not link else urljoin(base, link)
        link = re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", "", link).replace(" ", "%20")
        return link if is_web(link) and urlsplit(link).hostname and len(link) <= _MAX_CHARS else ""
    except ValueError:
        return ""


def unwrapped(link: str) -> str:
    """
    >>> unwrapped("https://www.google.com/url?sa=t&url=https://example.com/a%3Fb%3D1&ct=ga")
    'https://example.com/a?b=1'
    >>> unwrapped("https://example.com/review?url=https://example.org/")
    'https://example.com/review?url=https://example.org/'
    """
    for _ in range(_MAX_WRAPPERS):
        target = absolute(_target(link))
        if not target:
            break
        link = target
    return link


def _target(link: str) -> str:
    inner = _TARGET_IN_PATH.match(link)
    if inner:
        return inner[1] or f"https://{inner[2]}"
    article = _GOOGLE_ARTICLE.match(link)
    if article:
        return _in_google_token(article[1])
    return _in_query(urlsplit(link)) if "?" in link else ""


def _in_query(parts: SplitResult) -> str:
    if not _REDIRECTING_HOST.match(parts.hostname or "") and not _REDIRECTING_PATH.search(parts.path):
        return ""
    pairs = parse_qsl(parts.query.replace("+", "%2B"))
    return next((value for name, value in pairs if name.lower() in _TARGET_NAMES and is_web(value)), "")


def _in_google_token(token: str) -> str:
    """A protocol buffer whose field 4 is the target in older links, and opaque in newer ones."""
    try:
        field = re.match(rb'\x08."([\x80-\xff]?[\x00-\x7f])(.*)', base64.urlsafe_b64decode(token + "=="), re.DOTALL)
        if not field:
            return ""
        varint, rest = field.groups()
        size = sum((byte & 0x7F) << 7 * index for index, byte in enumerate(varint))
        return rest[:size].decode()
    except ValueError:
        return ""
