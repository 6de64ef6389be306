import asyncio
import re
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from urllib.parse import urlencode

import httpx
import pytest
from playwright.sync_api import expect

from newspop.api.backend import Backend
from newspop.api.server import address_of, listen, serve_http
from newspop.api.settings import Web
from newspop.live.embedded.driver import open_embedded
from newspop.live.playback import Playback
from newspop.live.synthetic import synthetic_events
from newspop.monitoring.status import Status, Unreachable
from newspop.tasks import together
from newspop_stream.engine.engine import Engine
from newspop_stream.learning.learner import Learner
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.replay import Replay
from newspop_stream.runtime.settings import Settings
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.times import DAY
from tests.browser import scrolls_sideways
from tests.post_samples import IDLE, NEWSWORTHY, post

PHONE = {"width": 360, "height": 740}
HOSTILE = '<img src=x onerror=alert(1)><script>alert(2)</script> &amp; "quotes"'
START = 1_700_000_000_000


@contextmanager
def serving(opening, port=0):
    """The real server, on a thread of its own. `opening` gives the backend, and any work to run beside it."""
    ready, listener = Future(), listen("127.0.0.1", port)
    url = address_of(listener)

    async def run():
        with suppress(asyncio.CancelledError):
            async with opening as (backend, *work):
                ready.set_result((asyncio.current_task(), backend))
                await together(serve_http(backend, Web(), listener), *work)

    with ThreadPoolExecutor(1) as thread:
        ending = thread.submit(asyncio.run, run())
        ending.add_done_callback(lambda _: ready.done() or ready.set_exception(ending.exception()))
        task, backend = ready.result()

        def send(*messages):
            asyncio.run_coroutine_threadsafe(backend.sink.send(messages), task.get_loop()).result()

        try:
            yield SimpleNamespace(url=url, port=int(url.rpartition(":")[2]), send=send)
        finally:
            task.get_loop().call_soon_threadsafe(task.cancel)
            ending.result()


@asynccontextmanager
async def new_installation(folder, post_model=None, **changes):
    async with open_embedded(folder, Settings(post_model=post_model)) as embedded:
        backend = Backend(embedded.store, partial(Status.read, embedded.store), embedded)
        yield replace(backend, **changes), embedded.run()


