"""What the released version stored opens whole. Its own code makes the data."""

import json
from pathlib import Path

import pytest

from newspop_stream.times import HOUR, format_time, wall_time
from tests import synthetic_news
from tests.servers import wait_for
from tests.web_server import listening

STORY = "https://www.bbc.co.uk/news/the-harbour-wall-is-raised"
SHARED = STORY.replace("co.uk", "com")


def news(name, **fields):
    return {"title": name, "topic": "t", **fields}


BEFORE = [
    news("wall", url=f"{STORY}?ref=rss"),
    news("ferry", id="ferry", url="https://m.paper.example/ferry/amp"),
    news("route", id="route", url="https://paper.example/#/story/1"),
    news("by id", id="gone"),
    news("by url", url="https://m.paper.example/gone"),
    news("old", id="old", published_at=format_time(wall_time() - 100 * HOUR)),
    {"id": "gone", "deleted": True},
    {"url": "https://m.paper.example/gone", "deleted": True},
    {"url": f"{STORY}?ref=rss", "delta": 1},
    {"url": SHARED, "delta": 20},
    {"url": "https://m.paper.example/ferry/amp", "count": 400},
    {"url": "https://paper.example/ferry", "count": 300},
    {"url": "https://m.paper.example/late?ref=app", "delta": 7},
    {"id": "later", "count": 8},
]
COUNTS_BEFORE = {"wall": 1, "ferry": 400, "route": None}
COUNTS_OPENED = {"wall": 21, "ferry": 400, "route": None}
AFTER = [
    *BEFORE[:6],
    news("late", url="https://paper.example/late"),
    news("later", id="later"),
    {"url": f"{SHARED}/amp", "delta": 300},
    {"url": "https://m.paper.example/ferry/amp", "count": 450},
    {"url": "https://paper.example/#/story/1", "delta": 2},
    {"url": "https://paper.example/", "delta": 50},
]
COUNTS_AFTER = {"wall": 321, "ferry": 450, "route": 2, "late": 7, "later": 8}


@pytest.fixture(scope="module")
def old_model(newspop, released, tmp_path_factory):
    folder = tmp_path_factory.mktemp("old-model")
    synthetic_news.write_history(folder / "history.csv", synthetic_news.news(240))
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        newspop("train", "history.csv", "--out", "model", env=released)
    return folder / "model"


def counts(items):
    assert len({item["title"] for item in items}) == len(items), "an item has doubled"
    return {item["title"]: item["count"] for item in items}


def test_a_model_gives_the_same_scores(newspop, released, old_model):
    replay = "replay", old_model.with_name("history.csv"), "--model", old_model, "--freeze"
    newspop(*replay, "--scores-out", "old.csv", env=released)
    newspop(*replay, "--scores-out", "new.csv")
    assert Path("new.csv").read_text() == Path("old.csv").read_text()


def test_redis_data(newspop, released, old_model, live):
    def send(events):
        goal = live.stat("news") + live.stat("feedback") + len(events)
        live.kafka.send(live.topics.news, [e for e in events if e.keys() & {"title", "deleted"}], partition=0)
        live.kafka.send(live.topics.feedback, [e for e in events if e.keys() & {"count", "delta"}])
        live.wait_for(lambda: live.stat("news") + live.stat("feedback") == goal)
        return counts(live.items().values())

    old = live.start_worker("--model", old_model, env=released)
    assert send(BEFORE) == COUNTS_BEFORE
    old.terminate()
    old.wait(60)

    live.start_worker()
    live.wait_for(lambda: counts(live.items().values()) == COUNTS_OPENED)
    assert send(AFTER) == COUNTS_AFTER
    # No item took the front page's increment, nor the lesser of the ferry's old totals.
    assert (live.stat("model:version"), live.stat("orphaned"), live.stat("waiting")) == (1, 0, 2)
    assert "upgrade newspop" in newspop("worker", *live.options, env=released, status=1).stderr


@pytest.mark.parametrize("is_killed", [False, True], ids=["from its snapshot", "from its journal"])
def test_a_run_folder(released, old_model, is_killed):
    def board(http):
        return counts(http.get("/api/board", params={"fold": False}).json()["entries"])

    def post(http, events):
        receipt = http.post("/api/events", json=events, headers={"Authorization": "Bearer secret"}).json()
        assert receipt["accepted"] == len(events), json.dumps(receipt)

    options = "run", "--token", "secret"
    with listening(*options, "--model", old_model, log=Path("old.log"), env=released) as (process, http):
        post(http, BEFORE)
        wait_for(lambda: board(http) == COUNTS_BEFORE)
        if not is_killed:
            process.terminate()
            process.wait(60)
    with listening(*options, log=Path("new.log")) as (_, http):
        assert board(http).keys() == COUNTS_OPENED.keys()
        post(http, AFTER)
        # Read from the journal, the two totals of the ferry still have their spellings, and add up.
        wait_for(lambda: board(http) == COUNTS_AFTER | ({"ferry": 750} if is_killed else {}))
        assert http.get("/health").json()["model"]["version"] == "1"
