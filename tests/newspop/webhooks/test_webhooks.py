"""Against local receivers, which verify with the Standard Webhooks project's own library."""

import asyncio
import base64
import json
import logging
from contextlib import ExitStack
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread
from typing import NamedTuple

import numpy as np
import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from newspop.api import schemas
from newspop.monitoring.reporting import Monitor
from newspop.webhooks import delivery, triggers
from newspop.webhooks.settings import Webhooks, endpoint, signing_key
from newspop.webhooks.triggers import HIT, TOP, send_webhooks
from newspop_models.model_file import dump_scorer
from newspop_models.popularity.model import Popularity
from newspop_models.scorer import Scorer
from newspop_stream import steady_clock
from newspop_stream.engine.scoring.model_input import item_table_of
from newspop_stream.learning.registry import Registry
from newspop_stream.stores.protocol import Commit
from newspop_stream.times import DAY, HOUR, SECOND, wall_time
from tests.in_process import refusal
from tests.servers import free_port, newspop_command, running, wait_for
from tests.stream.conftest import connect, redis_store, run, s, scenario_with, store  # noqa: F401
from tests.stream.scenario import HORIZON, START, Scenario, news

SECRET, NEXT_SECRET, WRONG_SECRET = ("whsec_" + base64.b64encode(bytes([n]) * 32).decode() for n in range(3))


class Request(NamedTuple):
    path: str
    headers: dict
    body: bytes


class Receiver(ThreadingHTTPServer):
    """Gives its `replies` in turn, and then 204. None never answers."""

    def __init__(self, replies):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests, self.closing = list(replies), [], Event()
        self.url = f"http://127.0.0.1:{self.server_port}/hook"

    def messages(self, secret=SECRET):
        return [Webhook(secret).verify(request.body, request.headers) for request in self.requests]

    def ids(self):
        return [message["data"]["item"]["id"] for message in self.messages()]


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.requests.append(Request(self.path, dict(self.headers), body))
        if (reply := self.server.replies.pop(0) if self.server.replies else (204, {})) is None:
            self.server.closing.wait()
            return
        self.send_response(reply[0])
        for header in reply[1].items():
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(b"".join(reply[2:]))

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver():
    def start(*replies):
        server = stack.enter_context(Receiver(replies))
        Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        stack.callback(server.closing.set)
        return server

    with ExitStack() as stack:
        yield start


@cache
def model_file(predicts):
    stories = item_table_of([news(str(n), title=f"Story {n}") for n in range(100)])
    model = Popularity().fit(stories, np.arange(100.0)) if predicts else None
    return dump_scorer(Scorer.unlearned(HORIZON / SECOND, model))


class Site:
    """Senders that run whenever the test waits."""

    def __init__(self, scenario):
        self.s, self.tasks, self.rounds = scenario, [], 0
        self.monitor = Monitor()

    def add_model(self, at=0, predicts=True):
        registry = self.s.run(Registry.read(self.s.store))
        registry.add(model_file(predicts), "seeded", START + at)
        self.s.run(registry.save())

    def start(self, *urls, top=2, p_hit=1):
        async def begin():
            self.tasks.append(asyncio.create_task(send_webhooks(self.s.store, settings, self.monitor)))

        keys = signing_key(SECRET), signing_key(NEXT_SECRET)
        settings = Webhooks(tuple(map(endpoint, urls)), keys, top, p_hit)
        self.s.run(begin())
        self.look()

    def stop(self):
        while self.tasks:
            (task := self.tasks.pop()).cancel()
            self.until(task.done)

    def until(self, condition):
        wait_for(lambda: self.s.run(asyncio.sleep(0.01)) or condition(), every=0)

    def look(self):
        enough = self.rounds + 4
        self.until(lambda: self.rounds >= enough)

    def publish(self, name, score, **fields):
        self.s.news(name, at=self.s.clock() + 1 if self.s.topics() else 0, title=str(score), **fields).board()
        self.look()

    def set_p_hit(self, name, p_hit):
        record = json.dumps(self.s.item(name) | {"p_hit": p_hit}).encode()
        self.s.run(self.s.store.commit(Commit(0, 1, records={f"item:{name}": record})))


