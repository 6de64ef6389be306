"""Rule 7: which links lead to one article.

A link's key is wider than its canonical form, which is what ids are made of. Keys only bring feedback to items, so
a wrong guess here can miscount an item, but never edit or delete one.
"""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Self
from unicodedata import normalize
from urllib.parse import unquote

import msgspec

from newspop_stream.events import News, Reading
from newspop_stream.rules import link_patterns as patterns
from newspop_stream.rules.identity import canonical_url, host_of

# Raise this with any change to a key, so that stored items are listed under their new keys.
_VERSION = 1
_HOSTS_REMEMBERED = 50_000

Pairs = Iterable[tuple[str, str]]
Target = tuple[bool, str]
"""What a reading names: True and a link's key, or False and an id."""


@dataclass(frozen=True)
class LinkRules:
    """What the user adds to the built-in rules. A parameter is `name`, or `host:name` for one site, in lower case."""

    ignored: tuple[str, ...] = ()
    kept: tuple[str, ...] = ()
    same_sites: Mapping[str, str] = field(default_factory=dict)
    """For each host that `--same-site` names, the main host of its group."""
    _sites: dict[str, str] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, ignored: Pairs = (), kept: Pairs = (), same_sites: Pairs = ()) -> Self:
        """Parameters are pairs of a host, or "" for all, and a name. Sites are pairs of hosts, which may chain."""
        groups: dict[str, set[str]] = {}
        for pair in same_sites:
            group = {member for host in map(main_host, pair) for member in groups.get(host, {host})}
            groups.update(dict.fromkeys(group, group))
        sites = {host: min(group) for host, group in groups.items()}

        def spelled(parameters: Pairs) -> tuple[str, ...]:
            hosts = ((main_host(host), name.lower()) for host, name in parameters)
            return tuple(f"{sites.get(host, host)}:{name}" if host else name for host, name in hosts)

        return cls(spelled(ignored), spelled(kept), sites)

    def key(self, link: str) -> str:
        """The key that a link shares with other links to the same article. `link` is in canonical form.

        >>> LinkRules().key("m.bbc.co.uk/news/uk-49592241.amp?anything=1")
        'bbc.com/news/uk-49592241'
        >>> LinkRules().key("example.com/index.php?p=2&ref=rss")
        'example.com?p=2'
        """
        if _is_plain(link):
            host = link.partition("/")[0]
            site = self._sites.get(host) or self._site_of(host)
            if site != patterns.YOUTUBE:
                return link if site == host else site + link[len(host) :]
        amp_cache = patterns.AMP_CACHE.match(link)
        if amp_cache:
            original = link[amp_cache.end() :]
            link = canonical_url(patterns.ENCODED_QUERY.sub(lambda query: unquote(query[0]), original))
        base, _, route = link.partition("#")
        base, _, query = base.partition("?")
        host, slash, rest = base.partition("/")
        site = self._site_of(host)
        video = patterns.YOUTUBE_VIDEO.search(link) if site == patterns.YOUTUBE else None
        if video:
            return f"{site}/watch?v={video[1]}"
        key = site + self._page(site, slash + rest, query)
        if route:
            route, _, query = route.lstrip("!/").partition("?")
            key += "#" + self._page(site, "/" + route, query)
        return key

    def target(self, reading: Reading) -> Target:
        return (True, self.key(reading.target)) if reading.by_link else (False, reading.target)

    def targets(self, news: News) -> list[Target]:
        """The targets whose readings reach this item."""
        keys = dict.fromkeys(self.key(link) for link in (news.link, *news.aliases) if link)
        return [(False, news.id), *((True, key) for key in keys)]

    def site(self, link: str) -> str:
        """
        >>> LinkRules().site("amp.xn--mnchen-3ya.example/oper")
        'münchen.example'
        """
        return host_of(self.key(link)) or ""

    def describe(self) -> str:
        """Equal for rules that give equal keys. It is stored with the data."""
        settings = (_VERSION, sorted(self.ignored), sorted(self.kept), self.same_sites)
        return msgspec.json.encode(settings, order="sorted").decode()

    @classmethod
    def from_description(cls, description: str | None) -> Self:
        if description is None:
            return cls()
        _, ignored, kept, same_sites = msgspec.json.decode(description)
        return cls(tuple(ignored), tuple(kept), same_sites)

    def _site_of(self, host: str) -> str:
        sites = self._sites
        site = sites.get(host)
        if site is None:
            if len(sites) >= _HOSTS_REMEMBERED:
                sites.clear()
            site = main_host(host)
            site = sites[host] = self.same_sites.get(site, site)
        return site

    def _page(self, site: str, path: str, query: str) -> str:
        if not query:
            return _main_path(path)
        page = _main_path(path)
        kept = self._query(site, query, page)
        if patterns.INDEX_SCRIPT.search(path):
            # It stays in the key only if it makes more parameters count.
            script = f"{page}/index.php"
            kept_by_script = self._query(site, query, script)
            if kept_by_script != kept:
                return script + kept_by_script
        return page + kept

    def _query(self, site: str, query: str, path: str) -> str:
        telling = _telling_parameters(path)
        kept = set()
        for parameter in query.split("&"):
            name, _, value = _decoded(parameter.replace("+", " ")).removeprefix("amp;").partition("=")
            name = name.lower()
            if self._tells_apart(site, name, value, telling):
                kept.add(f"{name}={value}".replace("+", "%2B"))
        return "?" + "&".join(sorted(kept)) if kept else ""

    def _tells_apart(self, site: str, name: str, value: str, telling: re.Pattern[str]) -> bool:
        for setting in (f"{site}:{name}", name):
            if setting in self.kept or setting in self.ignored:
                return setting in self.kept
        parameter = f"{name}={value}"
        return bool(telling.match(parameter)) and not patterns.NOISE_PARAMETER.match(parameter)


