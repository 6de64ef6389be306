import pytest
from aiohttp import web

from newspop.sources.feeds import addresses
from tests.newspop.sources.feeds.test_polling import feeds, in_steps, titles
from tests.services.feeds import LocalFeeds, item, rss
from tests.services.sinks import ListSink, Reports, collect_until


@pytest.fixture
def site():
    with LocalFeeds() as server:
        yield server


def moved(location, status=301):
    return {"status": status, "headers": {"Location": location}}


def test_a_feed_that_is_gone_is_asked_once_and_stays_reported(site):
    reports = Reports()
    collect_until([feeds(site.url("/f", {"status": 410}))], ListSink(), reports.failures, reports.publish)
    assert reports.failures() == {"feed 1 (127.0.0.1)": "HTTP 410 Gone, so it is no longer polled"}
    assert site.times_asked("/f") == 1


def test_a_410_behind_a_temporary_redirect_does_not_end_a_feed(site):
    url = site.url("/f", moved(site.url("/away", {"status": 410}), 302))
    collect_until([feeds(url)], ListSink(), lambda: site.times_asked("/f") > 1)
    assert site.times_asked("/away")


@pytest.mark.parametrize("status", [301, 308])
def test_redirects_are_remembered_as_far_as_they_are_permanent(site, status):
    site.pages |= {"/b": moved("/c", 302), "/c": moved("/d"), "/d": rss(item("a"))}
    collect_until([feeds(site.url("/a", moved("/b", status)))], ListSink(), lambda: site.times_asked("/d") >= 4)
    assert site.times_asked("/a") == 1
    assert min(site.times_asked("/b"), site.times_asked("/c")) >= 4


def test_a_move_changes_no_id(site):
    sink = ListSink()
    edited = rss(item("a", link=None, guid="1", description="More"))
    in_steps(
        sink,
        feeds(site.url("/old", rss(item("a", link=None, guid="1")))),
        lambda: len(sink.messages) == 1,
        lambda: site.pages.update({"/new": site.pages["/old"], "/old": moved("/new")}),
        lambda: site.times_asked("/new") >= 2,
        lambda: site.pages.update({"/new": edited}),
        lambda: len(sink.messages) == 2,
    )
    assert sink.messages[0]["id"] == sink.messages[1]["id"]


@pytest.mark.parametrize("new_page", [{"status": 404}, "<html>For sale</html>"])
def test_when_the_new_address_fails_the_given_one_is_asked_again(site, new_page):
    sink = ListSink()
    in_steps(
        sink,
        feeds(site.url("/old", moved(site.url("/new", rss(item("a")))))),
        lambda: site.times_asked("/new") >= 2,
        lambda: site.pages.update({"/old": rss(item("b")), "/new": new_page}),
        lambda: len(sink.messages) == 2,
    )
    assert titles(sink.messages) == ["a", "b"]


def test_a_new_host_gets_neither_the_password_nor_the_trust_of_the_old(site, monkeypatch, caplog):
    """Our server passes for public until it has answered three times."""
    logins = []

    async def new(request):
        logins.append(request.headers.get("Authorization"))
        return web.Response(text=rss(item("a")))

    monkeypatch.setattr(addresses, "is_public", lambda _: len(logins) < 3)
    monkeypatch.setattr("aiohttp.connector._DNSCacheTable.__contains__", lambda *_: False)
    url = site.url("/old", moved(site.url("/new", new, "new.test")), "ann:secret@old.test")
    source = feeds(url, old=["127.0.0.1"], new=["127.0.0.1"])
    collect_until([source], ListSink(), lambda: caplog.text.count("leads to a private address") >= 2)
    assert logins == [None] * 3
