import asyncio
import json

import pytest

from newspop_stream.errors import NewspopError
from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.dead_letters import DeadLetters
from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.client.topics import create_missing
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.times import HOUR, format_time, wall_time


def test_rejected_messages_are_shown_and_sent_again_once_each_as_the_mapping_is_fixed(live, newspop):
    def rejected(*options):
        return newspop("rejected", "--kafka", live.kafka.address, "--prefix", live.prefix, *options)

    earlier = (wall_time() - 2 * HOUR) // 1000 * 1000
    live.kafka.send(live.topics.news, [{"id": "a", "name": "Rates rise", "topic": "tech"}], timestamp_ms=earlier)
    live.kafka.send(live.topics.feedback, [{"id": "a", "likes": 3}] * 2 + [b"\xff\x1b[2J"])
    worker = live.start_worker()
    live.wait_for(lambda: live.stat("rejected") == 4 and not live.unsent())
    worker.terminate()
    # The relay promises at least once.
    copy = next(record for record in live.kafka.read(live.topics.rejected) if b"likes" in record.value)
    live.kafka.send(live.topics.rejected, [copy.value], headers=list(copy.headers), partition=copy.partition)

    listing = rejected()
    assert f"{format_time(earlier)} {live.topics.news}:" in listing.stdout
    assert "title is required" in listing.stdout
    assert "\x1b" not in listing.stdout
    assert listing.stderr == "4 rejected messages\n"

    titles, likes = ("--field", "title=name"), ("--field", "delta=likes")
    worker.wait(30)
    live.start_worker(*titles, *likes)
    assert "1 would now parse" in rejected(*titles).stderr
    assert rejected("--resend", *titles).stderr == "sent 1 message again; 3 still bad, and kept\n"
    assert rejected("--resend", *titles, *likes).stderr == "sent 2 messages again; 1 still bad, and kept\n"
    assert rejected("--resend", *titles, *likes).stderr == "sent 0 messages again; 1 still bad, and kept\n"

    live.wait_for(lambda: live.stat("feedback") == 2 and live.item("a").get("count") == 6)
    assert live.item("a")["published_at"] == format_time(earlier)
    [left] = map(json.loads, rejected("--json").stdout.splitlines())
    assert left["value"] == "\\xff\x1b[2J"

    # A rebuild can read the originals, so it must pass over the copies.
    live.redis.flushall()
    live.kafka.send(live.topics.feedback, [{"id": "a", "likes": 1}])
    live.wait_for(lambda: live.stat("feedback") >= 3 and live.kafka.group_lag() == 0)
    assert (live.stat("news"), live.item("a")["count"]) == (1, 7)


def plant(live, partition, offset=0, topic=None):
    """A rejected increment, as the relay writes it."""
    origin = {"reason": "bad", "topic": topic or live.topics.feedback, "partition": 0, "offset": offset}
    headers = [
        (name, str(value).encode()) for name, value in (origin | {"timestamp": wall_time() // HOUR * HOUR}).items()
    ]
    live.kafka.send(live.topics.rejected, [{"id": "a", "delta": 3}], headers=headers, partition=partition)


def resend(live, newspop):
    place = "--kafka", live.kafka.address, "--prefix", live.prefix
    return newspop("rejected", *place, "--resend")


def test_copies_in_other_partitions_are_not_sent_by_a_later_resend(live, newspop):
    for offset in range(4):
        plant(live, offset, offset)
    assert "sent 4 messages" in resend(live, newspop).stderr
    for offset in range(4):
        plant(live, (offset + 1) % 4, offset)
    assert "sent 0 messages" in resend(live, newspop).stderr


def test_a_message_that_its_topic_refuses_stays_pending(live):
    cluster, compacted = Cluster(live.kafka.address), f"{live.prefix}.compacted"
    asyncio.run(create_missing(cluster, [compacted], configs={"cleanup.policy": "compact"}))
    plant(live, 0, topic=compacted)
    rejects = DeadLetters(cluster, live.prefix, InputTopics.of(live.prefix, feedback=[compacted]), FieldMapping())

    async def count_pending():
        return sum([len(some) async for some in rejects.pending()])

    with pytest.raises(NewspopError, match=f"cannot write to {compacted}"):
        asyncio.run(rejects.resend(lambda _: None))
    assert asyncio.run(count_pending()) == 1


def test_a_recording_holds_a_resent_increment_once(live, newspop, tmp_path):
    live.kafka.send(live.topics.feedback, [{"id": "a", "delta": 3}], partition=0)
    plant(live, 0)
    resend(live, newspop)
    assert len(live.kafka.read(live.topics.feedback)) == 2
    out = tmp_path / "incident.jsonl"
    newspop("record", "--kafka", live.kafka.address, "--prefix", live.prefix, "--until", "now", "--out", out)
    assert len(out.read_text().splitlines()) == 1
