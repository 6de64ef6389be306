import json

import pytest

from newspop.api.routes.events import MAX_EVENTS
from newspop.live.embedded.driver import open_embedded
from newspop.sinks.recording import Recording
from newspop_stream.errors import SinkUnavailable, StoreUnavailable
from newspop_stream.runtime.settings import Settings
from tests.newspop.api.routes.test_monitoring import serving
from tests.newspop.api.test_guard import Kept
from tests.servers import wait_for

JSON = {"content-type": "application/json"}
CLICK = {"id": "a", "delta": 1}


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_good_events_reach_the_board_and_bad_ones_are_named(s, serve, portal, tmp_path):
    events = [
        {"id": "a", "title": "Rates rise", "topic": "economy", "newspop_batch": {"size": 99}},
        {"id": "b", "title": "No topic"},
        7,
        {"id": "a", "count": float("nan")},
        {"id": "c", "title": "\ud800", "topic": "economy"},
        {"id": "d", "title": "x" * 1_000_000, "topic": "economy"},
        {"id": "a", "count": 12},
    ]
    with portal.wrap_async_context_manager(open_embedded(tmp_path / "data", Settings(frozen=True))) as embedded:
        s.store = embedded.store
        http = serve(s, embedded)
        receipt = http.post("/api/events", content=json.dumps(events), headers=JSON).json()
        assert http.get("/api/item?id=a").json()["item"]["count"] == 12
    assert (receipt["accepted"], [bad["index"] for bad in receipt["rejected"]]) == (2, [1, 2, 3, 4, 5])
    assert receipt["rejected"][0]["reason"] == "topic is required"
    (journal,) = (tmp_path / "data/journal").iterdir()
    assert "newspop_batch" not in journal.read_text()


@pytest.mark.parametrize("was_kept", [True, False])
def test_a_retry_with_a_key_counts_once_across_failures_and_restarts(s, serve, tmp_path, monkeypatch, was_kept):
    def post(key):
        return http.post("/api/events", json=CLICK, headers={"Idempotency-Key": key})

    async def failing(*arguments):
        if was_kept:
            await Recording.send(sink, *arguments)
        raise SinkUnavailable("no answer")

    http = serve(s, sink := Recording(path := tmp_path / "events.jsonl"))
    assert [post("first").json()["repeated"] for _ in range(2)] == [False, True]
    with monkeypatch.context() as outage:
        outage.setattr(sink, "send", failing)
        assert ((reply := post("second")).status_code, reply.json()["detail"]) == (503, "no answer")
    assert post("second").json()["repeated"] is was_kept
    sink.close()
    http = serve(s, sink := Recording(path))
    assert [post(key).json()["repeated"] for key in ("first", "second", "third")] == [True, True, False]
    sink.close()
    assert len(rows(path)) == 3


def test_no_sink_and_too_much_are_refused(s, serve):
    http = serve(s)
    assert "--kafka" in http.post("/api/events", json=CLICK).json()["detail"]
    assert "at most 5000" in http.post("/api/events", json=[CLICK] * (MAX_EVENTS + 1)).json()["detail"]
    for body in (b" " * 2_000_001, iter([b" " * 1_000_001] * 2)):
        reply = http.post("/api/events", content=body, headers=JSON)
        assert (reply.status_code, "detail" in reply.json()) == (413, True)


def test_refused_events_are_counted_and_reported(either, serve):
    def reported():
        return [reason for report in either.run(either.store.reports()).values() for reason in report.refusals]

    http = serve(either, Kept())
    http.post("/api/events", json=[CLICK, 7, {"id": "b", "title": "No topic"}])
    assert either.stat("rejected") == 2
    wait_for(lambda: reported() == ["not a JSON object", "topic is required"])


@pytest.mark.parametrize(
    ("body", "headers", "counted"),
    [
        (json.dumps([CLICK, 7]), JSON, 1),
        (b"[7, 8]", JSON, 2),
        (b"{", JSON, 1),
        (b"7", JSON, 1),
        (b"\xff\xff", JSON, 1),
        pytest.param(b" " * 2_000_001, JSON, 1, id="too long"),
        (b"{}", {"content-type": "text/plain"}, 1),
        (b"{", JSON | {"authorization": "Bearer wrong"}, 0),
    ],
)
def test_a_writers_bad_body_counts_once_for_each_key(s, serve, tmp_path, body, headers, counted):
    http = serve(s, sink := Recording(tmp_path / "events.jsonl"))
    for key in ("first", "first", "second"):
        http.post("/api/events", content=body, headers=headers | {"Idempotency-Key": key})
    sink.close()
    assert s.stat("rejected") == 2 * counted
    assert bool(http.monitor.report().refusals) == bool(counted)


def test_writes_without_the_token_are_counted_apart_and_logged_once(either, serve, caplog):
    http = serve(either, Kept(), token="secret")
    for _ in range(20):
        assert http.post("/api/events", json=CLICK, headers={"Authorization": "Bearer gu3ss"}).status_code == 401
    wait_for(lambda: http.get("/health").json()["unauthorized"] == 20)
    health = http.get("/health")
    assert "without the right token" in health.json()["warnings"][-1]
    assert either.stat("rejected") == 0
    assert caplog.text.count("without the right token") == 1
    assert "gu3ss" not in health.text + caplog.text


def test_a_store_that_cannot_count_fails_no_request(s, serve, monkeypatch):
    async def failing(*_):
        raise StoreUnavailable("it is down")

    monkeypatch.setattr(s.store, "count", failing)
    assert serve(s, Kept()).post("/api/events", json=[CLICK, 7]).json()["accepted"] == 1


def test_a_key_outlasts_a_server_in_kafka(kafka, redis_url, prefix, tmp_path):
    for repeated in (False, True):
        with serving(tmp_path / "log", "--kafka", kafka, "--redis", redis_url, "--prefix", prefix) as http:
            token = (tmp_path / "state/newspop/token").read_text().strip()
            headers = {"Idempotency-Key": "k", "Authorization": f"Bearer {token}"}
            receipt = http.post("/api/events", json=CLICK, headers=headers).json()
        assert receipt == {"accepted": 1, "rejected": [], "repeated": repeated}
