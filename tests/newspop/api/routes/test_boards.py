import asyncio
import json
import socket
import time
from collections import Counter
from contextlib import ExitStack
from xml.etree import ElementTree

import feedparser
import pytest

from newspop.api import paging
from newspop.api.routes import boards
from newspop_stream.errors import StoreUnavailable
from newspop_stream.stores.memory import Contents
from tests.servers import wait_for
from tests.stream.scenario import DAY, HOUR, Scenario, iso


def ids(page):
    return [entry["id"] for entry in page["entries"]]


def board(http, **query):
    return http.get("/api/board", params=query).raise_for_status().json()


def pages(http, by, **query):
    found = [board(http, **query)]
    while (place := found[-1][f"next_{by}"]) is not None:
        found.append(board(http, **query, **{by: place}))
    return found


def test_boards_merge_and_filter(either, serve):
    either.news("old", title="90", topic=["a", "b/c"], source="Wire").news("mid", title="50", topic="a", at=24 * HOUR)
    http = serve(either.news("new", title="40", topic="b/c", source="wire", at=30 * HOUR))
    assert ids(board(http)) == ["new", "mid", "old"]
    assert ids(board(http, board="top")) == ["old", "mid", "new"]
    assert ids(board(http, topic=" B/C")) == ids(board(http, source="WIRE")) == ["new", "old"]
    assert ids(board(http, max_age="7h")) == ["new", "mid"]
    assert ids(board(http, topic="unknown")) == []
    overview = http.get("/api/overview").json()
    assert (overview["now"], overview["takes_events"]) == (iso(either.clock()), False)
    assert overview["topics"] == [{"name": "a", "items": 2}, {"name": "b/c", "items": 2}]


@pytest.mark.parametrize("by", ["offset", "cursor"])
def test_pages_hold_every_item_once_and_no_source_fills_one(either, serve, by):
    for number in range(95):
        either.news(number, title=str(number), source="big" if number >= 45 else f"small{number % 9}")
    found = pages(serve(either), by)
    entries = [entry for page in found for entry in page["entries"]]
    assert sorted(int(entry["id"]) for entry in entries) == list(range(95))
    assert [entry["rank"] for entry in entries] == list(range(1, 96))
    assert [Counter(e["source"] for e in page["entries"])["big"] for page in found] == [3] * 6 + [7, 10, 10, 5]


def test_a_single_source_gets_a_full_page(s, serve):
    for number in range(700):
        s.news(number, title=str(number), source="only")
    assert ids(board(serve(s))) == [str(number) for number in range(699, 689, -1)]


def test_a_cursor_neither_repeats_nor_skips_while_scores_move(s, serve):
    for number in range(1, 7):
        s.news(number, title=str(number))
    first = board(http := serve(s), limit=3)
    s.feedback(1, at=1, count=100).news(6, title="0", at=2).changes()
    second = board(http, limit=3, cursor=first["next_cursor"])
    assert (ids(first), ids(second), second["next_cursor"]) == (["6", "5", "4"], ["1", "3", "2"], None)


def test_a_filter_says_when_it_gave_up(s, serve, monkeypatch):
    for number in range(200):
        s.news(number, title=str(number), source="common" if number else "rare")
    page = board(http := serve(s), source="rare")
    assert (ids(page), page["truncated"]) == (["0"], False)
    monkeypatch.setattr(paging, "MAX_DEPTH", 100)
    page = board(http, source="rare", limit=5)
    assert (ids(page), page["truncated"]) == ([], True)


def test_copies_fold_into_the_strongest(either, serve):
    title = "Central bank raises interest rates to a twenty-year high"
    either.news("weak", title=title, source="one").news("strong", title=title, source="two").news("other", title="5")
    http = serve(either.feedback("strong", at=1, count=50))
    page = board(http)
    assert (ids(page), [copy["id"] for copy in page["entries"][0]["copies"]]) == (["strong", "other"], ["weak"])
    assert ids(board(http, fold=False)) == ["strong", "weak", "other"]
    assert [copy["source"] for copy in http.get("/api/item?id=weak").json()["copies"]] == ["two"]


def test_a_bad_query_is_named(s, serve):
    http = serve(s)
    for name, value in {"board": "best", "limit": 101, "offset": -1, "max_age": "soon", "cursor": "x"}.items():
        reply = http.get("/api/board", params={name: value})
        assert (reply.status_code, reply.json()["detail"].partition(":")[0]) == (422, name)


