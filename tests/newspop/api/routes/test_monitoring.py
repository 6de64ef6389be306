import json
import socket
from contextlib import contextmanager

import msgspec

from newspop_stream.stores.heartbeat import Heartbeat
from newspop_stream.times import wall_time
from tests.servers import free_port
from tests.web_server import listening


@contextmanager
def serving(log, *options):
    with listening("serve", *options, log=log) as (process, http):
        yield http
        process.terminate()
        assert process.wait(60) == 0


def test_health_and_metrics_follow_redis(client, redis_url, prefix, tmp_path):
    with serving(tmp_path / "log", "--redis", redis_url, "--prefix", prefix) as http:
        reply = http.get("/health")
        assert (reply.status_code, reply.json()["state"]) == (503, "dead")

        soon = wall_time() + 120_000
        client.hset(f"{prefix}:workers", "w", msgspec.json.encode(Heartbeat(soon, soon, soon, 0, {}, {}, [])))
        client.hset(f"{prefix}:stats", "news", 7)
        reply, metrics = http.get("/health"), http.get("/metrics")
        assert (reply.status_code, reply.json()["counts"]["news"]) == (200, 7)
        assert "\nnewspop_news_total 7.0\n" in metrics.text
        assert metrics.headers["content-type"].startswith("text/plain; version=0.0.4")

        client.hset(f"{prefix}:meta", "format", 99)
        assert "upgrade newspop" in http.get("/health").json()["cause"]


def test_it_starts_without_redis_and_says_so(tmp_path):
    url = f"redis://:hush@127.0.0.1:{free_port()}"
    with serving(log := tmp_path / "log", "--redis", url, "--log-format", "json") as http:
        health, metrics = http.get("/health"), http.get("/metrics")
    assert (health.status_code, health.json()["state"]) == (503, "unreachable")
    assert (metrics.status_code, "\nnewspop_redis_up 0.0\n" in metrics.text) == (200, True)
    assert "cannot use Redis" in json.loads(log.read_text().splitlines()[0])["message"]
    assert "hush" not in health.text + log.read_text()


def test_a_wrong_address_or_a_taken_port_ends_it(newspop, redis_url):
    assert "Redis address" in newspop("serve", "--redis", "ftp://127.0.0.1", status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert "in use" in newspop("serve", "--redis", redis_url, "--listen", port, status=1).stderr