@asynccontextmanager
async def four_synthetic_days():
    engine = Engine(MemoryStore(), Rules())
    playback = Playback(Replay(engine), synthetic_events(START, seed=1), frozen=False)
    async for _ in playback.advance(START + 4 * DAY):
        pass
    engine.scorer = await Learner(engine.store, engine.rules.horizon, frozen=False).learn()
    async for _ in playback.advance(START + 4 * DAY + DAY // 4):
        pass
    yield (playback.backend("Made up."),)


@pytest.fixture(scope="module")
def learned():
    with serving(four_synthetic_days()) as site:
        yield site


@pytest.fixture
def cold(tmp_path):
    with serving(new_installation(tmp_path)) as site:
        yield site


def news(name, **fields):
    return {"type": "news", "id": name, "title": name, "topic": "town"} | fields


def reading(name, count):
    return {"type": "feedback", "id": name, "count": count}


def titles(page):
    return page.locator(".row h2")


def entries(site, **query):
    return httpx.get(f"{site.url}/api/board", params={"limit": 20, "per_source": 4} | query).json()["entries"]


def shows_whole_number(value):
    """Allows for either way of rounding a half."""
    return re.compile(f"^({int(value + 0.499):,}|{int(value + 0.501):,})$")


def test_boards_show_the_apis_ranking_by_topic_and_kind_with_more_on_demand(page, learned):
    page.goto(learned.url)
    first, *_ = hot = entries(learned)
    expect(titles(page)).to_have_text([entry["title"] for entry in hot])
    expect(page.locator("#notice")).to_have_text("Made up.")
    row = page.locator(".row").first
    expect(row.locator(".score b")).to_have_text(shows_whole_number(first["score"]))
    expect(row.locator(".score small")).to_have_text(re.compile(r"80% interval [\d,]+–[\d,]+"))
    expect(row.locator(".chance")).to_have_text(re.compile(r"\d+% hit chance"))
    expect(row.locator(".state")).to_have_text(first["state"].capitalize())
    expect(row.locator(".outward").first).to_have_attribute("href", first["url"])
    expect(row.locator("time")).to_have_text(re.compile(r"^\d\d? (h|min) ago$"))

    page.get_by_role("link", name="science", exact=True).click()
    expect(page.locator("h1")).to_have_text("science")
    page.get_by_role("link", name="Top", exact=True).click()
    page.reload()
    expect(titles(page)).to_have_text([entry["title"] for entry in entries(learned, topic="science", board="top")])
    page.get_by_role("button", name="More stories").click()
    expect(titles(page)).to_have_count(40)


def test_an_item_shows_its_readings_its_forecast_and_its_reasons(page, learned):
    entry = next(entry for entry in entries(learned) if entry["state"] == "forecast")
    report = httpx.get(f"{learned.url}/api/item", params={"id": entry["id"]}).json()
    page.goto(f"{learned.url}/#/item?id={entry['id']}")
    expect(page.locator("h1")).to_have_text(entry["title"])
    expect(page.locator(".chart circle.read")).to_have_count(len(report["readings"]))
    expect(page.locator(".chart .band")).to_be_visible()
    expect(page.locator(".chart text.outcome")).to_have_text(shows_whole_number(entry["score"]))
    expect(page.locator(".effects")).to_contain_text("Feedback")
    page.get_by_text("The readings as a table").click()
    expect(page.locator("tbody td")).to_have_text([f"{point['count']:,.0f}" for point in report["readings"]])


def test_copies_unfold_on_the_board_and_are_listed_with_their_story(page, learned):
    entry = next(entry for entry in entries(learned) if entry["copies"])
    copies = [copy["title"] for copy in entry["copies"]]
    page.goto(learned.url)
    row = page.locator(".row").nth(entry["rank"] - 1)
    expect(row.locator(".copy-list")).to_be_hidden()
    row.get_by_role("button", name="more report").press("Enter")
    expect(row.locator(".copy-list")).to_be_visible()
    expect(row.locator(".copy-list li > a")).to_have_text(copies)
    row.locator("h2 a").click()
    expect(page.locator("article .copy-list li > a")).to_have_text(copies)


def test_the_tester_compares_drafts_and_keeps_them_in_its_address(page, learned):
    page.goto(f"{learned.url}/#/headlines")
    page.get_by_label("Draft A").fill("Avalon standards body issues a minor driver update, says annual report")
    page.get_by_label("Draft B").fill("Avalon robot startup admits a huge password leak, leaked papers show")
    expect(page.get_by_text("Draft B scores highest")).to_be_visible()
    page.reload()
    expect(page.locator(".draft").nth(1).locator("mark.up").first).to_be_visible()
    expect(page.locator(".draft").nth(0).locator(".effects .down").first).to_be_visible()
    page.get_by_role("button", name="Add a draft").click()
    expect(page.get_by_label("Draft C")).to_be_focused()
    page.keyboard.insert_text(HOSTILE)
    expect(page.locator(".marked").nth(2)).to_have_text(HOSTILE)


def test_accuracy_and_health_show_the_servers_figures(page, learned):
    health = httpx.get(f"{learned.url}/health").json()
    page.goto(f"{learned.url}/#/accuracy")
    for method, name in (("newspop", "newspop"), ("newest-first", "Newest first")):
        shown = page.locator(".bars li", has_text=name).locator("b").inner_text()
        assert float(shown) == pytest.approx(health["accuracy"][f"all:{method}:front_page_ndcg10"], abs=0.0051)
    page.get_by_role("link", name="Health").click()
    expect(page.locator(".verdict b")).to_have_text(health["state"].capitalize())
    expect(page.get_by_role("row", name="News events").locator("td")).to_have_text(f"{health['counts']['news']:,}")


def test_every_view_fits_a_phone_and_works_behind_a_path_prefix(page, learned):
    strays = []

    def proxy(route):
        if not route.request.url.startswith(f"{learned.url}/news/"):
            strays.append(route.request.url)
        route.continue_(url=route.request.url.replace("/news/", "/", 1))

    page.route("**/*", proxy)
    page.set_viewport_size(PHONE)
    views = {"": ".row", "item?id=" + entries(learned)[0]["id"]: ".chart", "headlines?title=Moon": ".result"}
    for view, content in (views | {"accuracy": ".bars", "health": ".verdict", "nowhere": ".empty"}).items():
        page.goto(f"{learned.url}/news/#/{view}")
        expect(page.locator(content).first).to_be_visible()
        assert not scrolls_sideways(page), view
        assert page.locator("[style], a[href^='/']").count() == 0
    assert strays == []


def test_a_new_installation_waits_then_is_a_front_page_with_no_made_up_figures(page, cold):
    page.goto(cold.url)
    expect(page.get_by_text("Waiting for the first stories")).to_be_visible()
    cold.send(news("Fair opens"), news("Bridge shut"))
    expect(titles(page)).to_have_count(2)
    expect(page.get_by_text("Warming up.")).to_be_visible()
    expect(page.locator(".score")).to_have_count(0)
    cold.send(reading("Fair opens", 40))
    expect(page.locator(".row").first).to_contain_text("40 so far")
    expect(page.locator(".chance")).to_have_text([""])
    for view, text in {
        "item?id=Bridge+shut": "no score until feedback comes",
        "headlines?title=Fair": "Drafts can be scored once",
        "posts": "Posts are not being scored",
        "accuracy": "Nothing to judge yet",
        "health": "Warming up until",
    }.items():
        page.goto(f"{cold.url}/#/{view}")
        expect(page.get_by_text(text)).to_be_visible()


def test_updates_come_live_but_nothing_moves_under_the_pointer_or_the_focus(page, cold):
    cold.send(news("A"), news("B"), reading("A", 20), reading("B", 10))
    page.goto(cold.url)
    expect(titles(page)).to_have_text(["A", "B"])

    titles(page).first.hover()
    cold.send(reading("B", 300))
    expect(page.locator(".row").nth(1)).to_contain_text("300 so far")
    assert titles(page).all_inner_texts() == ["A", "B"]
    expect(page.get_by_text("Order held")).to_be_visible()
    page.mouse.move(0, 0)
    expect(titles(page)).to_have_text(["B", "A"])

    page.get_by_role("link", name="See how far along").focus()
    page.keyboard.press("Tab")
    cold.send(reading("A", 4000))
    expect(page.locator(".row").nth(1)).to_contain_text("4,000 so far")
    assert titles(page).all_inner_texts() == ["B", "A"]
    expect(page.get_by_role("link", name="B", exact=True)).to_be_focused()
    page.keyboard.press("Shift+Tab")
    expect(titles(page)).to_have_text(["A", "B"])


def test_pause_stops_updates_until_resumed(page, cold):
    cold.send(news("A"))
    page.goto(cold.url)
    expect(titles(page)).to_have_count(1)
    page.get_by_role("button", name="Pause").click()
    cold.send(news("B"))
    with page.context.new_page() as unpaused:
        unpaused.goto(cold.url)
        expect(titles(unpaused)).to_have_count(2)
    assert titles(page).count() == 1
    page.get_by_role("button", name="Resume").click()
    expect(titles(page)).to_have_count(2)


def test_the_keyboard_finds_one_of_hundreds_of_topics_and_opens_a_story(page, cold):
    cold.send(*(news(f"Story {number}", topic=f"beat {number}") for number in range(400)))
    page.set_viewport_size(PHONE)
    page.goto(cold.url)
    expect(page.locator(".tabs a")).to_have_count(8)

    def tab_to(target):
        expect(target).to_be_visible()
        for _ in range(20):
            page.keyboard.press("Tab")
            if target.evaluate("node => node === document.activeElement"):
                return
        pytest.fail(f"Tab does not reach {target}")

    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    tab_to(page.get_by_text("More topics"))
    page.keyboard.press("Enter")
    tab_to(page.get_by_label("Find a topic"))
    assert not scrolls_sideways(page)
    page.keyboard.type("T 399")
    tab_to(page.get_by_role("link", name="beat 399"))
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["Story 399"])
    tab_to(page.get_by_role("link", name="Story 399"))
    page.keyboard.press("Enter")
    expect(page).to_have_title("Story 399 · newspop")
    page.go_back()
    expect(page.locator("h1")).to_have_text("beat 399")


