"""`top`, `status`, `explain` and `model` on the folder of a `newspop run`."""

import json
import stat
from contextlib import contextmanager
from pathlib import Path

import pytest

import newspop
from tests.in_process import refusal, run
from tests.servers import wait_for
from tests.web_server import listening

DEEP = Path("d" * 80, "e" * 80)
EVENTS = [
    {"type": "news", "id": "a", "title": "Harbour reopens", "topic": "city"},
    {"type": "news", "id": "b", "title": "Rates rise", "topic": "city"},
    {"type": "feedback", "id": "b", "count": 500},
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    rows = [f"{n},city,Story {'big' if n % 2 else 'small'},2024-01-01T00:{n % 60:02}Z,{n % 2 * 90}" for n in range(99)]
    (folder / "history.csv").write_text("\n".join(["id,topic,title,published_at,count", *rows]))
    run("train", folder / "history.csv", "--out", folder / "model")
    return folder / "model"


@contextmanager
def running(folder, *options):
    with listening("run", "--data", folder, "--token", "secret", *options, log=Path("log")) as (process, http):
        http.post("/api/events", json=EVENTS, headers={"Authorization": "Bearer secret"}).raise_for_status()
        yield http
        process.terminate()
        assert process.wait(60) == 0


def ids_on_top(*options):
    return [item["id"] for item in json.loads(run("top", "--json", *options).stdout)["city"]]


def serving(folder):
    versions = json.loads(run("model", "list", "--json", "--data", folder).stdout)
    return [row["version"] for row in versions if row["serving"]]


@pytest.mark.parametrize("folder", [Path("data"), DEEP], ids=["near", "deep"])
def test_a_folder_is_read_while_run_is_running_and_after(folder):
    with running(folder):
        assert ids_on_top("--data", folder) == ["b", "a"]
        assert json.loads(run("status", "--json", "--data", folder).stdout)["healthy"]
        assert "Rates rise" in run("explain", "b", "--data", folder).stdout
        assert stat.S_IMODE((folder / "socket").stat().st_mode) == 0o600
    assert ids_on_top("--data", folder) == ["b", "a"]
    assert newspop.explain("b", data=folder).item["count"] == 500
    assert not json.loads(run("status", "--json", "--data", folder, status=1).stdout)["healthy"]


def test_a_model_is_imported_exported_and_rolled_back(model):
    with running("data"):
        run("model", "import", model, "--data", "data")
        wait_for(lambda: "using version 1" in Path("log").read_text())
        run("model", "export", "--out", "copy", "--data", "data")
    assert Path("copy").read_bytes() == model.read_bytes()
    run("model", "import", model, "--data", "data")
    assert serving("data") == [2]
    with running("data"):
        assert "using version 2" in Path("log").read_text()
        run("model", "rollback", "--data", "data")
    assert serving("data") == [1]


def test_run_says_so_when_it_keeps_another_model_than_the_given_one(model):
    with running("data", "--model", model):
        assert serving("data") == [1]
    run("train", model.with_name("history.csv"), "--recipe", "source", "--out", "other")
    with running("data", "--model", "other"):
        assert "`newspop model import` replaces it" in Path("log").read_text()


def test_the_configured_folder_is_used_unless_a_redis_is_configured():
    with running("data"):
        Path("newspop.toml").write_text('data = "data"\n')
        assert ids_on_top() == ["b", "a"]
    Path("newspop.toml").write_text('data = "data"\nredis = "nonsense"\n')
    assert "Redis" in refusal("top")
    assert ids_on_top("--data", "data") == ["b", "a"]


def test_another_folder_is_refused_by_name():
    assert "is not the --data of a `newspop run`" in refusal("top", "--data", ".")
