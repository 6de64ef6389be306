"""Carry the reports of a collector, which has no Redis, through `newspop.reports`. A fault here stops nothing else."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, suppress

import msgspec
from aiokafka import AIOKafkaProducer, ConsumerRecord

from newspop_stream.kafka.client.cluster import REQUEST_TIMEOUT_MS, Cluster
from newspop_stream.kafka.client.producer import open_producer, send
from newspop_stream.kafka.client.topic_reader import open_topic_reader
from newspop_stream.kafka.client.topics import create_missing
from newspop_stream.stores.protocol import Store
from newspop_stream.stores.reports import Report
from newspop_stream.times import HOUR, SECOND

logger = logging.getLogger(__name__)

_SHORT_LIVED = {"retention.ms": str(HOUR), "segment.ms": str(HOUR)}
_READ_AT_FIRST = 40
_LEAD_CHECK_SECONDS = 0.5
_RETRY_SECONDS = 10.0


class _Topic:
    def __init__(self, cluster: Cluster, prefix: str) -> None:
        self._cluster = cluster
        self._name = f"{prefix}.reports"
        self._is_failing = False

    async def _create(self) -> None:
        await create_missing(self._cluster, [self._name], configs=_SHORT_LIVED)

    def _warn_once(self, error: Exception) -> None:
        if not self._is_failing:
            cause = str(error) or "Kafka does not answer"
            logger.warning("status cannot follow the feeds of `collect` through %s: %s", self._name, cause)
        self._is_failing = True


class ReportWriter(_Topic, AbstractAsyncContextManager["ReportWriter"]):
    """It connects when it is first used, and again after a failure."""

    def __init__(self, cluster: Cluster, prefix: str) -> None:
        super().__init__(cluster, prefix)
        self._producer: AIOKafkaProducer | None = None
        self._connection = AsyncExitStack()

    async def publish(self, process: str, report: Report) -> None:
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT_MS / SECOND):
                if not self._producer:
                    await self._create()
                    opening = open_producer(self._cluster, idempotent=False)
                    self._producer = await self._connection.enter_async_context(opening)
                await send(self._producer, self._name, [(process.encode(), msgspec.json.encode(report), [])])
            self._is_failing = False
        except Exception as error:
            self._warn_once(error)
            await self._disconnect()

    async def _disconnect(self) -> None:
        self._producer = None
        with suppress(Exception):
            await self._connection.aclose()

    async def __aexit__(self, *_: object) -> None:
        await self._disconnect()


class ReportReader(_Topic):
    async def keep_copying(self, store: Store, leads: Callable[[], bool]) -> None:
        while True:
            try:
                if leads():
                    await self._copy_while(leads, store)
            except Exception as error:
                self._warn_once(error)
                await asyncio.sleep(_RETRY_SECONDS)
            await asyncio.sleep(_LEAD_CHECK_SECONDS)

    async def _copy_while(self, leads: Callable[[], bool], store: Store) -> None:
        await self._create()
        async with open_topic_reader(self._cluster, [self._name]) as browser:
            await self._copy(await browser.latest(_READ_AT_FIRST), store)
            async for records in browser.between(None, None):
                if not leads():
                    return
                await self._copy(records, store)

    async def _copy(self, records: Iterable[ConsumerRecord], store: Store) -> None:
        latest = {}
        for record in records:
            if record.key and record.value:
                with suppress(msgspec.DecodeError, UnicodeError):
                    latest[record.key.decode()] = msgspec.json.decode(record.value, type=Report)
        for process, report in latest.items():
            await store.report(process, report)
            self._is_failing = False
