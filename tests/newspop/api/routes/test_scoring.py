import threading

import pytest

from newspop_stream.learning import serving
from newspop_stream.learning.registry import Registry
from tests.servers import wait_for
from tests.stream.scenario import DAY, HOUR, TITLE_MODEL, iso, scorer_with


@pytest.fixture
def opened(monkeypatch):
    """Every stored model opens as the title model. Lists the files, each with the thread that opened it."""
    files = []

    def open_scorer(file, *_):
        files.append((file, threading.current_thread()))
        return scorer_with(TITLE_MODEL)

    monkeypatch.setattr(serving, "open_scorer", open_scorer)
    return files


def add_model(scenario, file):
    registry = scenario.run(Registry.read(scenario.store))
    registry.add(file, "seeded", 0)
    assert scenario.run(registry.save())


def post(http, path, **body):
    return http.post(path, json=body).raise_for_status().json()


def test_an_item_comes_with_its_history(either, serve):
    either.news("a/b?c", url="https://example.com/a").feedback("a/b?c", at=HOUR, count=30, position=2)
    http = serve(either.feedback("a/b?c", at=2 * HOUR, count=40))
    report = http.get("/api/item", params={"id": "a/b?c"}).json()
    assert report["item"] == {name: either.item("a/b?c")[name] for name in report["item"]}
    assert "tallies" not in report["item"]
    assert [tuple(reading.values()) for reading in report["readings"]] == [(3600, 30, 2), (7200, 40, None)]
    held = {forecast["age_seconds"]: forecast["score"] for forecast in report["forecasts"]}
    assert (held[0], held[3600], report["effects"][0]["what"]) == (10, 30, "40 after 2.0 h")
    assert http.get("/api/item", params={"id": "http://www.example.com/a/"}).json()["item"]["id"] == "a/b?c"
    assert http.get("/api/item?id=none").status_code == 404


def test_drafts_take_the_cold_start_and_then_each_serving_model(either, serve, opened, portal):
    def scored():
        drafts = [{"title": "7", "source": "Wire"}, {"title": "3"}]
        reply = post(http, "/api/score", drafts=drafts, explain=True)
        return reply["model_version"], [round(draft["score"]) for draft in reply["drafts"]], reply["drafts"][0]

    either.engine.scorer = scorer_with(None)
    http = serve(either.news(source="wire").feedback(at=1, count=20))
    assert scored()[:2] == (None, [20, 0])
    for version in (1, 2):
        add_model(either, b"%d" % version)
        wait_for(lambda version=version: scored()[:2] == (version, [7, 3]))
    assert scored()[2]["effects"][0] == {"kind": "word", "what": "7", "factor": 8 / 11}
    assert [file for file, _ in opened] == [b"1", b"2"]
    assert portal.call(threading.current_thread) not in [thread for _, thread in opened]


@pytest.mark.usefixtures("opened")
def test_a_list_is_reranked_by_live_scores_known_counts_and_predictions(either, serve):
    add_model(either, b"1")
    either.news(7, title="5").news("b", title="30", url="https://example.com/b").feedback(7, at=DAY, count=80)
    items = [
        {"id": "nothing to go by"},
        {"title": "40"},
        {"url": "http://example.com/b?utm_source=x", "title": "999"},
        {"id": 7},
        {"title": "999", "count": 2, "published_at": iso(-2 * DAY)},
        {"title": "1", "count": 50, "published_at": iso(0)},
    ]
    ranked = post(http := serve(either), "/api/rerank", items=items)["items"]
    assert [(item["index"], item["id"], item["known"], item["state"], item["score"]) for item in ranked] == [
        (3, 7, True, "forecast", 80),
        (5, None, False, "forecast", 50),
        (1, None, False, "predicted", 40),
        (2, "b", True, "predicted", 30),
        (4, None, False, "observed", 2),
        (0, "nothing to go by", False, None, None),
    ]
    assert post(http, "/api/rerank", items=items, board="hot")["items"][0]["index"] == 1


def test_lists_have_limits_and_bad_fields_are_named(s, serve):
    http = serve(s)
    for path, body, cause in [
        ("/api/rerank", {"items": [{}] * 1001}, "items: List should have at most 1000"),
        ("/api/score", {"drafts": [{"title": "a"}] * 21, "explain": True}, "drafts: at most 20"),
        ("/api/score", {"drafts": [{"title": "a"}, {"title": " "}]}, "drafts.1.title: "),
    ]:
        reply = http.post(path, json=body)
        assert (reply.status_code, reply.json()["detail"][: len(cause)]) == (422, cause)
    for body in (b"{", rb'{"drafts": [{"title": "\ud800"}]}'):
        assert http.post("/api/score", content=body, headers={"content-type": "application/json"}).status_code == 422