def main_host(host: str) -> str:
    """
    >>> main_host("en.m.wikipedia.org"), main_host("edition.cnn.com"), main_host("amp.dev")
    ('en.wikipedia.org', 'cnn.com', 'amp.dev')
    """
    host = _decoded(host).lower().removesuffix(".")
    if "xn--" in host:
        host = ".".join(map(_unicode_label, host.split(".")))
    host = patterns.EDITION_LABEL.sub("", host)
    return patterns.SISTER_HOSTS.get(host, host)


def site_of(key: str) -> str | None:
    """The site of a link's key. None if the link hides the article's own."""
    return None if is_opaque(key) else host_of(key)


def is_opaque(link: str) -> bool:
    """Whether it is a redirect, like Google News's, that hides the URL that readers share."""
    return host_of(link) in patterns.OPAQUE_HOSTS


def without_session(url: str) -> str:
    """
    >>> without_session("https://example.com/read;jsessionid=A1?PHPSESSID=b2&id=7&sid=12#top")
    'https://example.com/read?id=7&sid=12#top'
    """
    base, hash_sign, fragment = url.partition("#")
    base, _, query = base.partition("?")
    kept = "&".join(part for part in query.split("&") if not patterns.SESSION_PARAMETER.match(part))
    return patterns.SESSION_IN_PATH.sub("", base) + ("?" + kept if kept else "") + hash_sign + fragment


def _telling_parameters(path: str) -> re.Pattern[str]:
    """The pattern of the parameters that tell articles apart. The less that the path says, the more it matches."""
    page = path[path.rfind("/") :]
    is_script = patterns.SCRIPT.search(path)
    if patterns.HEADLINE_PATH.search(path):
        return patterns.NAMED_ID_PARAMETER
    # A script's folders say nothing about the articles that it serves.
    if patterns.ARTICLE_PATH.search(page if is_script else path):
        return patterns.ID_PARAMETER
    if is_script or patterns.GENERIC_PAGE.fullmatch(page):
        return patterns.ANY_PARAMETER
    return patterns.ID_PARAMETER if patterns.SHORT_SLUG.search(page) else patterns.ID_LIKE_PARAMETER


def _is_plain(link: str) -> bool:
    """Whether nothing but the host could differ from the key. These tests cost a tenth of a pattern's search."""
    return link.isascii() and not (
        "?" in link
        or "%" in link
        or "#" in link
        or ";" in link
        or "(" in link
        or "//" in link
        or "amp" in link
        or "/index." in link
        or "/default." in link
    )


def _main_path(path: str) -> str:
    if _is_plain(path):
        return path.rstrip("/")
    path = patterns.SESSION_IN_PATH.sub("", _decoded(path))
    path = re.sub("//+", "/", path).rstrip("/")
    path = patterns.AMP_IN_PATH.sub("", path) or path
    return patterns.INDEX_FILE.sub("", path)


def _decoded(text: str) -> str:
    """Signs that would end a part of the link stay encoded."""
    text = patterns.ENCODED_DELIMITER.sub(lambda found: "%25" + found[1].upper(), text)
    return normalize("NFC", unquote(text, errors="backslashreplace"))


def _unicode_label(label: str) -> str:
    if label.startswith("xn--"):
        with suppress(UnicodeError):
            # Encoding refuses the lone surrogates that a made-up label can hold.
            return label.removeprefix("xn--").encode().decode("punycode").encode().decode()
    return label
