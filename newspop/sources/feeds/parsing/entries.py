"""From a feed's bytes to its entries as news events, which lack only their ids."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from newspop.sources import links
from newspop.sources.feeds.parsing.dates import read_date, read_date_in_unknown_zone
from newspop.sources.feeds.parsing.formats import Document, RawEntry, read_document
from newspop.sources.feeds.parsing.publishers import Authority, Publisher, are_related
from newspop.sources.feeds.parsing.signatures import (
    Signature,
    fingerprint,
    names_an_article,
    without_unknown_parameters,
)
from newspop.sources.feeds.parsing.topics import choose_topics
from newspop.sources.feeds.settings import Parsing, Subscription
from newspop.sources.text import first_sentence, shortened
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.rules.identity import canonical_url, host_of
from newspop_stream.rules.links import is_opaque, without_session
from newspop_stream.steady_clock import steady_time
from newspop_stream.times import format_time

MAX_ENTRIES = 10_000
_TITLE_CHARS = 500
_MADE_TITLE_CHARS = 120
_LEAD_CHARS = 1000
_AGGREGATORS = {"news.google.com", "feedproxy.google.com", "bing.com"}
# What Reddit, WordPress and others add to every lead.
_FOOTER = re.compile(
    r"(?:submitted by \S+ (?:to \S+ )?\[link\] \[[\d ]*comments?\]|Continue reading(?:\.\.\.|…)"
    r"|The post .{1,300} (?:appeared first|first appeared) on .{1,100})$"
)


class Entry(NamedTuple):
    fields: dict[str, Any]
    """Those of its news event."""
    aliases: list[str]
    updated: int
    signature: Signature
    publisher: Publisher
    guid: str
    guid_repeats_link: bool
    link: str
    """In canonical form, or empty."""
    key: str
    """The link's key, which its spellings share."""
    site: str
    source_site: str
    is_front_page: bool
    is_standing_page: bool
    """Whether it links to a page whose content changes, such as example.com/weather."""
    id_date: str
    """What a hashed id is made of, which is never a date whose zone we guessed."""


class _Time(NamedTuple):
    millis: int = 0
    is_exact: bool = False


class Page(NamedTuple):
    entries: Sequence[Entry] = ()
    next_page: str = ""
    listed: Sequence[Subscription] = ()
    """The feeds of an OPML list."""
    remarks: Sequence[str] = ()
    is_unusable: bool = False
    """It has entries, or is cut short, and none could be read."""


def read_page(body: bytes, charset: str | None, url: str, topics: Sequence[str], parsing: Parsing) -> Page:
    """`url` is where it came from, less any password and query. A file has none."""
    document = read_document(body, charset)
    if isinstance(document, list):
        remarks = [f"only its first {MAX_ENTRIES:,} feeds are read"] if len(document) > MAX_ENTRIES else []
        return Page(listed=document[:MAX_ENTRIES], remarks=remarks)
    reader = _Reader(document, url, topics, parsing)
    entries = [entry for entry in map(reader.entry, reader.newest()) if entry]
    if len(document.entries) > MAX_ENTRIES:
        reader.remarks["size"] = f"only its newest {MAX_ENTRIES:,} entries are read"
    if document.is_cut_short:
        reader.remarks["end"] = "it is cut short; its whole entries are read"
    is_unusable = not entries and (bool(document.entries) or document.is_cut_short)
    return Page(entries, document.next_page, remarks=list(reader.remarks.values()), is_unusable=is_unusable)


