"""Find the publisher's own link for an entry whose link is opaque, as in Google News, by its site and title."""

from typing import NamedTuple

from newspop.sources.feeds.items.memory import keep_latest
from newspop.sources.feeds.parsing.entries import Entry
from newspop.sources.feeds.parsing.publishers import Authority, are_related
from newspop.sources.feeds.parsing.signatures import are_a_day_apart, words
from newspop_stream.rules.links import is_opaque

_MAX_TITLES = 20_000
_MAX_PER_TITLE = 10


class _Article(NamedTuple):
    site: str
    date: int
    url: str

    def matches(self, other: "_Article") -> bool:
        return are_related(self.site, other.site) and not are_a_day_apart(self.date, other.date)


_ByTitle = dict[int, dict[str, _Article]]


class Joiner:
    def __init__(self) -> None:
        self._opaque: _ByTitle = {}
        self._published: _ByTitle = {}
        self._urls: dict[str, str] = {}

    def add(self, item_id: str, entry: Entry) -> list[str]:
        """Gives the ids of the opaque items whose publisher's link this makes known."""
        title = hash(tuple(words(entry.signature.title) or entry.signature.title))
        article = _Article(entry.source_site, entry.signature.date, entry.fields.get("url", ""))
        if is_opaque(entry.link):
            _note(self._opaque, title, item_id, article)
        elif entry.link and not entry.is_front_page and entry.publisher.authority_over(entry.site) > Authority.NONE:
            _note(self._published, title, item_id, article._replace(site=entry.site))
        found = {}
        for opaque_id, opaque in self._opaque.get(title, {}).items():
            url = _nearest(opaque, self._published.get(title, {}))
            if url and url != self._urls.get(opaque_id):
                found[opaque_id] = url
        keep_latest(self._urls, found, _MAX_TITLES)
        return list(found)

    def publishers_url(self, item_id: str) -> str | None:
        return self._urls.get(item_id)


def _note(articles: _ByTitle, title: int, item_id: str, article: _Article) -> None:
    same_title = articles.get(title, {})
    keep_latest(same_title, {item_id: article}, _MAX_PER_TITLE)
    keep_latest(articles, {title: same_title}, _MAX_TITLES)


def _nearest(opaque: _Article, published: dict[str, _Article]) -> str | None:
    matches = list(filter(opaque.matches, published.values()))
    return min(matches, key=lambda article: abs(article.date - opaque.date)).url if matches else None