def test_hostile_long_and_right_to_left_text_stays_text_and_fits(page, cold):
    stories = [
        news("../?&#a", title=HOSTILE, headline=HOSTILE, source=HOSTILE, topic=HOSTILE, url="javascript:alert(3)"),
        news("b", title="W" * 3000, source="w" * 200, topic="w" * 200, url="data:text/html,<script>alert(4)</script>"),
        news("c", title="افتتاح معرض الكتاب اليوم!", url='https://paper.example/a?b="><c'),
    ]
    cold.send(*stories, reading("../?&#a", 10**9), reading("b", 5))
    page.set_viewport_size(PHONE)
    page.goto(cold.url)
    expect(titles(page)).to_have_text([story["title"] for story in stories])
    expect(page.locator(".outward")).to_have_count(1)
    expect(page.locator(".outward")).to_have_attribute("href", stories[2]["url"])
    expect(titles(page).nth(2).locator("a")).to_have_css("direction", "rtl")
    assert titles(page).nth(1).bounding_box()["height"] < 120
    assert not scrolls_sideways(page)
    for story in stories:
        page.goto(f"{cold.url}/#/?{urlencode({'topic': story['topic']})}")
        expect(titles(page)).to_have_text([story["title"]])
        assert not scrolls_sideways(page)
        titles(page).locator("a").click()
        expect(page.locator("article h1")).to_have_text(story["title"])
        assert not scrolls_sideways(page)
        assert page.locator("body img, body script, a[href^='javascript'], a[href^='data']").count() == 0


