"""A newspop command that serves HTTP, as a process of its own."""

from contextlib import contextmanager, suppress

import httpx

from tests.servers import free_port, newspop_command, running, wait_for


@contextmanager
def listening(command, *options, log, env=None, **patience):
    """Yields the process and a client for it, once `/live` answers."""
    port = free_port()

    def is_live():
        assert process.poll() is None, log.read_text()
        with suppress(httpx.TransportError):
            return http.get("/live").is_success

    with (
        running(newspop_command(command, "--listen", port, *options), log, env) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as http,
    ):
        wait_for(is_live, **patience)
        yield process, http
