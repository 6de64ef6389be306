"""The settings of webhooks. No error here repeats a URL or a secret."""

import base64
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from urllib.parse import urlsplit

from newspop_stream.errors import NewspopError

_MIN_KEY_BYTES = 24
HOW_TO_MAKE_A_SECRET = 'make one with: echo "whsec_$(openssl rand -base64 32)"'


@dataclass(frozen=True)
class Endpoint:
    url: str = field(repr=False)
    name: str
    """Safe to log, and the same for the same URL whatever its user and password."""


@dataclass(frozen=True)
class Webhooks:
    endpoints: tuple[Endpoint, ...] = ()
    keys: tuple[bytes, ...] = field(default=(), repr=False)
    top: int = 10
    p_hit: float = 0.5


def endpoint(url: str) -> Endpoint:
    """
    >>> endpoint("https://me:secret@example.com/token").name == endpoint("https://example.com/token").name
    True
    """
    with suppress(ValueError):
        parts = urlsplit(url)
        # With an unescaped / ? or # in a password, the user's name would be taken for the host.
        is_cut = parts.netloc.endswith(":") or "@" in parts.fragment
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not is_cut:
            address = parts._replace(netloc=parts.netloc.rpartition("@")[2])
            return Endpoint(url, f"{address.netloc}#{sha256(address.geturl().encode()).hexdigest()[:12]}")
    raise NewspopError("--webhook must look like https://HOST/PATH; write a password's / ? # as %2F %3F %23")


def signing_key(secret: str) -> bytes:
    with suppress(ValueError):
        key = base64.b64decode(secret.strip().removeprefix("whsec_"), validate=True)
        if len(key) >= _MIN_KEY_BYTES:
            return key
    raise NewspopError(
        f"--webhook-secret must be whsec_ and at least {_MIN_KEY_BYTES} bytes in base64; {HOW_TO_MAKE_A_SECRET}"
    )
