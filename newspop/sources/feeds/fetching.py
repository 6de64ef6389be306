"""Get a feed's bytes: politely, and within limits of time and size."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from http import HTTPStatus
from http.client import responses
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

import aiohttp
from aiohttp.abc import AbstractResolver
from yarl import URL

from newspop.http_client import USER_AGENT, retry_after
from newspop.sources.feeds.addresses import FilteringResolver, Refused, is_literal, is_public, is_same_server
from newspop.sources.feeds.settings import LARGE_BYTES, MAX_BYTES, FeedError, Gone, check_size

TIMEOUT_SECONDS = 20
_MAX_REDIRECTS = 5
_AT_ONCE = 48
_AT_ONCE_PER_HOST = 4
_LARGE_AT_ONCE = 8
_SLOT_SECONDS = 2
_GAP_SECONDS = 0.2
_LONGEST_PAUSE_SECONDS = 3600
_HEADERS = {
    "User-Agent": USER_AGENT,
    "Accept": "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.8",
}
_CONDITIONS = {"ETag": "If-None-Match", "Last-Modified": "If-Modified-Since"}


class Address(NamedTuple):
    url: URL
    is_trusted: bool
    """Whether it may be private."""


class Reply(NamedTuple):
    body: bytes | None
    """None if there is nothing new."""
    charset: str | None = None
    url: URL | None = None
    """Where the redirects ended."""
    is_private: bool = False
    conditions: Mapping[str, str] = {}
    """Headers for the next request."""
    address: Address | None = None
    """Where to ask next time: as far as the redirects were permanent."""

    def trusts(self, url: URL) -> bool:
        """A private server may lead to itself, and to no other private address."""
        return self.is_private and self.url is not None and is_same_server(self.url, url)


def web_address(text: str, base: URL | None = None) -> URL:
    try:
        url = base.join(URL(text)) if base else URL(text)
        if url.scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise FeedError("it leads to something that is not an http or https address")


async def read_file(path: Path) -> Reply:
    def read() -> bytes:
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)

    try:
        body = await asyncio.to_thread(read)
    except OSError as error:
        raise FeedError(f"{error.strerror} (a URL starts with https://)") from None
    check_size(len(body))
    return Reply(body)


@asynccontextmanager
async def open_fetcher(resolver: AbstractResolver | None = None) -> AsyncIterator["Fetcher"]:
    async with AsyncExitStack() as stack:
        resolver = resolver or aiohttp.AsyncResolver()
        stack.push_async_callback(resolver.close)
        sessions = {}
        for public in (True, False):
            # Polls are minutes apart, so connections kept open to a thousand hosts would only use up descriptors.
            connector = aiohttp.TCPConnector(
                resolver=FilteringResolver(resolver, public=public), limit=0, force_close=True
            )
            session = aiohttp.ClientSession(
                connector=connector,
                headers=_HEADERS,
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(),
            )
            sessions[public] = await stack.enter_async_context(session)
        yield Fetcher(sessions)


class _RequestLimiter:
    """A few requests at a time. One that drags on gives up its slot, so that stuck feeds cannot block the rest."""

    def __init__(self, slots: int, gap: float = 0) -> None:
        self._slots = asyncio.Semaphore(slots)
        self._gap = gap
        self._next_start = 0.0

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        loop = asyncio.get_running_loop()
        await self._slots.acquire()
        start = max(self._next_start, loop.time())
        self._next_start = start + self._gap
        slot: asyncio.Future[None] = loop.create_future()
        slot.add_done_callback(lambda _: self._slots.release())
        timer = loop.call_at(start + _SLOT_SECONDS, slot.cancel)
        try:
            await asyncio.sleep(start - loop.time())
            yield
        finally:
            timer.cancel()
            slot.cancel()


class _ServerPauses:
    """The servers that have answered 429, and until when. Unlike other failures, that stops all of a server's feeds."""

    def __init__(self) -> None:
        self._ends: dict[str | None, float] = {}

    def begin(self, url: URL, seconds: float) -> None:
        now = time.monotonic()
        self._ends = {server: end for server, end in self._ends.items() if end > now}
        self._ends[url.host_port_subcomponent] = now + min(seconds, _LONGEST_PAUSE_SECONDS)

    def check(self, url: URL) -> None:
        left = self._ends.get(url.host_port_subcomponent, 0) - time.monotonic()
        if left > 0:
            raise FeedError(f"its server has asked for no requests for another {left:.0f} s", left)


