import asyncio
import gc

import pytest
from aiokafka.errors import NodeNotReadyError

from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.producer import open_producer, send
from newspop_stream.kafka.client.topics import create_missing


@pytest.mark.parametrize("outage", ["refusing", "silent"])
def test_a_producer_that_cannot_flush_leaves_nothing_running(kafka, prefix, run, monkeypatch, caplog, outage):
    monkeypatch.setattr("newspop_stream.kafka.client.producer._STOP_SECONDS", 0.1)

    async def unanswered(*_, **__):
        await asyncio.sleep(3600 if outage == "silent" else 0)
        raise NodeNotReadyError

    async def left_running():
        await create_missing(Cluster(kafka), [prefix], [])
        before = asyncio.all_tasks()
        async with open_producer(Cluster(kafka)) as producer:
            await send(producer, prefix, [(None, b"sent", [])])
            producer.client.send = unanswered
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(send(producer, prefix, [(None, b"x" * 400_000, [])] * 4), 0.1)
        await asyncio.sleep(0.01)
        return asyncio.all_tasks() - before

    assert run(left_running()) == set()
    gc.collect()
    assert not [record for record in caplog.records if record.name == "asyncio"]
