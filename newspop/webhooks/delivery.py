"""Deliver one endpoint's queued webhooks, signed as the Standard Webhooks specification says."""

import asyncio
import base64
import hmac
import logging
import random
from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus
from typing import NamedTuple
from urllib.parse import urlsplit

import aiohttp

from newspop.excerpts import printable, without_secrets
from newspop.http_client import USER_AGENT, retry_after
from newspop.monitoring.reporting import Monitor
from newspop.webhooks.settings import Endpoint
from newspop_stream.errors import NewspopError
from newspop_stream.steady_clock import TOLERANCE, steady_time
from newspop_stream.stores.webhook_queues import Claim, WebhookQueues
from newspop_stream.times import HOUR, MINUTE, SECOND, wall_time

logger = logging.getLogger(__name__)

# Users are promised these very delays. They do not double, so `Backoff` cannot give them.
RETRY_DELAYS = (
    5 * SECOND,
    30 * SECOND,
    2 * MINUTE,
    10 * MINUTE,
    30 * MINUTE,
    HOUR,
    2 * HOUR,
    4 * HOUR,
    8 * HOUR,
    8 * HOUR,
)
_TIMEOUT_SECONDS = 15
_CLAIM_LASTS = MINUTE
_LONGEST_RETRY_AFTER = HOUR
_IDLE_SECONDS = 0.5
_LONGEST_DELAY = 10 * HOUR
_REPLY_BYTES = 2000
_REPLY_CHARS = 200
_REPLY_SECONDS = 2


class _Failure(NamedTuple):
    cause: str
    retry_after: int = 0
    is_gone: bool = False


async def deliver(
    webhook_queues: WebhookQueues, queues: Sequence[str], endpoint: Endpoint, keys: Sequence[bytes], monitor: Monitor
) -> None:
    """One message at a time, until cancelled, or until the endpoint says that it is gone."""
    monitor.watch("webhook", endpoint.name)
    last_time = None
    timeout = aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS)
    async with aiohttp.ClientSession(timeout=timeout, cookie_jar=aiohttp.DummyCookieJar()) as session:
        while True:
            pause = _IDLE_SECONDS
            try:
                now = steady_time()
                if last_time is None or now < last_time - TOLERANCE:
                    # A retry that was planned by a clock that was days ahead would wait for days.
                    for queue in queues:
                        await webhook_queues.bring_forward(queue, now, now + _LONGEST_DELAY)
                last_time = now
                for queue in queues:
                    claim = await webhook_queues.claim(queue, steady_time(), steady_time() + _CLAIM_LASTS)
                    if claim is None:
                        continue
                    failure = await _post(session, endpoint.url, claim, keys)
                    if failure:
                        monitor.failed("webhook", endpoint.name, failure.cause)
                    else:
                        monitor.succeeded("webhook", endpoint.name)
                    retry_at = _retry_time(endpoint, claim, failure) if failure else None
                    await webhook_queues.release(queue, claim.id, retry_at)
                    if failure and failure.is_gone:
                        logger.error("webhook %s answered 410 Gone, and gets no more until a restart", endpoint.name)
                        return
                    pause = failure.retry_after / SECOND if failure else 0
                    if pause:
                        break
            except NewspopError as error:
                logger.debug("webhooks wait for the store: %s", error)
                pause = _IDLE_SECONDS
            await asyncio.sleep(pause)


def signed_headers(message_id: str, body: bytes, keys: Sequence[bytes], seconds: int) -> dict[str, str]:
    signed = f"{message_id}.{seconds}.".encode() + body
    signatures = (base64.b64encode(hmac.digest(key, signed, "sha256")).decode() for key in keys)
    return {
        "webhook-id": message_id,
        "webhook-timestamp": str(seconds),
        "webhook-signature": " ".join(f"v1,{signature}" for signature in signatures),
    }


async def _post(session: aiohttp.ClientSession, url: str, claim: Claim, keys: Sequence[bytes]) -> _Failure | None:
    # Receivers refuse an old timestamp, and `steady_time` lags for a while after a slow clock is corrected.
    headers = signed_headers(claim.id, claim.body, keys, wall_time() // SECOND)
    headers |= {"Content-Type": "application/json", "User-Agent": USER_AGENT}
    try:
        async with session.post(url, data=claim.body, headers=headers, allow_redirects=False) as reply:
            if HTTPStatus.OK <= reply.status < HTTPStatus.MULTIPLE_CHOICES:
                return None
            asked = round(min(retry_after(reply.headers) * SECOND, _LONGEST_RETRY_AFTER))
            return _Failure(await _describe(reply, url), asked, reply.status == HTTPStatus.GONE)
    except (aiohttp.ClientError, OSError, ValueError) as error:
        # The error's own text may hold the URL, whose path or query is often a secret.
        return _Failure(type(error).__name__)


async def _describe(reply: aiohttp.ClientResponse, url: str) -> str:
    """The status and the start of the body, which may echo the request."""
    body = b""
    with suppress(aiohttp.ClientError, OSError):
        async with asyncio.timeout(_REPLY_SECONDS):
            while len(body) < _REPLY_BYTES and not reply.content.at_eof():
                body += await reply.content.read(_REPLY_BYTES - len(body))
    parts = urlsplit(url)
    sent = reply.request_info.headers
    secrets = [parts.username, parts.password, parts.path, parts.query, parts.fragment]
    secrets += [sent.get("Authorization", "").removeprefix("Basic "), sent.get("webhook-signature")]
    # Without its zero bytes, an echo in UTF-16 is recognised too.
    text = body.replace(b"\0", b"").decode(errors="replace")
    excerpt = printable(without_secrets(text, filter(None, secrets)))[:_REPLY_CHARS]
    return f"status {reply.status}: {excerpt}" if excerpt else f"status {reply.status}"


def _retry_time(endpoint: Endpoint, claim: Claim, failure: _Failure) -> int | None:
    if claim.attempt > len(RETRY_DELAYS):
        logger.error("webhook %s: %s; giving up on %s", endpoint.name, failure.cause, claim.id)
        return None
    delay = max(round(RETRY_DELAYS[claim.attempt - 1] * random.uniform(1, 1.2)), failure.retry_after)
    logger.warning("webhook %s: %s; %s is due again in %d s", endpoint.name, failure.cause, claim.id, delay // SECOND)
    return steady_time() + delay