class Fetcher:
    def __init__(self, sessions: dict[bool, aiohttp.ClientSession]) -> None:
        self._sessions = sessions
        self._limiter = _RequestLimiter(_AT_ONCE)
        self._hosts: WeakValueDictionary[str, _RequestLimiter] = WeakValueDictionary()
        self._pauses = _ServerPauses()
        self._room_for_large = asyncio.Semaphore(_LARGE_AT_ONCE)

    @asynccontextmanager
    async def get(self, url: URL, is_trusted: bool, conditions: Mapping[str, str]) -> AsyncIterator[Reply]:
        """Only a trusted URL may be private. Few large bodies are held at once, each until its block ends."""
        async with AsyncExitStack() as stack:
            async with self._host(url.host or "").take(), self._limiter.take():
                try:
                    async with asyncio.timeout(TIMEOUT_SECONDS) as deadline:
                        reply = await self._follow(url, is_trusted, conditions, stack, deadline)
                except TimeoutError:
                    raise FeedError(f"no whole reply within {TIMEOUT_SECONDS} s") from None
                except (aiohttp.ClientError, OSError, ValueError) as error:
                    raise FeedError(_cause(error)) from None
            yield reply

    def _host(self, name: str) -> _RequestLimiter:
        is_this_machine = name in ("localhost", "::1") or (is_literal(name) and name.startswith("127."))
        return self._hosts.setdefault(name, _RequestLimiter(_AT_ONCE_PER_HOST, 0 if is_this_machine else _GAP_SECONDS))

    async def _follow(
        self,
        url: URL,
        is_trusted: bool,
        conditions: Mapping[str, str],
        stack: AsyncExitStack,
        deadline: asyncio.Timeout,
    ) -> Reply:
        address = Address(url, is_trusted)
        is_permanent = True
        for _ in range(_MAX_REDIRECTS + 1):
            self._pauses.check(url)
            response, is_private = await self._request(url, is_trusted, conditions)
            async with response:
                status = response.status
                headers = response.headers
                reply = Reply(
                    body=None,
                    charset=response.charset,
                    url=url,
                    is_private=is_private,
                    conditions=conditions,
                    address=address,
                )
                if status in (301, 302, 303, 307, 308) and "Location" in headers:
                    url = web_address(headers["Location"], url)
                    is_trusted = reply.trusts(url)
                    is_permanent = is_permanent and status in (301, 308)
                    if is_permanent:
                        address = Address(url, is_trusted)
                    continue
                if status == HTTPStatus.GONE and is_permanent:
                    raise Gone
                if status in (204, 304) and conditions:
                    return reply
                if status not in (200, 203):
                    reason = f"HTTP {status} {responses.get(status, '')}".strip()
                    asked = retry_after(headers)
                    if status == HTTPStatus.TOO_MANY_REQUESTS and asked > 0:
                        self._pauses.begin(url, asked)
                    raise FeedError(reason, asked)
                body = await self._body(response, stack, deadline)
                return reply._replace(body=body, conditions=_conditions_from(headers))
        raise FeedError(f"more than {_MAX_REDIRECTS} redirects")

    async def _request(
        self, url: URL, is_trusted: bool, headers: Mapping[str, str]
    ) -> tuple[aiohttp.ClientResponse, bool]:
        """Returns the response, and whether it came from a private address."""
        host = url.raw_host or ""
        try:
            if is_literal(host) and not is_public(host):
                raise Refused
            return await self._sessions[True].get(url, headers=headers, allow_redirects=False), False
        except Refused:
            if not is_trusted:
                raise
            return await self._sessions[False].get(url, headers=headers, allow_redirects=False), True

    async def _body(self, response: aiohttp.ClientResponse, stack: AsyncExitStack, deadline: asyncio.Timeout) -> bytes:
        check_size(response.content_length or 0)
        body = bytearray()
        loop = asyncio.get_running_loop()
        async for chunk in response.content.iter_chunked(2**16):
            if len(body) <= LARGE_BYTES < len(body) + len(chunk):
                left = (deadline.when() or 0) - loop.time()
                deadline.reschedule(None)
                await stack.enter_async_context(self._room_for_large)
                deadline.reschedule(loop.time() + left)
            body += chunk
            check_size(len(body))
        return bytes(body)


def _conditions_from(headers: Mapping[str, str]) -> dict[str, str]:
    """The headers that ask the server to send the feed only if it has changed since this reply."""
    return {ask: headers[name] for name, ask in _CONDITIONS.items() if name in headers and headers[name].isascii()}


def _cause(error: Exception) -> str:
    """In our own words, since aiohttp's may quote the URL."""
    match error:
        case aiohttp.ClientConnectorCertificateError():
            return f"its certificate is not trusted: {getattr(error.certificate_error, 'verify_message', 'invalid')}"
        case aiohttp.ClientSSLError():
            return "TLS failed"
        case aiohttp.ClientConnectorDNSError():
            return "its host's name cannot be resolved"
        case aiohttp.ClientConnectorError(errno=int(number)):
            return f"cannot connect: {os.strerror(number)}"
        case aiohttp.ClientConnectorError():
            return "cannot connect"
        case aiohttp.ClientPayloadError():
            return "the reply is cut short or damaged"
        case aiohttp.ClientConnectionError() | OSError():
            return "the connection was dropped"
        case ValueError():
            return "its address is not valid"
    return "the reply is not valid HTTP"
