"""Middleware that checks each request's host, token, size and content type, and adds security headers."""

import re
from collections.abc import Mapping
from hmac import compare_digest
from http import HTTPStatus
from ipaddress import ip_address

from fastapi import HTTPException
from fastapi.responses import JSONResponse
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from newspop.api.settings import Web

MAX_BODY_BYTES = 2_000_000
WRITE_PATH = "/api/events"

_MONITORING_PATHS = ("/live", "/health", "/metrics")
_HOST = re.compile(r"\[(.*)\](?::\d*)?|([^:]*)(?::\d*)?")
# Nobody can register a name under these, nor one without a dot.
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa", ".svc")
_POLICY = {
    "default-src": "'none'",
    "script-src": "'self'",
    "style-src": "'self'",
    "img-src": "'self' data:",
    "connect-src": "'self'",
    "base-uri": "'none'",
    "form-action": "'none'",
    "frame-ancestors": "'none'",
}


def content_security_policy(changes: Mapping[str, str]) -> dict[str, str]:
    """The header, with these directives changed or added."""
    directives = {**_POLICY, **changes}
    return {"Content-Security-Policy": "; ".join(f"{name} {value}" for name, value in directives.items())}


_DEFAULT_HEADERS = {
    **content_security_policy({}),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    # Always ask again, or an upgrade would leave a browser with a mix of old and new modules.
    "Cache-Control": "no-cache",
}


class Guard:
    """It refuses from the headers, before any of the body is read; a body of unstated size, once it is too long."""

    def __init__(self, app: ASGIApp, web: Web, takes_events: bool) -> None:
        self._app = app
        self._web = web
        self._takes_events = takes_events

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        size = 0

        async def receive_within_limit() -> Message:
            nonlocal size
            message = await receive()
            size += len(message.get("body", b""))
            _check_size(size)
            return message

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _DEFAULT_HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._app
        try:
            if scope["type"] == "http":
                self._check(scope["method"], scope["path"], Headers(scope=scope))
        except HTTPException as refusal:
            app = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
        await app(scope, receive_within_limit, send_with_headers)

    def _check(self, method: str, path: str, headers: Headers) -> None:
        host = _host_of(headers)
        # A page can change this header but not remove it. Probes and scrapers send none, and come by any name.
        is_probe = path in _MONITORING_PATHS and "accept-language" not in headers
        if not (is_probe or self._is_ours(host)):
            advice = f"this server does not answer to the name {host}; if it is yours, pass --allow-host {host}"
            raise HTTPException(HTTPStatus.MISDIRECTED_REQUEST, advice)
        if method != "POST":
            return
        if path == WRITE_PATH:
            self._check_writer(headers)
        size = int(headers.get("content-length", 0))
        _check_size(size)
        has_body = size or "transfer-encoding" in headers
        # No page on another site can send this type without the browser asking us first.
        if has_body and headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
            raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "send Content-Type: application/json")

    def _is_ours(self, host: str) -> bool:
        """DNS rebinding needs a public name that its owner points at us."""
        is_private = "." not in host or host.endswith(_PRIVATE_ENDINGS) or _is_address(host)
        return is_private or host == self._web.listen[0].lower() or not {host, "*"}.isdisjoint(self._web.allow_host)

    def _check_writer(self, headers: Headers) -> None:
        if self._web.token:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            is_right = compare_digest(given.strip().encode("latin-1"), self._web.token.encode())
            if scheme.lower() != "bearer" or not is_right:
                advice = (
                    "send the token as Authorization: Bearer TOKEN; "
                    "it is the server's --token, or else in the file that the server's log names at start-up"
                )
                raise HTTPException(HTTPStatus.UNAUTHORIZED, advice, {"WWW-Authenticate": "Bearer"})
        elif self._takes_events:
            advice = "writes need a token, and this server could not keep one (its log says why): start it with --token"
            raise HTTPException(HTTPStatus.FORBIDDEN, advice)


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the body is over {MAX_BODY_BYTES:,} bytes")


def _host_of(headers: Headers) -> str:
    host = headers.get("host", "").lower()
    parts = _HOST.fullmatch(host)
    if not parts:
        return host
    return (parts[1] or parts[2] or "").removesuffix(".")


def _is_address(host: str) -> bool:
    try:
        ip_address(host)
    except ValueError:
        return False
    return True
