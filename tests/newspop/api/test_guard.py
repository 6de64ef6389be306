import logging
from pathlib import Path

import pytest

from tests.newspop.api.routes.test_monitoring import serving
from tests.servers import free_port
from tests.web_server import listening

EVERYWHERE = {"listen": ("0.0.0.0", 8000)}
OTHER_SITE = "https://other.example"


class Kept(list):
    async def send(self, messages):
        self.extend(messages)


@pytest.mark.parametrize(
    ("web", "headers", "status"),
    [
        ({}, {}, 200),
        ({}, {"content-type": "text/plain"}, 415),
        ({}, {"host": "other.example", "origin": "http://other.example"}, 421),
        ({"token": None}, {}, 403),
        ({"token": None}, {"authorization": "Bearer"}, 403),
        ({"token": "secret"}, {}, 401),
        ({"token": "secret"}, {"authorization": b"Bearer s\xe9cret"}, 401),
        ({"token": "secret"} | EVERYWHERE, {"authorization": "bearer secret"}, 200),
        ({"token": "s", "allow_host": ("news.example",)}, {"authorization": "Bearer s", "host": "news.example"}, 200),
    ],
)
def test_who_may_write(s, serve, web, headers, status):
    reply = serve(s, kept := Kept(), **web).post("/api/events", json={"id": "a", "delta": 1}, headers=headers)
    assert (reply.status_code, len(kept)) == (status, status == 200)


def post(http, token=None):
    headers = {"authorization": f"Bearer {token}"} if token else {}
    return http.post("/api/events", json={"id": "a", "delta": 1}, headers=headers)


def test_run_makes_a_private_token_and_keeps_it():
    path, tokens = Path("data/token").absolute(), []
    for _ in range(2):
        with listening("run", "--data", "data", log=Path("log"), seconds=120) as (_, http):
            tokens.append(path.read_text().strip())
            stranger = post(http)
            assert (stranger.status_code, post(http, tokens[0]).status_code) == (401, 200)
    assert tokens[0] == tokens[1]
    assert path.stat().st_mode & 0o777 == 0o600
    assert str(path) in Path("log").read_text()
    assert tokens[0] not in Path("log").read_text()
    assert "Bearer" in stranger.text
    assert "data/" not in stranger.text


@pytest.mark.parametrize("content", ["", "mine\n"])
def test_a_token_file_that_is_empty_or_open_to_others_is_put_right(s, serve, content):
    path = Path("token")
    path.write_text(content)
    path.chmod(0o644)
    http = serve(s, Kept(), token=None, token_file=path)
    assert post(http).status_code == 401
    assert post(http, content.strip() or path.read_text().strip()).status_code == 200
    assert path.stat().st_mode & 0o777 == 0o600


def test_with_nowhere_to_keep_a_token_it_serves_only_readers(s, serve, caplog):
    Path("file").touch()
    http = serve(s, Kept(), token=None, token_file=Path("file/token"))
    reply = post(http)
    assert (http.get("/api/board").status_code, reply.status_code) == (200, 403)
    assert "--token" in reply.text
    assert "cannot keep a token in" in caplog.text


def test_no_token_is_made_if_one_is_given_or_no_events_are_taken(s, serve, caplog):
    caplog.set_level(logging.INFO)
    assert post(serve(s, token=None, token_file=Path("token"))).status_code == 409
    assert post(serve(s, Kept(), token="given", token_file=Path("token")), "given").status_code == 200
    assert not Path("token").exists()
    assert "token in" not in caplog.text


def test_a_strange_name_reads_nothing_but_probes_go_by_any(s, serve):
    def status(path, host, **headers):
        return http.get(path, headers={"host": host} | headers).status_code

    http = serve(s, allow_host=("news.example",), **EVERYWHERE)
    for host in ("localhost:1", "192.0.2.1", "serve:8000", "newspop-serve.news.svc", "NEWS.example.:443"):
        assert status("/api/board", host) == 200
    for host in ("other.example", "127.0.0.1.other.example", "localhost.other.example:8000"):
        assert (status("/api/board", host), status("/metrics", host)) == (421, 200)
        assert status("/health", host, **{"accept-language": ""}) == 421


def test_only_named_sites_read_from_a_browser(s, serve):
    def allowed(http):
        asking = {"access-control-request-method": "POST", "access-control-request-headers": "content-type"}
        origin = {"origin": OTHER_SITE}
        replies = http.get("/api/board", headers=origin), http.options("/api/rerank", headers=origin | asking)
        return {reply.headers.get("access-control-allow-origin") for reply in replies}

    assert allowed(serve(s)) == allowed(serve(s, allow_origin=("https://ours.example",))) == {None}
    assert allowed(serve(s, allow_origin=(OTHER_SITE,))) == {OTHER_SITE}


def test_the_command_takes_the_settings_and_reports_redis_down(tmp_path, newspop):
    options = "--token", "hush", "--allow-host", "News.example", "--allow-origin", "https://Other.example/"
    with serving(tmp_path / "log", "--redis", f"redis://127.0.0.1:{free_port()}", *options) as http:
        assert http.post("/api/events", json=[]).status_code == 401
        for path in ("/api/board", "/api/overview", "/api/item?id=a", "/api/stream", "/feed.rss"):
            reply = http.get(path, headers={"host": "news.example", "origin": OTHER_SITE})
            assert (reply.status_code, reply.json()["detail"][:16]) == (503, "cannot use Redis")
            assert reply.headers["access-control-allow-origin"] == OTHER_SITE
            assert reply.headers["content-security-policy"].startswith("default-src 'none'")
    assert "like https://example.com" in newspop("serve", "--allow-origin", "example.com", status=1).stderr
