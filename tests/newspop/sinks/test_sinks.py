import asyncio
import json
import shutil
from contextlib import asynccontextmanager, closing, suppress
from pathlib import Path

import pytest

import newspop
from newspop.live.embedded.driver import open_embedded
from newspop.sinks import kafka as kafka_sink
from newspop.sinks.kafka import KafkaSink
from newspop.sinks.protocol import Checkpoint
from newspop.sinks.recording import Recording
from newspop.sinks.tables import padded
from newspop_stream.errors import NewspopError, SinkUnavailable
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.client.producer import open_producer, send
from newspop_stream.kafka.client.topic_reader import open_topic_reader
from newspop_stream.runtime.settings import Settings
from tests.servers import Restartable, free_port, kafka_server

STORY = {"type": "news", "id": "a", "title": "Rates rise", "topic": "tech"}
LIKE = {"type": "feedback", "id": "a", "delta": 1}


@pytest.fixture(params=["file", "run", "kafka"])
def open_sink(request, prefix):
    @asynccontextmanager
    async def open_file():
        with closing(Recording(Path("out.jsonl"))) as recording:
            yield recording

    if request.param == "file":
        return open_file
    if request.param == "run":
        return lambda: open_embedded(Path("data"), Settings(frozen=True))
    cluster = Cluster(request.getfixturevalue("kafka"))
    return lambda: KafkaSink(cluster, prefix, InputTopics.of(prefix))


def test_each_source_resumes_from_its_own_latest_checkpoint(open_sink):
    async def scenario():
        async with open_sink() as sink:
            assert [await sink.resume(name) for name in ("one", "two")] == [None, None]
            await sink.send([STORY])
            for name, cursor in (("one", 1), ("two", 7), ("one", 2)):
                await sink.send([LIKE, LIKE], Checkpoint(name, {"cursor": cursor}))
        async with open_sink() as sink:
            return [await sink.resume(name) for name in ("one", "two")]

    assert asyncio.run(scenario()) == [{"cursor": 2}, {"cursor": 7}]


def test_a_table_is_the_sum_of_the_changes_that_went_with_messages(open_sink):
    large = {f"key {n}": ["é" * 500, n] for n in range(3000)}

    async def scenario():
        async with open_sink() as sink:
            assert await sink.restore("one") == Checkpoint("one", None, {})
            await sink.restore("two")
            await sink.send([LIKE], Checkpoint("one", 1, {"a": 1, "b": [2], "c": 0}))
            await sink.send(padded([STORY], large, STORY), Checkpoint("two", 7, large))
            await sink.send([LIKE], Checkpoint("one", 2, {"a": None, "b": "new", "never set": None}))
            await sink.send([LIKE], Checkpoint("one", 3))
            await sink.send([], Checkpoint("one", 4, {"c": None}))
        async with open_sink() as sink:
            return await sink.restore("one"), await sink.restore("two"), await sink.resume("one")

    assert asyncio.run(scenario()) == (("one", 3, {"b": "new", "c": 0}), ("two", 7, large), 3)


def test_a_recording_spreads_changes_over_rows_that_can_be_read():
    checkpoint = Checkpoint("likes", 1, dict.fromkeys(map(str, range(3000)), "x" * 1000))
    with closing(Recording(Path("out.jsonl"))) as recording:
        with pytest.raises(NewspopError, match="need 16 messages"):
            asyncio.run(recording.send([STORY], checkpoint))
        asyncio.run(recording.send([STORY, *[LIKE] * 15], checkpoint))
    assert newspop.replay("out.jsonl")["tech"][0]["count"] == 15


def test_after_a_crash_a_table_comes_from_the_snapshot_and_the_journal():
    async def scenario():
        async with open_embedded(Path("data"), Settings(frozen=True)) as engine:
            await engine.send([LIKE], Checkpoint("likes", 1, {"a": 1, "b": 2}))
            await engine.save()
            await engine.send([LIKE], Checkpoint("likes", 2, {"a": None, "c": 3}))
            shutil.copytree("data", "crashed", ignore=shutil.ignore_patterns("socket"))
        async with open_embedded(Path("crashed"), Settings(frozen=True)) as engine:
            return await engine.restore("likes")

    assert asyncio.run(scenario()) == ("likes", 2, {"b": 2, "c": 3})