@pytest.fixture
def cold_site(s, monkeypatch):  # noqa: F811
    """Its predictions stand for the cold start's, since no model is stored."""
    site, one_round = Site(s), triggers._Trigger._round

    async def counted(trigger):
        await one_round(trigger)
        site.rounds += 1

    monkeypatch.setattr(triggers._Trigger, "_round", counted)
    monkeypatch.setattr(triggers, "_SCAN_SECONDS", 0.005)
    monkeypatch.setattr(delivery, "_IDLE_SECONDS", 0.005)
    monkeypatch.setattr(delivery, "RETRY_DELAYS", (1, 1, 1))
    yield site
    site.stop()


@pytest.fixture
def site(cold_site):
    cold_site.add_model()
    return cold_site


def test_only_counts_take_places_until_there_is_a_model(cold_site, receiver):
    site, hook = cold_site, receiver()
    site.start(hook.url, top=1)
    for n in range(300):
        site.s.news(f"guess{n}", title="90000")
    site.s.news("hit").feedback("guess0", at=1, count=0).feedback("guess1", at=1, count=1).board()
    site.look()
    site.s.feedback("hit", at=2, count=20000).board()
    site.until(lambda: hook.requests)
    site.look()
    assert (hook.ids(), hook.messages()[0]["data"]["rank"]) == (["hit"], 1)


def test_a_prediction_counts_only_if_a_model_made_it(cold_site, receiver):
    site, hook = cold_site, receiver()
    site.add_model(at=0, predicts=False)
    site.start(hook.url, top=5)
    site.publish("before", 50)
    site.add_model(at=1)
    site.publish("dull", 1)
    site.publish("after", 5)
    site.until(lambda: hook.requests)
    site.s.feedback("before", at=10, count=2).board()
    site.until(lambda: "before" in hook.ids())
    assert hook.ids() == ["after", "before"]


def test_a_hit_is_likely_only_by_a_learned_chance_and_evidence(cold_site, receiver):
    site, hook = cold_site, receiver()
    site.start(hook.url, top=0, p_hit=0.05)
    site.s.news("prior").news("guess").news("hit").feedback("prior", at=1, count=9).feedback("hit", at=1, count=9)
    site.set_p_hit("guess", 0.9)
    site.look()
    site.set_p_hit("hit", 0.9)
    site.until(lambda: hook.requests)
    site.look()
    assert hook.ids() == ["hit"]


@pytest.mark.parametrize("at_start", [False, True])
def test_a_clock_that_is_ahead_for_a_while_loses_and_repeats_nothing(site, receiver, monkeypatch, at_start):
    def set_clock(error):
        for module in (steady_clock, delivery):
            monkeypatch.setattr(module, "wall_time", lambda: wall_time() + error)

    monkeypatch.setattr(steady_clock, "_our_clock", steady_clock.SteadyClock())
    monkeypatch.setattr(delivery, "RETRY_DELAYS", (SECOND,) * 3)
    hook = receiver((204, {}), (500, {}), (500, {}))
    site.start(hook.url)
    site.publish("sent", 5)
    site.publish("pending", 6)
    site.until(lambda: len(hook.requests) == 2 and site.monitor.report().checks[0].failure)
    site.look()
    set_clock(30 * DAY)
    if at_start:
        site.stop()
        monkeypatch.setattr(steady_clock, "_our_clock", steady_clock.SteadyClock())
        site.start(hook.url)
    site.until(lambda: len(hook.requests) == 3)
    site.look()
    set_clock(0)
    site.until(lambda: site.monitor.report().checks[0].failure is None)
    # It was signed with the wrong time.
    del hook.requests[2]
    assert hook.ids() == ["sent", "pending", "pending"]


