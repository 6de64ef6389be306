"""In whatever order the partitions are read, an item ends as it does in a replay."""

import json
import random

import pytest

from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import Commit
from tests.stream.scenario import HOUR, Scenario, feedback, news


class Telling:
    """A forecast that gives away the age and the whole trail that it was made from."""

    def predict(self, trails):
        sums = [trails.points[start:end].sum() for start, end in zip(trails.starts, trails.ends, strict=True)]
        return trails.counts() + trails.ages + sums


LINK = "https://a.example/story"
KINDS = {
    "increments": lambda at, rng: {"delta": rng.randrange(5), "platform": rng.choice("xy")},
    "totals": lambda at, rng: {"count": at // 1000 + rng.randrange(500)},
    "totals by id and by link": lambda at, rng: {"count": at // 1000, **rng.choice([{}, {"url": LINK}])},
    "several totals": lambda at, rng: {"count": at // 1000, "platform": rng.choice("xyz")},
}


@pytest.mark.parametrize("hours", [5, 30, 53])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("seed", range(10))
def test_the_order_of_partitions_changes_no_score_trail_or_held_estimate(run, seed, kind, hours):
    rng, end = random.Random(seed), hours * HOUR
    times = sorted(rng.sample(range(1000, end, 1000), 60))
    readings = [feedback(at=at, **KINDS[kind](at, rng)) for at in times]
    items = [news(url=LINK), news(at=rng.randrange(min(end, 2 * HOUR)), topic="edited")]
    partitions = {name: [] for name in "xyz"}
    for reading in readings:
        partitions[rng.choice("xyz")].append(reading)

    calm = Scenario(MemoryStore(), run, forecaster=Telling()).send(*items, *readings).until(end)
    backlog = Scenario(MemoryStore(), run, forecaster=Telling())
    for name, events in {"news": items, **partitions}.items():
        backlog.read(name, *events, to=end + 1, among=["news", *partitions])
    for name in ("state", "score", "count", "trail", "held"):
        assert backlog.item()[name] == calm.item()[name], name


def test_an_item_that_was_stored_without_its_platforms_trails_takes_a_late_total(run):
    s = Scenario(MemoryStore(), run)
    readings = feedback(at=HOUR, count=5, platform="x"), feedback(at=5 * HOUR, count=7, platform="y")
    s.read("ahead", news(), *readings, to=5 * HOUR, among=["ahead", "behind"])
    stored = s.item()
    for tally in stored["tallies"].values():
        del tally["trail"]
    run(s.store.commit(Commit(0, 0, records={"item:a": json.dumps(stored).encode()})))
    s.read("behind", feedback(at=2 * HOUR, count=6, platform="x"), to=5 * HOUR, among=["ahead", "behind"])
    assert s.item()["count"] == s.item()["trail"][-2] == 13