def test_an_open_transaction_of_another_source_hides_no_checkpoint(kafka, prefix):
    async def scenario():
        async with (
            KafkaSink(Cluster(kafka), prefix, InputTopics.of(prefix)) as sink,
            open_producer(Cluster(kafka), transactional_id=prefix) as other,
        ):
            await sink.restore("likes")
            await other.begin_transaction()
            await send(other, f"{prefix}.checkpoints", [(b"%d" % n, b"1", []) for n in range(20)])
            await sink.send([LIKE], Checkpoint("likes", 1, {"a": 1}))
            restoring = asyncio.create_task(sink.restore("likes"))
            await asyncio.wait([restoring], timeout=2)
            await other.abort_transaction()
            return await restoring

    assert asyncio.run(scenario()) == ("likes", 1, {"a": 1})


def test_a_file_cut_anywhere_keeps_a_batch_only_with_its_checkpoint(monkeypatch):
    monkeypatch.setattr("newspop.sinks.tables._PART_BYTES", 15)
    path = Path("out.jsonl")
    with closing(Recording(path)) as recording:
        asyncio.run(recording.send([STORY]))
        for cursor in (3, 6):
            asyncio.run(recording.send([LIKE] * 3, Checkpoint("likes", cursor, {str(cursor - n): 1 for n in range(3)})))
    whole = path.read_bytes()
    assert newspop.replay(path)["tech"][0]["count"] == 6
    for size in range(len(whole) + 1):
        path.write_bytes(whole[:size])
        with closing(Recording(path)) as recording:
            likes = sum("delta" in json.loads(line) for line in recording.lines())
            assert likes == (asyncio.run(recording.resume("likes")) or 0)
            assert likes == len(asyncio.run(recording.restore("likes")).changes)


@pytest.mark.parametrize("content", ["id,title\n1,Rates rise\n", "my notes", '{"id": 1}'])
def test_a_file_that_is_not_ours_is_left_as_it_was(content):
    (path := Path("out.jsonl")).write_text(content)
    with pytest.raises(NewspopError, match="name a new file"):
        Recording(path)
    assert path.read_text() == content


def test_a_second_collector_of_one_source_shuts_the_first_out(kafka, prefix):
    async def scenario():
        where = Cluster(kafka), prefix, InputTopics.of(prefix)
        async with KafkaSink(*where) as first, KafkaSink(*where) as second:
            await first.resume("likes")
            await first.send([LIKE], Checkpoint("likes", 1))
            assert await second.resume("likes") == 1
            with pytest.raises(SinkUnavailable):
                await first.send([LIKE], Checkpoint("likes", 2))
            assert await second.resume("likes") == 1

    asyncio.run(scenario())


def test_a_broker_that_goes_away_is_reported_and_then_has_each_increment_once(tmp_path, prefix, monkeypatch):
    async def scenario(broker):
        cluster = Cluster(broker.address)
        async with KafkaSink(cluster, prefix, InputTopics.of(prefix)) as sink:
            for source in ("timed", "cancelled"):
                await sink.resume(source)
                await sink.send([LIKE], Checkpoint(source, 1))
            broker.kill()
            cancelled = asyncio.create_task(sink.send([LIKE], Checkpoint("cancelled", 2)))
            await asyncio.sleep(0)
            with monkeypatch.context() as patch:
                patch.setattr(kafka_sink, "_TIMEOUT_SECONDS", 1)
                timed = asyncio.create_task(sink.send([LIKE], Checkpoint("timed", 2)))
                assert (await asyncio.wait([timed], timeout=20))[0]
            assert isinstance(timed.exception(), SinkUnavailable)
            cancelled.cancel()
            assert (await asyncio.wait([cancelled], timeout=20))[0]

            await asyncio.to_thread(broker.start)
            for source in ("timed", "cancelled"):
                async with asyncio.timeout(120):
                    while await resumed(sink, source) is None:  # noqa: ASYNC110
                        await asyncio.sleep(0.5)
                assert await sink.resume(source) == 1
                await sink.send([LIKE], Checkpoint(source, 2))
                assert await sink.resume(source) == 2
        async with open_topic_reader(cluster, [f"{prefix}.feedback"]) as browser:
            return sum([len(records) async for records in browser.everything()])

    async def resumed(sink, source):
        with suppress(SinkUnavailable):
            return await sink.resume(source)

    with Restartable(kafka_server, tmp_path) as broker:
        assert asyncio.run(scenario(broker)) == 4


def test_a_message_with_no_type_is_named_as_the_fault(prefix):
    sink = KafkaSink(Cluster(f"127.0.0.1:{free_port()}"), prefix, InputTopics.of(prefix))
    with pytest.raises(NewspopError, match="type is not one of news, feedback, post"):
        asyncio.run(sink.send([{"id": "a", "delta": 1}]))
