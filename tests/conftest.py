import os
import subprocess
from uuid import uuid4

import pytest
import redis
from hypothesis import settings

from tests import browser, servers
from tests.deployment import Deployment
from tests.released import RELEASED, environment_of

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--no-servers", action="store_true", help="skip the tests that start Kafka, Redis or Chromium")


def pytest_configure(config):
    servers.are_allowed = not config.getoption("no_servers")


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    for name in [name for name in os.environ if name.startswith("NEWSPOP_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with servers.redis_server(tmp_path_factory.mktemp("redis")) as url:
        yield url


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    with servers.kafka_server(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture
def client(redis_url):
    with redis.Redis.from_url(redis_url, decode_responses=True, protocol=2) as connection:
        yield connection


@pytest.fixture
def prefix():
    return f"test-{uuid4().hex[:8]}"


@pytest.fixture(scope="session")
def newspop():
    """Runs the command line in a process of its own, and checks its exit status."""

    def run(*arguments, status=0, env=None):
        command = servers.newspop_command(*arguments)
        result = subprocess.run(command, capture_output=True, text=True, env=os.environ | (env or {}), timeout=600)
        assert "Traceback" not in result.stderr, result.stderr
        assert result.returncode == status, result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def public_data():
    folder = servers.ROOT.parent / "shared/data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The environment in which the command line is that of the released version."""
    try:
        return environment_of(RELEASED, tmp_path_factory.mktemp("released"))
    except (OSError, subprocess.CalledProcessError):
        pytest.skip(f"this is not a clone that has the commit {RELEASED}")


@pytest.fixture
def live(kafka, prefix, tmp_path):
    """With a Redis of its own, which the test may break."""
    with servers.redis_server(tmp_path) as url, Deployment(kafka, url, prefix, tmp_path) as deployment:
        yield deployment


@pytest.fixture(scope="module")
def chromium():
    servers.skip_unless_allowed()
    with browser.chromium() as running:
        yield running


@pytest.fixture
def page(chromium):
    with browser.watched_page(chromium) as watched:
        yield watched


@pytest.fixture(scope="session")
def posts_model(tmp_path_factory):
    """A file, fitted on the synthetic posts of post_samples.py."""
    from tests import in_process, post_samples

    folder = tmp_path_factory.mktemp("posts")
    in_process.run("train", post_samples.write_labelled(folder / "labelled.csv"), "--out", folder / "model")
    return folder / "model"


@pytest.fixture(scope="session")
def post_scorer(posts_model):
    from newspop_stream.learning.model_files import open_post_model

    return open_post_model(posts_model.read_bytes(), "model")