def test_a_clock_that_was_behind_signs_rightly_as_soon_as_it_is_corrected(site, receiver, monkeypatch):
    was_behind = steady_clock.SteadyClock()
    was_behind.observe(wall_time() - 4 * DAY)
    monkeypatch.setattr(steady_clock, "_our_clock", was_behind)
    hook = receiver()
    site.start(hook.url)
    site.publish("a", 5)
    site.until(lambda: hook.requests)
    assert hook.ids() == ["a"]


def test_forgetting_goes_by_a_time_that_has_lasted(s, monkeypatch):  # noqa: F811
    async def forget(now):
        forgotten.append(now)

    forgotten, times = [], iter([START + 30 * DAY, START, START + 1, START + 30 * DAY])
    s.news("a", at=30 * DAY).board()
    monkeypatch.setattr(triggers, "steady_time", lambda: next(times))
    monkeypatch.setattr(triggers, "_FORGET_SECONDS", 0)
    monkeypatch.setattr(s.store.webhook_queues, "forget", forget)
    for _ in range(2):
        s.run(triggers._forget(s.store))
    assert forgotten == [START, START + 1]


def test_a_failure_is_reported_with_the_reply_but_not_its_secrets(site, receiver, monkeypatch, caplog):
    monkeypatch.setattr(delivery, "RETRY_DELAYS", (HOUR,))
    echo = b"No such channel:\n\x1b \\/T0pSecretP... %3Fkey%3DHUSH pa&amp;ss " + base64.b64encode(b"me:pa&ss")
    hook = receiver((404, {}, echo + b" and so on" * 100_000))
    url = hook.url.replace("//", "//me:pa%26ss@") + "/T0pSecretPath?key=hush"
    site.start(url)
    site.publish("a", 5)
    site.until(lambda: "due again" in caplog.text)
    (check,) = site.monitor.report().checks
    assert (check.kind, check.name) == ("webhook", endpoint(url).name)
    assert check.failure.startswith("status 404: No such channel: \\/***... ?***=*** ***&*** ***= and so on")
    assert len(check.failure) < 250
    assert check.failure in caplog.text
    site.publish("b", 6)
    site.until(lambda: site.monitor.report().checks[0].last_success)
    assert site.monitor.report().checks[0].failure is None


def test_an_item_is_announced_once_by_two_replicas_and_the_first_boards_are_not(site, receiver):
    hook = receiver()
    site.s.news("old", title="10").news("older", title="20").board()
    site.start(hook.url)
    site.start(hook.url)
    site.publish("weak", 2)
    site.publish("a", 30)
    site.publish("b", 40)
    site.publish("c", 50)
    site.publish("a", 60, topic=["news", "more"])
    site.publish("last", 70)
    site.until(lambda: len(hook.requests) >= 4)
    assert sorted(hook.ids()) == ["a", "b", "c", "last"]
    first = hook.messages(NEXT_SECRET)[hook.ids().index("a")]
    assert (first["type"], first["data"]["topic"], first["data"]["rank"]) == (TOP, "news", 1)
    assert first["data"]["item"].keys() == schemas.Item.model_fields.keys()
    assert first["data"]["item"]["score"] == 30
    with pytest.raises(WebhookVerificationError):
        hook.messages(WRONG_SECRET)


def test_a_likely_hit_is_announced_once_wherever_it_ranks(site, receiver):
    hook = receiver()
    site.s.news("a", title="2").news("b", title="2").news("c", title="3").board()
    site.start(hook.url, top=0, p_hit=0.5)
    for name, p_hit in [("c", 0.4), ("a", 0.6), ("a", 0.1), ("a", 0.9), ("b", 0.7)]:
        site.set_p_hit(name, p_hit)
        site.look()
    site.until(lambda: "b" in hook.ids())
    assert hook.ids() == ["a", "b"]
    assert {message["type"] for message in hook.messages()} == {HIT}