def test_it_stops_quickly_and_quietly_while_clients_read_nothing(s, serve, monkeypatch, caplog):
    # A page that fills every buffer on the way.
    monkeypatch.setattr(boards._Shared, "json", b" " * 5_000_000)
    http = serve(s.news("a"))
    with ExitStack() as stack:
        for _ in range(100):
            client = stack.enter_context(socket.socket())
            client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
            client.connect(("127.0.0.1", http.base_url.port))
            client.sendall(b"GET /api/stream HTTP/1.1\r\nHost: localhost\r\n\r\n")
            assert client.recv(12) == b"HTTP/1.1 200"
        began = time.monotonic()
        http.stop()
        assert time.monotonic() - began < 2.5
    assert caplog.text == ""


def test_a_request_that_never_ends_is_cut_off_with_no_traceback(s, serve, monkeypatch, caplog):
    monkeypatch.setattr("newspop.api.server._DRAIN_SECONDS", 0.1)
    http = serve(s)
    with socket.create_connection(("127.0.0.1", http.base_url.port)) as client:
        client.sendall(b"POST /api/score HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n")
        client.sendall(b"Content-Length: 9\r\nExpect: 100-continue\r\n\r\n")
        assert client.recv(12) == b"HTTP/1.1 100"
        http.stop()
    assert "Cancel 1 running" in caplog.text
    assert "Traceback" not in caplog.text


def test_boards_and_stories_follow_a_store_that_goes_back(s, serve):
    def board():
        return ids(http.get("/api/board").json())

    title = "Central bank raises interest rates for the third time"
    http = serve(s.news("a", at=30 * DAY, title=title, source="One").news("gone", at=30 * DAY))
    assert sorted(board()) == ["a", "gone"]
    s.store.go_back_to(Contents())
    Scenario(s.store, s.run).news("a", title=title, source="One").news("b", title=title, source="Two").changes()
    wait_for(lambda: board() in (["a"], ["b"]), seconds=10)


def test_a_stream_follows_changes_and_outages_and_ends_with_the_server(s, serve, monkeypatch):
    async def failing(*_):
        raise StoreUnavailable("it is down")

    def next_event():
        name = next(line for line in lines if line.startswith("event: "))
        return name.removeprefix("event: "), json.loads(next(lines).removeprefix("data: "))

    monkeypatch.setattr(boards, "KEEP_ALIVE_SECONDS", 0)
    http = serve(s.news("a"))
    with http.stream("GET", "/api/stream") as reply:
        lines = reply.iter_lines()
        assert ids(next_event()[1]) == ["a"]
        assert ": keep-alive" in lines
        s.news("b", title="99", at=1).changes()
        assert ids(next_event()[1]) == ["b", "a"]
        with monkeypatch.context() as outage:
            outage.setattr(s.store, "ranked", failing)
            assert next_event() == ("unavailable", {"detail": "it is down"})
            wait_for(lambda: http.get("/api/stream").status_code == 503)
        assert next_event()[0] == "board"
        http.stop()
        assert set(lines) <= {"", ": keep-alive"}


def test_hostile_text_stays_text_in_the_feeds(s, serve):
    title = "<script>alert(1)</script> ]]> \x00\x1b\uffff<img src=x onerror=alert(1)>"
    s.news("javascript:alert(1)", title=title, headline=title, source="<b>x</b>", url="javascript:alert(1)")
    http = serve(s.news("b\x01", title="AT&T: 1 < 2 é", url='https://example.com/?a=1&b="><x>', at=HOUR))
    rss = http.get("/feed.rss").content
    assert len(ElementTree.fromstring(rss).findall("channel/item")) == 2
    feed = feedparser.parse(rss, sanitize_html=False)
    plain, hostile = feed.entries
    assert (feed.bozo, feed.version) == (False, "rss20")
    assert (plain.title, plain.link) == ("AT&T: 1 < 2 é", "https://example.com/?a=1&b=%22%3E%3Cx%3E")
    assert plain.published_parsed[:4] == (2024, 1, 1, 1)
    assert "link" not in hostile
    assert "<" not in hostile.title + hostile.summary + hostile.author
    assert hostile.title.startswith("&lt;script&gt;alert(1)")

    first, second = http.get("/feed.json").json()["items"]
    assert (first["id"], first["url"], first["date_published"]) == ("b\x01", plain.link, iso(HOUR))
    assert second["title"] == second["content_text"] == title.replace("\x00\x1b\uffff", " ")
    assert not {"url", "content_html"} & second.keys()


def test_a_silent_store_gives_503(s, serve, monkeypatch):
    http = serve(s)
    monkeypatch.setattr("newspop.monitoring.status._PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr(s.store, "meta", lambda: asyncio.Event().wait())
    reply = http.get("/api/board")
    assert (reply.status_code, "no answer" in reply.json()["detail"]) == (503, True)
