import random
import tracemalloc
from contextlib import closing

import msgspec
import pytest

from newspop.files.row_events import Line
from newspop.files.spool import Spool
from tests.stream.scenario import feedback, news


@pytest.mark.parametrize("events_in_memory", [1, 7, 600, 1200, 10_000])
def test_events_come_back_whole_and_in_stable_order_however_many_spill(events_in_memory):
    rng = random.Random(1)
    events = []
    for number in range(400):
        events += [
            news(number, at=rng.randrange(20), url="example.com/é", topic=["x", "y"], updated_at=number),
            feedback(number, at=rng.randrange(20), delta=0.1, position=3),
            news(number, at=rng.randrange(20), deleted=True),
        ]
    expected = sorted(events, key=lambda event: event.arrival)
    with closing(Spool(events_in_memory)) as spool:
        for event in events:
            spool.add(event)
        assert (len(spool), spool.last_arrival) == (1200, expected[-1].arrival)
        assert list(spool) == list(spool) == expected
        assert {event.origin.topic for event in spool} == {"scenario"}


def test_long_texts_do_not_pile_up_in_memory():
    tracemalloc.start()
    with closing(Spool(events_in_memory=2000)) as spool:
        for number in range(200):
            spool.add(msgspec.structs.replace(news(), headline=f"{number}" + "x" * 100_000, origin=Line("file", 1)))
        assert sum(1 for _ in spool) == 200
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10_000_000
