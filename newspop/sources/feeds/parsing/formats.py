"""RSS, Atom, JSON Feed and OPML, told apart by their content and read into one shape."""

import io
import json
import re
import zlib
from collections.abc import Sequence
from html.parser import HTMLParser
from typing import Any, NamedTuple

import feedparser
from feedparser.encodings import convert_to_utf8

from newspop.sources.feeds.settings import MAX_BYTES, FeedError, Subscription, check_size
from newspop.sources.links import is_web
from newspop.sources.text import from_html, from_text

_ROOT = re.compile(rb"<!--.*?-->|<([A-Za-z][\w:.-]*)", re.DOTALL)
_DECLARATION = re.compile(rb"<\?xml\s[^>]*>")
_ENTRY_END = re.compile(rb"</(?:\w+:)?(?:item|entry)\s*>")
_FEED_END = re.compile(rb"</(?:\w+:)?(?:channel|rss|feed|RDF)\s*>")
# feedparser takes a picture's title, caption and keywords for the entry's own.
_MEDIA_TAG = re.compile(rb"(</?)media:")
# Left bare, feedparser would read ?a=1&copy=2 as ?a=1©=2.
_BARE_AMPERSAND = re.compile(rb"(<!\[CDATA\[.*?]]>)|&(?!#?\w+;)", re.DOTALL)
# feedparser does not tell whether a guid that follows a link is a permalink.
_PLAIN_GUID = re.compile(
    rb"""(<!\[CDATA\[.*?]]>)|(?=<guid\s+isPermaLink\s*=\s*["']\s*false)""", re.DOTALL | re.IGNORECASE
)
_SUBMITTED_LINK = re.compile(r'<a href="([^"]+)">\s*\[link\]')


class RawEntry(NamedTuple):
    """Its title and lead are plain text. The rest is as the feed spelled it."""

    guid: str
    link: str
    title: str
    lead: str
    published: str
    updated: str
    categories: list[str]
    publisher_link: str = ""
    publisher_name: str = ""
    submitted_link: str = ""
    """What a post on Reddit links to."""
    permalink: str = ""
    """Its guid, unless the feed says that it is no link."""
    redirect: str = ""
    """FeedBurner's link to it."""


class Document(NamedTuple):
    entries: Sequence[RawEntry] = ()
    site: str = ""
    language: str = ""
    categories: Sequence[str] = ()
    next_page: str = ""
    is_cut_short: bool = False


def read_document(body: bytes, charset: str | None) -> Document | list[Subscription]:
    data = _as_utf8(_unpacked(body), charset)
    if not data:
        raise FeedError("it is empty")
    if data.startswith(b"{"):
        return _json_feed(data)
    root = next((tag[1].lower() for tag in _ROOT.finditer(data) if tag[1]), b"").rpartition(b":")[2]
    if root == b"opml":
        return _Outlines().read(data.decode())
    if root in (b"rss", b"feed", b"rdf", b"channel"):
        return _xml_feed(data)
    if root == b"html":
        raise FeedError("it is a web page, not a feed; look in the page for a link to RSS or Atom")
    raise FeedError("it is not RSS, Atom, JSON Feed or OPML")


def _unpacked(body: bytes) -> bytes:
    if body.startswith(b"\x1f\x8b"):
        body = zlib.decompressobj(wbits=31).decompress(body, MAX_BYTES + 1)
        check_size(len(body))
    return body


def _as_utf8(body: bytes, charset: str | None) -> bytes:
    """Without its XML declaration, which is no longer true."""
    headers = {"content-type": f"application/xml; charset={charset}"} if charset else {}
    return _DECLARATION.sub(b"", convert_to_utf8(headers, body.lstrip(), {}), count=2).strip()


def _xml_feed(data: bytes) -> Document:
    last_end = max((end.end() for end in _ENTRY_END.finditer(data)), default=0)
    is_empty_element = not last_end and data.endswith(b"/>")
    is_cut_short = not is_empty_element and not _FEED_END.search(data, last_end)
    if is_cut_short:
        if not last_end:
            raise FeedError("it is cut short")
        data = data[:last_end]
    data = _MEDIA_TAG.sub(rb"\1attached_", data)
    data = _BARE_AMPERSAND.sub(lambda found: found[1] or b"&amp;", data)
    data = _PLAIN_GUID.sub(lambda found: found[1] or b"<plain_guid>1</plain_guid>", data)
    # Given bytes or text, feedparser would try them as a path.
    parsed = feedparser.parse(io.BytesIO(data), sanitize_html=False, resolve_relative_uris=False)
    feed = parsed.feed
    entries = list(map(_xml_entry, parsed.entries))
    return Document(
        entries=entries,
        site=feed.get("link", ""),
        language=feed.get("language") or "",
        categories=_tags(feed),
        next_page=_link(feed, "next"),
        is_cut_short=is_cut_short,
    )


