import asyncio
import base64
import gzip
import json
import re
from zoneinfo import ZoneInfo

import pytest

from newspop.sources.feeds.items.identity import assign_ids
from newspop.sources.feeds.items.memory import Memory
from newspop.sources.feeds.parsing.dates import read_date
from newspop.sources.feeds.parsing.entries import read_page
from newspop.sources.feeds.settings import MAX_BYTES, FeedError, Parsing
from newspop_stream.messages.schema import decode_news
from newspop_stream.times import HOUR, format_time, wall_time
from tests.services.feeds import item, rss

PLAIN = Parsing()


def page(body, charset=None, url="", topics=(), parsing=PLAIN):
    return read_page(body.encode() if isinstance(body, str) else body, charset, url, topics, parsing)


def only(*arguments, **settings):
    (entry,) = page(*arguments, **settings).entries
    return entry.fields


def test_every_public_feed_gives_a_valid_event_per_entry(public_data):
    for path in sorted((public_data / "feeds").iterdir()):
        body = path.read_bytes()
        expected = len(json.loads(body)["items"] if path.suffix == ".json" else re.findall(rb"<(item|entry)[ >]", body))
        entries = asyncio.run(assign_ids(path.name, (read := page(body)).entries, Memory()))
        assert (len(entries), read.remarks) == (expected, []), path.name
        for item_id, entry in entries:
            news = decode_news(None, json.dumps({"id": item_id, **entry.fields}).encode(), 2**41, None)
            assert not re.search(r"</?\w+[ >]|&#?\w+;|\ufffd|Ã[£©§]|\s\s", f"{news.title} {news.headline}"), path.name
            assert "google" not in news.source


@pytest.mark.parametrize(
    ("name", "field", "start"),
    [
        ("HuffPostCanada.xml", "headline", "Winnipeg high school"),
        ("atom_example_2.xml", "source", "theregister.co.uk"),
        ("rss_2.0_ilmessaggero.xml", "published_at", "2022-11-15T23:38:15Z"),
        ("rss_2.0_nbcny.xml", "published_at", "2023-12-16T14:02:33Z"),
        ("uolNoticias.rss", "published_at", "2018-09-24T22:42:40Z"),
    ],
)
def test_the_public_feeds_quirks(public_data, name, field, start):
    assert page((public_data / "feeds" / name).read_bytes()).entries[0].fields[field].startswith(start)


@pytest.mark.parametrize(
    ("encoding", "declared", "charset", "title"),
    [
        ("cp1252", "ISO-8859-1", None, "“Café” at €5"),
        ("cp1252", None, None, "Café crème"),
        ("koi8-r", "KOI8-R", None, "Новости дня"),
        ("cp1251", None, "windows-1251", "Новости дня"),
        ("shift_jis", "Shift_JIS", None, "今日のニュース"),
        ("utf-16", "UTF-16", None, "Café 東京"),
        ("utf-8-sig", "UTF-8", None, "Café 東京"),
        ("utf-8", "UTF-8", "no-such-charset", "Café 東京"),
    ],
)
def test_encodings(encoding, declared, charset, title):
    declaration = f'<?xml version="1.0" encoding="{declared}"?>' if declared else ""
    assert only((declaration + rss(item("a", title=title))).encode(encoding), charset)["title"] == title


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("mar, 15 nov 2022 00:38:15 +0100", "it", "2022-11-14T23:38:15Z"),
        ("Seg, 24 Dez 2018 19:42:40 -0300", "", "2018-12-24T22:42:40Z"),
        ("Di, 3. März 2020 10:00 MEZ", "de-DE", "2020-03-03T09:00:00Z"),
        ("mardi 7 juil. 2020 à 10:00", "fr", "2020-07-07T10:00:00Z"),
        ("5 de enero de 2021", "", "2021-01-05T00:00:00Z"),
        ("Вт, 05 мая 2020 10:00:00 MSK", "ru", "2020-05-05T07:00:00Z"),
        ("2021年1月5日 10:00", "ja", "2021-01-05T10:00:00Z"),
        ("Sat, Dec 16 2023 02:02:33 PM", "en_US", "2023-12-16T14:02:33Z"),
        ("Tue, 05 Jan 21 10:00:00 EST", "", "2021-01-05T15:00:00Z"),
        ("Tue Jan 05 10:00:00 +0100 2021", "", "2021-01-05T09:00:00Z"),
        ("2021-01-05T10:00:00+02:00", "", "2021-01-05T08:00:00Z"),
    ],
)
def test_dates(text, language, expected):
    assert format_time(read_date(text, language, PLAIN)) == expected