class _Reader:
    def __init__(self, document: Document, url: str, topics: Sequence[str], parsing: Parsing) -> None:
        self._document = document
        self._topics = topics
        self._parsing = parsing
        self._site = links.absolute(document.site, url)
        self._base = url or self._site
        self._own_hosts = {_host(self._site), _host(url)}
        self._home = canonical_url(self._site)
        self._rules = parsing.links
        self._publisher = Publisher(self._rules.site(canonical_url(url)), self._rules.site(self._home))
        self._feed_pages = {self._key(self._site), self._key(url)}
        self._times: dict[str, _Time] = {"": _Time()}
        self.remarks: dict[str, str] = {}

    def newest(self) -> Sequence[RawEntry]:
        """In the feed's order. Where dates do not tell, the newest are at one end of the list or the other."""
        entries = self._document.entries
        if len(entries) <= MAX_ENTRIES:
            return entries

        def age(index: int) -> tuple[int, int]:
            raw = entries[index]
            date = self._time(raw.published).millis or self._time(raw.updated).millis
            return -date, min(index, len(entries) - 1 - index)

        kept = sorted(range(len(entries)), key=age)[:MAX_ENTRIES]
        return [entries[index] for index in sorted(kept)]

    def entry(self, raw: RawEntry) -> Entry | None:
        url = links.unwrapped(links.absolute(raw.link, self._base))
        title = raw.title
        lead = _FOOTER.sub("", raw.lead).rstrip()
        if raw.publisher_name:
            title = title.removesuffix(f" - {raw.publisher_name}")
            # Google News has no lead: it repeats the title and the publisher, then those of related stories.
            lead = "" if lead.startswith(f"{title} {raw.publisher_name}") else lead
        title = shortened(title, _TITLE_CHARS) or shortened(first_sentence(lead), _MADE_TITLE_CHARS)
        if not title:
            self.remarks["text"] = "entries with neither title nor text are left out"
            return None
        lead = "" if lead == title else shortened(lead, _LEAD_CHARS)
        categories = raw.categories, self._document.categories
        fields: dict[str, Any] = {
            "url": without_session(url),
            "title": title,
            "headline": lead,
            "source": self._source(raw, url),
            "topic": choose_topics(self._topics, self._parsing.keywords, f"{title}\n{lead}", *categories),
        }
        return self._described(raw, canonical_url(url), fields)

    def _described(self, raw: RawEntry, link: str, fields: dict[str, Any]) -> Entry:
        published = self._time(raw.published)
        updated = self._time(raw.updated)
        date = published if published.millis else updated
        now = steady_time()
        # A guessed zone can put a new entry hours ahead.
        if date.millis and (date.is_exact or date.millis <= now):
            fields["published_at"] = format_time(date.millis)
        exact_dates = [format_time(time.millis) for time in (published, updated) if time.is_exact]
        key = self._key(fields["url"])
        path = without_unknown_parameters(key)
        guid = without_session(raw.guid) if links.is_web(raw.guid) else raw.guid
        is_standing_page = not names_an_article(key)
        return Entry(
            fields={name: value for name, value in fields.items() if value},
            aliases=self._aliases(raw, key),
            updated=updated.millis if date.millis < updated.millis <= now + CLOCK_SKEW else 0,
            signature=Signature(
                title=fields["title"],
                date=date.millis,
                lead=fingerprint(fields["headline"]),
                guid=fingerprint(guid),
                link=fingerprint(canonical_url(fields["url"])),
                page=fingerprint(path if "?" in path else key),
                path=fingerprint(path),
            ),
            publisher=self._publisher,
            guid=raw.guid,
            # The BBC's is the link with a counter after it.
            guid_repeats_link=guid == fields["url"] or (not is_standing_page and self._key(guid) == key),
            link=link,
            key=key,
            site=host_of(key) or "",
            source_site=self._rules.site(canonical_url(fields["source"] or "")),
            # A link like https://entry:12 leads to no page either, and would pass for another kind of id.
            is_front_page=link in (self._home, host_of(link)) or not re.search(r"[./?#]|^$", link),
            is_standing_page=is_standing_page,
            id_date=exact_dates[0] if exact_dates else "",
        )

    def _aliases(self, raw: RawEntry, key: str) -> list[str]:
        """A feed can name only its own links, or it could claim any article's feedback."""
        aliases: dict[str, str] = {}
        for given in filter(links.is_web, (raw.permalink, raw.redirect)):
            alias = without_session(links.absolute(given))
            alias_key = self._key(alias)
            site = host_of(alias_key) or ""
            is_own = (
                are_related(site, host_of(key) or "")
                or self._publisher.authority_over(site) == Authority.PROVEN
                or (given == raw.redirect and (is_opaque(site) or "/~r/" in alias))
            )
            if is_own and alias_key not in (key, site, *self._feed_pages):
                aliases.setdefault(alias_key, alias)
        return list(aliases.values())

    def _key(self, url: str) -> str:
        return self._rules.key(canonical_url(url))

    def _source(self, raw: RawEntry, url: str) -> str | None:
        host = _host(url)
        if not host or host in _AGGREGATORS or host in self._own_hosts:
            named = _host(links.absolute(raw.publisher_link or raw.submitted_link))
            if named and not named.endswith((f".{host}", "feedburner.com")):
                return named
            if host in _AGGREGATORS and raw.publisher_name:
                return shortened(raw.publisher_name, _MADE_TITLE_CHARS)
        return host or _host(self._site or self._base)

    def _time(self, text: str) -> _Time:
        if text not in self._times:
            self._times[text] = self._read_time(text)
        return self._times[text]

    def _read_time(self, text: str) -> _Time:
        language = self._document.language
        try:
            return _Time(read_date(text, language, self._parsing), is_exact=True)
        except (ValueError, OverflowError) as error:
            with suppress(ValueError, OverflowError):
                millis = read_date_in_unknown_zone(text, language, self._parsing)
                self.remarks.setdefault("zone", f"the zone of {text[:60]!r} is a guess, so it may be hours off")
                return _Time(millis)
            hint = "could be day/month or month/day; give --date-order" if "day/month" in str(error) else error
            self.remarks.setdefault("date", f"the date {text[:60]!r} is left out: it {hint}")
            return _Time()


def _host(url: str) -> str | None:
    return host_of(canonical_url(url))