def test_a_restart_loses_nothing_and_repeats_nothing(site, receiver, monkeypatch, caplog):
    monkeypatch.setattr(delivery, "RETRY_DELAYS", (HOUR,))
    hook = receiver((500, {}))
    site.start(hook.url, top=5)
    site.publish("failed", 2)
    site.until(lambda: "status 500" in caplog.text)
    site.stop()
    site.s.news("meanwhile", at=1000, title="2").board()
    monkeypatch.setattr(delivery, "steady_time", lambda: wall_time() + 2 * HOUR)
    site.start(hook.url, top=5)
    site.until(lambda: len(hook.requests) >= 3)
    sent = [json.loads(request.body)["data"]["item"]["id"] for request in hook.requests]
    assert sorted(sent) == ["failed", "failed", "meanwhile"]


def test_retries_keep_their_id_follow_no_redirect_and_end(site, receiver, caplog):
    hook = receiver((500, {}), (307, {"Location": "/elsewhere"}), (404, {}), (503, {"Retry-After": "nonsense"}))
    site.start(hook.url)
    site.publish("a", 2)
    site.until(lambda: "giving up" in caplog.text)
    assert hook.ids() == ["a"] * 4
    assert len({(path, headers["webhook-id"], body) for path, headers, body in hook.requests}) == 1


@pytest.mark.parametrize(
    ("reply", "logged"), [((429, {"Retry-After": "900"}), "due again in 900 s"), ((410, {}), "410 Gone"), (None, "")]
)
def test_an_endpoint_that_asks_for_quiet_or_hangs_gets_no_more_and_delays_no_other(
    site, receiver, caplog, reply, logged
):
    quiet, hook = receiver(reply), receiver()
    site.start(quiet.url, hook.url)
    site.publish("a", 2)
    site.until(lambda: quiet.requests and logged in caplog.text)
    site.publish("b", 2)
    site.until(lambda: len(hook.requests) == 2)
    assert (quiet.ids(), hook.ids()) == (["a"], ["a", "b"])


def test_credentials_are_sent_and_never_logged(site, receiver, caplog):
    caplog.set_level(logging.DEBUG)
    hook = receiver((1, {}), (500, {}))
    site.start(hook.url.replace("//", "//me:hush@") + "/hush?key=hush")
    site.publish("a", 2)
    site.until(lambda: len(hook.requests) == 3)
    assert hook.requests[-1].headers["Authorization"] == "Basic " + base64.b64encode(b"me:hush").decode()
    assert caplog.text.count("due again") == 2
    assert "hush" not in caplog.text


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--webhook", "http://127.0.0.1/hush"], "needs --webhook-secret"),
        (["--webhook", "http://127.0.0.1/", "--webhook-secret", "hush"], "at least 24 bytes"),
        (["--webhook", "ftp://me:hush@127.0.0.1/", "--webhook-secret", SECRET], "must look like"),
        (["--webhook", "http://me:hush/x@127.0.0.1/", "--webhook-secret", SECRET], "must look like"),
    ],
)
def test_bad_settings_are_refused_without_being_shown(options, cause):
    line = refusal("serve", *options)
    assert cause in line
    assert "hush" not in line


def test_serve_sends_them(redis_store, run, redis_url, prefix, client, receiver, tmp_path):  # noqa: F811
    hook = receiver()
    options = ["--listen", free_port(), "--redis", redis_url, "--prefix", prefix]
    with running(
        newspop_command("serve", *options, "--webhook", hook.url, "--webhook-secret", SECRET), tmp_path / "log"
    ):
        wait_for(lambda: client.exists(f"{prefix}:notices:{endpoint(hook.url).name}:{TOP}:held"))
        Scenario(redis_store, run).news("a").feedback("a", at=1, count=5).board()
        wait_for(lambda: hook.requests)
    assert hook.ids() == ["a"]
