"""Find the publisher's own link for an entry whose link is opaque, as in Google News, by its site and title."""

from typing import NamedTuple

from newspop.sources.feeds.entries import Entry
from newspop.sources.feeds.marks import are_a_day_apart, words
from newspop.sources.feeds.memory import keep_latest
from newspop.sources.feeds.sites import Authority, are_related
from newspop_stream.rules.links import is_opaque

_MAX_TITLES, _MAX_PER_TITLE = 20_000, 10


class _Story(NamedTuple):
    site: str
    date: int
    url: str

    def matches(self, other: "_Story") -> bool:
        return are_related(self.site, other.site) and not are_a_day_apart(self.date, other.date)


_ByTitle = dict[int, dict[str, _Story]]


class Joiner:
    def __init__(self) -> None:
        self._opaque: _ByTitle = {}
        self._published: _ByTitle = {}
        self._urls: dict[str, str] = {}

    def add(self, item_id: str, entry: Entry) -> list[str]:
        """Gives the ids of the opaque items whose publisher's link this makes known."""
        title = hash(tuple(words(entry.marks.title) or entry.marks.title))
        story = _Story(entry.source_site, entry.marks.date, entry.fields.get("url", ""))
        if is_opaque(entry.link):
            _note(self._opaque, title, item_id, story)
        elif entry.link and not entry.is_front_page and entry.publisher.authority_over(entry.site) > Authority.NONE:
            _note(self._published, title, item_id, story._replace(site=entry.site))
        found = {}
        for opaque_id, opaque in self._opaque.get(title, {}).items():
            url = _nearest(opaque, self._published.get(title, {}))
            if url and url != self._urls.get(opaque_id):
                found[opaque_id] = url
        keep_latest(self._urls, found, _MAX_TITLES)
        return list(found)

    def publishers_url(self, item_id: str) -> str | None:
        return self._urls.get(item_id)


def _note(stories: _ByTitle, title: int, item_id: str, story: _Story) -> None:
    namesakes = stories.get(title, {})
    keep_latest(namesakes, {item_id: story}, _MAX_PER_TITLE)
    keep_latest(stories, {title: namesakes}, _MAX_TITLES)


def _nearest(opaque: _Story, published: dict[str, _Story]) -> str | None:
    matches = list(filter(opaque.matches, published.values()))
    return min(matches, key=lambda story: abs(story.date - opaque.date)).url if matches else None