def test_posts_are_ranked_by_topic_with_their_criteria_and_stay_text(page, tmp_path, post_scorer):
    with serving(new_installation(tmp_path, post_scorer)) as site:
        page.goto(site.url)
        page.get_by_role("link", name="Posts").click()
        expect(page.get_by_text("No posts just now")).to_be_visible()
        hostile = f"{IDLE} {HOSTILE} {'W' * 500}"
        site.send(post(1, url="https://social.example/1"), post(2, hostile, topic=HOSTILE, url="javascript:alert(3)"))
        expect(page.locator(".post .text")).to_have_text([NEWSWORTHY, hostile])
        first, [score] = page.locator(".post").first, post_scorer.scores([NEWSWORTHY])[0]
        expect(first.locator(".score b")).to_have_text(">99%" if score > 0.99 else f"{score:.0%}")
        expect(first.locator(".criteria bdi")).to_have_text(["Wide scope", "Personal"])
        expect(first.locator(".met bdi")).to_have_text(["Wide scope"])
        expect(page.locator(".outward")).to_have_attribute("href", "https://social.example/1")
        page.set_viewport_size(PHONE)
        assert not scrolls_sideways(page)
        page.get_by_role("link", name="town").click()
        expect(page.locator(".post .text")).to_have_text([NEWSWORTHY])
        page.close()


def test_an_outage_is_shown_over_the_last_board_and_ends_by_itself(page, tmp_path):
    with serving(new_installation(tmp_path)) as site:
        site.send(news("A"))
        page.goto(site.url)
        expect(titles(page)).to_have_count(1)
    expect(page.locator("#trouble")).to_contain_text("The server does not answer")
    expect(titles(page)).to_have_count(1)
    with serving(new_installation(tmp_path), site.port) as site:
        site.send(news("B"))
        expect(titles(page)).to_have_count(2)
        expect(page.locator("#trouble")).to_be_hidden()
        page.goto("about:blank")
    assert all("net::ERR_" in problem for problem in page.problems)
    page.problems.clear()


def test_a_missing_item_and_an_unreachable_store_are_explained(page, tmp_path):
    async def unreachable():
        return Unreachable("Redis gave no answer")

    with serving(new_installation(tmp_path, status=unreachable)) as site:
        for view, text in {"item?id=gone": "not on the boards", "health": "Unreachable", "accuracy": "Redis"}.items():
            page.goto(f"{site.url}/#/{view}")
            expect(page.locator("main")).to_contain_text(text)
        page.goto("about:blank")
    assert {re.search(r"status of (\d+)", problem)[1] for problem in page.problems} == {"404", "503"}
    page.problems.clear()


def test_files_come_with_a_strict_policy_and_only_from_the_dashboards_folder(cold):
    for path in ("/", "/static/scripts/main.js"):
        policy = httpx.get(cold.url + path).raise_for_status().headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert "unsafe" not in policy
    for path in ("nothing.js", "scripts", "%2e%2e/api/app.py", "%00"):
        assert httpx.get(f"{cold.url}/static/{path}").status_code == 404
