"""A race that real servers cannot be made to lose on demand."""

from unittest.mock import AsyncMock, Mock

from aiokafka import TopicPartition

from newspop_stream.kafka.client.inputs import InputTopics
from newspop_stream.kafka.reader import Reader
from newspop_stream.times import DAY


def test_an_answer_that_lay_unread_during_a_pause_does_not_move_the_clock_past_the_backlog(run, monkeypatch):
    monkeypatch.setattr("newspop_stream.kafka.reader._IDLE_REPORT_MS", 0)
    partition = TopicPartition("p.news", 0)
    offsets = AsyncMock(return_value={partition: 0})
    consumer = Mock(beginning_offsets=offsets, end_offsets=offsets, getmany=AsyncMock(return_value={}))
    consumer.position = AsyncMock(return_value=0)
    consumer.highwater.return_value, consumer.partitions_for_topic.return_value = 0, [0]
    reader = Reader(InputTopics.of("p"), AsyncMock(return_value={}))

    def time_after_an_empty_answer(read_at):
        consumer.last_poll_timestamp.return_value = read_at
        [found] = run(reader.read(consumer, [partition]))
        return found.read_to_end_at

    assert [time_after_an_empty_answer(at) for at in (1000, 1050, 3 * DAY, 3 * DAY + 50)] == [0, 1000, 1050, 3 * DAY]
