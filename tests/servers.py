"""Real servers and workers on free loopback ports, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent

are_allowed = True


def skip_unless_allowed():
    if not are_allowed:
        pytest.skip("--no-servers")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_for(condition, seconds=60, every=0.05):
    """Return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(every)
    return value


@contextmanager
def running(command, log, env=None):
    with Path(log).open("ab") as output:
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output, env=os.environ | (env or {}))
    try:
        yield process
    finally:
        process.kill()
        process.wait()


@contextmanager
def _serving(command, port, log, env=None):
    def listens():
        if process.poll() is not None:
            raise RuntimeError(f"{command[0]} ended: {log.read_text()}")
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with running(command, log, env) as process:
        wait_for(listens, seconds=300)
        yield


def redis_program():
    skip_unless_allowed()
    program = shutil.which("redis-server") or shutil.which("valkey-server")
    if program is None:
        raise RuntimeError("redis-server is not installed: run `make servers`")
    return program


@contextmanager
def redis_server(folder, *options, port=None):
    port = port or free_port()
    command = [redis_program(), "--port", port, "--bind", "127.0.0.1", "--save", "", "--dir", folder, *options]
    with _serving(command, port, folder / "redis.log"):
        yield f"redis://127.0.0.1:{port}"


@contextmanager
def kafka_server(folder, config=lambda port, controller_port: "", port=None):
    """`config` gives properties that override the script's."""
    skip_unless_allowed()
    controller_port, extra = free_port(), folder / "extra.properties"
    port = port or free_port()
    command = [ROOT / "deploy/kafka-local.sh", port, folder]
    extra.write_text(config(port, controller_port))
    env = {"KAFKA_CONTROLLER_PORT": str(controller_port), "KAFKA_EXTRA_CONFIG": str(extra)}
    with _serving(command, port, folder / "kafka.log", env):
        yield f"127.0.0.1:{port}"


class Restartable(ExitStack):
    """One of the servers above, which can be killed and started again on its port and its data."""

    def __init__(self, server, *arguments):
        super().__init__()
        port = free_port()
        self._serve = lambda: server(*arguments, port=port)
        self.address = self.start()

    def start(self):
        return self.enter_context(self._serve())

    def kill(self):
        self.close()


def newspop_command(*arguments):
    return [sys.executable, "-m", "newspop", *map(str, arguments)]
