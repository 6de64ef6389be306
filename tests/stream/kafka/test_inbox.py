from types import SimpleNamespace

from aiokafka import TopicPartition
from newspop_stream.kafka.inbox import Inbox

from newspop_stream.kafka.reader import Fetch, PartitionState


def taken(run, *spans):
    inbox, cursor = Inbox(), PartitionState(TopicPartition("news", 0), None)
    for start, end in spans:
        records = [SimpleNamespace(offset=offset, value=b"") for offset in range(start, end)]
        run(inbox.put([Fetch(cursor, start, end, records, 0, None, 0, False)]))
    return cursor, run(inbox.take())


def test_runs_that_wait_are_joined(run):
    _, [joined] = taken(run, (0, 2), (2, 2), (2, 3))
    assert (joined.start, joined.end, [record.offset for record in joined.records]) == (0, 3, [0, 1, 2])


def test_a_run_that_was_dropped_on_the_way_has_its_partition_read_again(run):
    cursor, runs = taken(run, (0, 2), (4, 6))
    assert (cursor.void, runs) == (True, [])
