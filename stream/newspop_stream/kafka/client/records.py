"""What we read from a Kafka record besides its message: its time, and our own headers."""

from aiokafka import ConsumerRecord

from newspop_stream.times import SECOND

DATA_ID = "newspop-data"
"""On a message that is sent again: it counts only for the data that rejected it, since any other reads the original."""
RESENT = "newspop-resent"
"""On a message that is sent again: the original's PARTITION@OFFSET, in the same topic."""

# As milliseconds these are in January 1970, and as seconds after 2001.
_SECONDS_MEANT = range(10**9, 10**10)


def arrival_of(record: ConsumerRecord, now: int) -> int:
    """A producer's clock may be wrong, and a record may have no time at all."""
    time: int = record.timestamp or 0
    if time < _SECONDS_MEANT.stop:
        time = time * SECOND if time in _SECONDS_MEANT else now
    return time if time < now else now


def is_in_seconds(record: ConsumerRecord) -> bool:
    return 0 < (record.timestamp or 0) < _SECONDS_MEANT.stop


def is_resent(record: ConsumerRecord) -> bool:
    return RESENT in dict(record.headers)
