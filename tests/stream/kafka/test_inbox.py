from types import SimpleNamespace

from aiokafka import TopicPartition

from newspop_stream.kafka.agents import Inbox
from newspop_stream.kafka.partition import Fetch, PartitionState
from newspop_stream.kafka.resuming import StartOffset


def taken(run, *spans):
    inbox = Inbox()
    state = PartitionState(TopicPartition("news", 0), None, StartOffset(0))
    for start, end in spans:
        records = [SimpleNamespace(offset=offset, value=b"") for offset in range(start, end)]
        run(inbox.put([Fetch(state, start, end, records)]))
    return state, run(inbox.take())


def test_fetches_that_wait_are_joined(run):
    _, [joined] = taken(run, (0, 2), (2, 2), (2, 3))
    assert (joined.start, joined.end, [record.offset for record in joined.records]) == (0, 3, [0, 1, 2])


def test_a_fetch_that_was_dropped_on_the_way_has_its_partition_read_again(run):
    state, fetches = taken(run, (0, 2), (4, 6))
    assert (state.is_valid, fetches) == (False, [])