def test_an_ambiguous_date_is_reported_and_not_guessed():
    feed = rss(item("a", pubDate="01/02/2021 10:00"))
    assert "published_at" not in only(feed)
    assert "give --date-order" in page(feed).remarks[0]
    parsing = Parsing(zone=ZoneInfo("Europe/Paris"), date_order="dmy")
    assert only(feed, parsing=parsing)["published_at"] == "2021-02-01T09:00:00Z"


def test_text_is_plain_and_a_missing_title_comes_from_it():
    lead = "<p>The <b>council</b> has voted to close the bridge.</p><p>R&amp;D<script>x()</script></p>"
    entry = only(rss(item("a", title="", description=lead)))
    assert entry["title"] == "The council has voted to close the bridge."
    assert entry["headline"] == "The council has voted to close the bridge. R&D"
    assert only(rss(item("a", title="Why a < b, and <canvas> too")))["title"] == "Why a < b, and <canvas> too"


def test_a_pictures_caption_is_the_lead_only_if_there_is_no_other():
    picture = "<media:content><media:description>Caption</media:description></media:content></item>"
    assert only(rss(item("a", description="Lead").replace("</item>", picture)))["headline"] == "Lead"
    assert only(rss(item("a").replace("</item>", picture)))["headline"] == "Caption"


def test_bare_ampersands_and_a_feed_cut_short():
    read = page(rss(item("a?x=1&copy=2", title="R&D"), item("b")).replace("&amp;", "&").partition("example/b")[0])
    assert [(e.fields["title"], e.fields["url"]) for e in read.entries] == [
        ("R&D", "https://paper.example/a?x=1&copy=2")
    ]
    assert "cut short" in read.remarks[0]


@pytest.mark.parametrize(
    ("link", "url"),
    [
        ("/a b", "https://paper.example/a%20b"),
        ("javascript:alert(1)", None),
        ("file:///notes.txt", None),
        ("https://l.facebook.com/l.php?u=https%3A%2F%2Fb.example%2Fa%2Bb&h=1", "https://b.example/a+b"),
        ("https://redir.folha.com.br/redir/online/*https://b.example/a", "https://b.example/a"),
        ("https://www.google.com/url?q=javascript:x", "https://www.google.com/url?q=javascript:x"),
    ],
)
def test_links(link, url):
    assert only(rss(item("a", link=link))).get("url") == url


def test_a_guid_is_a_link_only_if_it_is_a_url():
    assert "url" not in only(rss(item("a", link="", guid="1")))
    assert only(rss(item("a", link="", guid="https://b.example/1")))["url"] == "https://b.example/1"


@pytest.mark.parametrize("target", [b"https://www.daily.example/" + b"a" * 150, b"AU_yqL" + b"a" * 170])
def test_google_news_credits_the_publisher(target):
    token = base64.urlsafe_b64encode(b'\x08\x13"\xb0\x01' + target + b"\xd2\x01\x00").decode().rstrip("=")
    link = f"https://news.google.com/rss/articles/{token}?oc=5"
    lead = f'<a href="{link}">Rates rise</a>&nbsp;&nbsp;<font>The Daily</font>'
    entry = item("a", title="Rates rise - The Daily", link=link, description=lead, source="The Daily")
    entry = only(rss(entry.replace("<source>", '<source url="https://www.daily.example">')))
    assert (entry["title"], entry["source"], entry.get("headline")) == ("Rates rise", "daily.example", None)
    assert entry["url"] == (target.decode() if target.startswith(b"http") else link)


def test_topics():
    rules = Parsing([("economy", "interest rate*"), ("ai", "AI"), ("japan", "東京")])

    def topics(title, category="", given=(), channel=""):
        return only(rss(item("a", title=title, category=category), channel=channel), topics=given, parsing=rules)[
            "topic"
        ]

    assert topics("Interest Rates and AI", "Money", ["World"]) == ["world", "economy", "ai"]
    assert topics("今日の東京は晴れ") == ["japan"]
    assert topics("He said", "Money") == ["money"]
    assert topics("He said", "Uncategorized", channel="<category>Sport</category>") == ["sport"]
    assert topics("He said") == ["news"]


