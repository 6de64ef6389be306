"""The settings for connecting to Kafka: its address, TLS and SASL."""

import ssl
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from newspop_stream.errors import NewspopError

REQUEST_TIMEOUT_MS = 15_000


@dataclass(frozen=True)
class Cluster:
    servers: str
    tls: bool = False
    """Any of the three files implies it."""
    ca: Path | None = None
    cert: Path | None = None
    key: Path | None = None
    sasl: str | None = None
    user: str | None = None
    password: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        if "@" in self.servers or "://" in self.servers:
            raise NewspopError("--kafka takes only HOST:PORT; see --kafka-tls, --kafka-user and --kafka-password")
        if any(login := (self.sasl, self.user, self.password)) and not all(login):
            raise NewspopError("--kafka-sasl, --kafka-user and --kafka-password go together: give all three")
        if self.key and not self.cert:
            raise NewspopError("--kafka-key needs --kafka-cert")

    @cached_property
    def ssl_context(self) -> ssl.SSLContext | None:
        if not (self.tls or self.ca or self.cert):
            return None
        try:
            context = ssl.create_default_context(cafile=self.ca)
            if self.cert:
                context.load_cert_chain(self.cert, self.key, password="")  # With none, OpenSSL would prompt.
        except OSError as error:
            files = ", ".join(str(path) for path in (self.ca, self.cert, self.key) if path)
            raise NewspopError(f"cannot load {files}, which must be unencrypted PEM: {error}") from None
        return context

    @property
    def connection(self) -> dict[str, Any]:
        """aiokafka's settings for a connection."""
        transport = "SSL" if self.ssl_context else "PLAINTEXT"
        login = {"sasl_mechanism": self.sasl, "sasl_plain_username": self.user, "sasl_plain_password": self.password}
        return {
            "request_timeout_ms": REQUEST_TIMEOUT_MS,
            "ssl_context": self.ssl_context,
            "security_protocol": f"SASL_{transport}" if self.sasl else transport,
            **(login if self.sasl else {}),
        }

    @property
    def client(self) -> dict[str, Any]:
        """aiokafka's settings for a producer, a consumer or an admin client."""
        return {"bootstrap_servers": self.servers, **self.connection}
