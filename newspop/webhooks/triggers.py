"""Scan the boards for items to announce, and queue each once for every endpoint."""

import asyncio
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Sequence
from contextlib import aclosing
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple

import msgspec

from newspop.api.schemas import Item
from newspop.monitoring.reporting import Monitor
from newspop.tasks import Throttle, keep_up, together
from newspop.webhooks.delivery import deliver
from newspop.webhooks.evidence import Evidence, ItemSummary
from newspop.webhooks.settings import Webhooks
from newspop_stream.steady_clock import DOUBT_LASTS, steady_time
from newspop_stream.stores.keys import HOT, item_key
from newspop_stream.stores.protocol import Store
from newspop_stream.stores.webhook_queues import MAX_PENDING, WebhookMessage
from newspop_stream.times import DAY, SECOND, format_time, parse_duration

logger = logging.getLogger(__name__)

TOP = "item.entered_top"
HIT = "item.likely_hit"

_SCAN_SECONDS = 1.0
_FORGET_SECONDS = DOUBT_LASTS / SECOND
_READ_AT_ONCE = 200
_DEPTHS = (_READ_AT_ONCE, 2000, 10_000)
_SHARE_OF_A_CORE = 0.05
# Other tasks run while a step waits for Redis. The cap keeps their work from starving us.
_LONGEST_STEP_SECONDS = 0.002
_SHORTEST_SLEEP_SECONDS = 0.005


class _Match(NamedTuple):
    item: ItemSummary
    document: bytes
    details: dict[str, Any]


_decode_summary = msgspec.json.Decoder(ItemSummary).decode
Scan = Callable[[], AsyncIterator[list[_Match]]]


async def send_webhooks(store: Store, settings: Webhooks, monitor: Monitor) -> None:
    """Queue and deliver webhooks until cancelled. With no endpoint, it only drops old queues."""
    evidence = Evidence(store)
    scans: dict[str, Scan] = {}
    if settings.endpoints and settings.top:
        scans[TOP] = partial(_first_places, store, evidence, settings.top)
    if settings.endpoints and settings.p_hit < 1:
        scans[HIT] = partial(_likely_hits, store, evidence, settings.p_hit)
    queues = {(endpoint, kind): f"{endpoint.name}:{kind}" for endpoint in settings.endpoints for kind in scans}
    await together(
        keep_up(partial(_forget, store), _SCAN_SECONDS),
        *(
            _Trigger(store, kind, scan, [queues[endpoint, kind] for endpoint in settings.endpoints]).run()
            for kind, scan in scans.items()
        ),
        *(
            deliver(store.webhook_queues, [queues[endpoint, kind] for kind in scans], endpoint, settings.keys, monitor)
            for endpoint in settings.endpoints
        ),
    )


async def _forget(store: Store) -> None:
    """Drop what has expired. It goes by the earlier of two times some minutes apart, in case one is wrong."""

    async def now() -> int:
        return min(int((await store.meta()).get("clock", 0)), steady_time())

    before = await now()
    await asyncio.sleep(_FORGET_SECONDS)
    await store.webhook_queues.forget(min(before, await now()))


async def _first_places(store: Store, evidence: Evidence, k: int) -> AsyncIterator[list[_Match]]:
    """The first k items of each hot board. Items with no evidence are passed over, and take no rank."""
    await evidence.refresh()
    for topic in await store.topics():
        rank = 0
        async with aclosing(_hottest(store, topic, k)) as steps:
            async for ids in steps:
                matches = []
                for item, document in await _read(store, ids):
                    if rank < k and evidence.supports(item):
                        rank += 1
                        matches.append(_Match(item, document, {"topic": topic, "rank": rank}))
                yield matches
                if rank == k:
                    break


async def _hottest(store: Store, topic: str, k: int) -> AsyncGenerator[list[str], None]:
    """The ids of a hot board, best first and each once: the first k, and then ever more."""
    seen: set[str] = set()
    for depth in (k, *_DEPTHS):
        ids = await store.ranked(HOT, [topic], depth)
        unseen = [item_id for item_id in ids if item_id not in seen]
        seen.update(unseen)
        for start in range(0, len(unseen), _READ_AT_ONCE):
            yield unseen[start : start + _READ_AT_ONCE]
        if len(ids) < depth:
            return


async def _likely_hits(store: Store, evidence: Evidence, threshold: float) -> AsyncIterator[list[_Match]]:
    await evidence.refresh()
    for topic in await store.topics():
        async for ids in store.ranked_ids(topic, _READ_AT_ONCE):
            items = await _read(store, ids)
            yield [_Match(item, document, {}) for item, document in items if evidence.chance_of_hit(item) > threshold]


async def _read(store: Store, ids: Sequence[str]) -> list[tuple[ItemSummary, bytes]]:
    documents = await store.records([item_key(item_id) for item_id in ids])
    return [(_decode_summary(document), document) for document in documents if document]


class _Trigger:
    """Runs one scan again and again, and offers what it finds to each endpoint's queue."""

    def __init__(self, store: Store, kind: str, scan: Scan, queues: Sequence[str]) -> None:
        self._store = store
        self._kind = kind
        self._scan = scan
        self._offered: dict[str, set[str]] = {queue: set() for queue in queues}
        """What each queue took in the last round. It only saves work: the store decides what is new."""
        self._full: set[str] = set()

    async def run(self) -> None:
        await keep_up(self._round, _SCAN_SECONDS)

    async def _round(self) -> None:
        """The first round ever finds the queues closed, so what was on the boards by then is not announced."""
        window = parse_duration((await self._store.meta()).get("window", "0s"))
        offered: dict[str, set[str]] = {queue: set() for queue in self._offered}
        async for matches in _throttled(self._scan()):
            for queue, before in self._offered.items():
                new = [match for match in matches if match.item.id not in before]
                messages = [self._message(match, window) for match in new if match.item.id not in offered[queue]]
                if not messages or await self._offer(queue, messages):
                    offered[queue].update(match.item.id for match in matches)
        for queue in offered:
            await self._offer(queue, [], then_open=True)
        self._offered = offered

    async def _offer(self, queue: str, messages: Sequence[WebhookMessage], *, then_open: bool = False) -> bool:
        if await self._store.webhook_queues.offer(queue, messages, steady_time(), then_open=then_open):
            self._full.discard(queue)
            return True
        if queue not in self._full:
            logger.warning("webhook %s has %d messages pending, and takes no more for now", queue, MAX_PENDING)
            self._full.add(queue)
        return False

    def _message(self, match: _Match, window: int) -> WebhookMessage:
        document = msgspec.json.decode(match.document)
        data = match.details | {"item": {name: document.get(name) for name in Item.model_fields}}
        digest = sha256(f"{self._kind} {match.item.published} {match.item.id}".encode()).hexdigest()
        body = msgspec.json.encode({"type": self._kind, "timestamp": format_time(steady_time()), "data": data})
        # Not by its time of publication, which changes when a wrong clock is put right.
        subject = sha256(match.item.id.encode()).hexdigest()[:32]
        return WebhookMessage(
            id=f"msg_{digest[:32]}", body=body, remember_until=match.item.published + window + DAY, subject=subject
        )


async def _throttled(steps: AsyncIterator[list[_Match]]) -> AsyncIterator[list[_Match]]:
    """Large boards take longer, instead of more of a core."""
    throttle = Throttle(_SHARE_OF_A_CORE, _LONGEST_STEP_SECONDS, _SHORTEST_SLEEP_SECONDS)
    async for step in steps:
        step_seconds = throttle.step_seconds()
        yield step
        await throttle.sleep(step_seconds)