def test_json_feed_with_odd_values():
    items = [{"id": 7, "content_html": "<p>Hi \ud83d there</p>", "tags": ["A", 3], "url": {}}, None, {"title": []}]
    entry = only(gzip.compress(json.dumps({"items": items}).encode("utf-8-sig")))
    assert entry == {"title": "Hi there", "topic": ["a"]}


def test_opml_folders_are_topics():
    text = """<opml><body><outline text="Économie"><outline title="UK"><outline text="x" xmlUrl="http://a.example/?a&b"/>
        </outline></outline><outline xmlUrl="http://b.example/"></outline></body></opml>"""
    listed = [feed[:2] for feed in page(text).listed]
    assert listed == [("http://a.example/?a&b", ("Économie", "UK")), ("http://b.example/", ())]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b" ", "empty"),
        (b"<!DOCTYPE html><html><body>Hello</body></html>", "a web page"),
        (b'{"error": 1}', "not a JSON Feed"),
        (b'{"items": [', "not valid JSON"),
        (b"<rss><channel><item><title>A", "cut short"),
        (b"<opml><body/></opml>", "no feed in it"),
        pytest.param(gzip.compress(bytes(MAX_BYTES + 1)), "over 10 MB", id="gzip"),
    ],
)
def test_what_is_not_a_feed(body, cause):
    with pytest.raises(FeedError, match=cause):
        page(body)


@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_feed_cannot_name_a_local_file(tmp_path, gap):
    (private := tmp_path / "private.xml").write_text(rss(item("secret")))
    (words := tmp_path / "private.txt").write_text("secret")
    doctype = f'<!DOCTYPE rss [{gap}<!ENTITY x SYSTEM "{words.as_uri()}">{gap}]>{gap}'
    assert "secret" not in only(doctype + rss("<item><title>A &x;</title></item>"))["title"]
    with pytest.raises(FeedError, match="not RSS"):
        page(str(private))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tue, 15 Nov 2022 20:15:04 MEST", "2022-11-15T20:15:04Z"),
        ("Tue, 15 Nov 2022 20:15 IST", "2022-11-15T20:15:00Z"),
        ("Nov 15, 2022 8:15 p.m. ET", "2022-11-15T20:15:00Z"),
        ("Tue, 15 Nov 2022 08:15:04 PM Eastern Standard Time", "2022-11-15T20:15:04Z"),
        ("Tue Nov 15 20:15:04 WIB 2022", "2022-11-15T20:15:04Z"),
        ("15 ноября 2022 20:15 МСК", "2022-11-15T20:15:00Z"),
        ("2022-11-15T20:15:04 ChST", "2022-11-15T20:15:04Z"),
        ("Tue, 15 Nov 2022 20:15:04 Europe/Paris", "2022-11-15T19:15:04Z"),
    ],
)
def test_a_date_in_an_unknown_zone_keeps_its_day(text, expected):
    feed = rss(item("a", pubDate=text))
    assert only(feed)["published_at"] == expected
    assert "hours off" in page(feed).remarks[0]


def test_an_unknown_zone_is_the_users_own_but_never_dates_an_entry_ahead():
    india = Parsing(zone=ZoneInfo("Asia/Kolkata"))
    feed = rss(item("a", pubDate="15 Nov 2022 20:15 IST"))
    assert only(feed, parsing=india)["published_at"] == "2022-11-15T14:45:00Z"
    ahead = format_time(wall_time() + 5 * HOUR)[:19]
    assert "published_at" not in only(rss(item("a", pubDate=f"{ahead} IST")))


@pytest.mark.parametrize(
    ("days", "kept"),
    [([1, 2, 3, 4, 5, 6], "2345"), ([6, 5, 4, 3, 2, 1], "0123"), ([5, 1, 6, 2, 4, 3], "0245"), ([0] * 6, "0145")],
)
def test_a_long_feed_keeps_its_newest_entries_or_else_both_ends(monkeypatch, days, kept):
    monkeypatch.setattr("newspop.sources.feeds.parsing.entries.MAX_ENTRIES", 4)
    read = page(rss(*(item(n, pubDate=day and f"2022-11-0{day}") for n, day in enumerate(days))))
    assert "".join(entry.fields["title"][-1] for entry in read.entries) == kept
    assert read.remarks == ["only its newest 4 entries are read"]