def _xml_entry(parsed: Any) -> RawEntry:
    entry = dict(parsed)  # Without the aliases that feedparser's own dictionary looks through.
    guid = entry.get("id", "")
    source = entry.get("source", {})
    # A guid is a permalink by default, yet many are mere numbers.
    permalink = entry.get("link", "") if is_web(entry.get("link", "")) else ""
    bodies = [entry.get("summary_detail", {}), *entry.get("content", [])]
    submitted = _SUBMITTED_LINK.search(entry.get("summary", ""))
    return RawEntry(
        guid=guid,
        link=entry.get("feedburner_origlink") or _link(entry, "alternate") or permalink,
        title=_plain(entry.get("title_detail", {})) or from_text(_field(entry, "attached_title")),
        lead=next(filter(None, map(_plain, bodies)), "") or from_text(_field(entry, "attached_description")),
        published=entry.get("published") or entry.get("created", ""),
        updated=entry.get("updated", ""),
        categories=_tags(entry),
        publisher_link=source.get("href") or source.get("link", ""),
        publisher_name=from_text(source.get("title", "")),
        submitted_link=submitted[1] if submitted else "",
        permalink="" if "plain_guid" in entry else guid,
        redirect=_link(entry, "alternate") if entry.get("feedburner_origlink") else "",
    )


def _plain(detail: Any) -> str:
    return (from_html if "html" in detail.get("type", "") else from_text)(detail.get("value", ""))


def _link(element: Any, relation: str) -> str:
    links = [link for link in element.get("links", []) if link.get("rel") == relation and link.get("href")]
    return str(min(links, key=lambda link: "html" not in link.get("type", ""))["href"]) if links else ""


def _tags(element: Any) -> list[str]:
    return [from_text(tag.get("term") or tag.get("label") or "") for tag in element.get("tags", [])]


def _json_feed(data: bytes) -> Document:
    try:
        feed = json.loads(data, strict=False)
    except ValueError as error:
        raise FeedError(f"it is not valid JSON: {error}") from None
    if not isinstance(feed.get("items"), list):
        raise FeedError("it is JSON, but not a JSON Feed: it has no list of items")
    entries = [_json_entry(item if isinstance(item, dict) else {}) for item in feed["items"]]
    return Document(
        entries=entries,
        site=_field(feed, "home_page_url"),
        language=_field(feed, "language"),
        next_page=_field(feed, "next_url"),
    )


def _json_entry(item: dict[str, Any]) -> RawEntry:
    guid = _field(item, "id")
    tags = item.get("tags")
    text = from_text(_field(item, "summary") or _field(item, "content_text"))
    return RawEntry(
        guid=guid,
        link=_field(item, "url") or _field(item, "external_url") or (guid if is_web(guid) else ""),
        title=from_text(_field(item, "title")),
        lead=text or from_html(_field(item, "content_html")),
        published=_field(item, "date_published"),
        updated=_field(item, "date_modified"),
        categories=[from_text(tag) for tag in (tags if isinstance(tags, list) else [tags]) if isinstance(tag, str)],
        permalink=guid,
    )


def _field(element: dict[str, Any], name: str) -> str:
    value = element.get(name)
    return str(value).strip() if type(value) in (str, int, float) else ""


class _Outlines(HTMLParser):
    """Readers export OPML with bare ampersands, which an XML parser refuses. This one also knows no DTD."""

    def read(self, text: str) -> list[Subscription]:
        self._folders: list[str] = []
        self._found: list[Subscription] = []
        self.feed(text)
        if not self._found:
            raise FeedError("it is an OPML list with no feed in it")
        return self._found

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag != "outline":
            return
        given = {name: (value or "").strip() for name, value in attrs}
        address = given.get("xmlurl")
        if address:
            self._found.append(Subscription(address, tuple(filter(None, self._folders))))
        self._folders.append("" if address else from_text(given.get("text") or given.get("title", "")))

    def handle_endtag(self, tag: str) -> None:
        if tag == "outline" and self._folders:
            self._folders.pop()
