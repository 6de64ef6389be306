"""The learner's figures are those of a backtest on the same items."""

import random
from functools import cache

import msgspec
import pytest

from newspop_models.training.accuracy import Accuracy
from newspop_stream.engine.outputs import Example
from newspop_stream.engine.scoring.model_input import training_set_of
from newspop_stream.learning.learner import Learner
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import Commit
from tests import audience
from tests.stream.learning.test_learning import played
from tests.stream.scenario import DAY, HORIZON, HOUR, START

JUDGED = 150
QUEUED = 500


@pytest.fixture(autouse=True)
def small_limits(monkeypatch):
    monkeypatch.setattr("newspop_stream.learning.learner.RECENT", JUDGED)
    for module in ("learning.learner", "stores.memory", "stores.redis.plan"):
        monkeypatch.setattr(f"newspop_stream.{module}.MAX_QUEUED_EXAMPLES", QUEUED)


@cache
def settled(size, per_day, sources=7):
    """Each source has its own level, and counts grow tenfold after the first hour. They settle out of order."""
    generator, examples = random.Random(0), []
    for number in range(size):
        source = generator.randrange(sources)
        count = round(generator.lognormvariate(4 + source % 7 / 2, 0.3))
        published = START + number * DAY // per_day - generator.randrange(HOUR)
        trail, held = [3600, count / 10, -1], [(0, 50.0, 10.0, 500.0, 0.1)]
        examples.append(
            Example(str(number), "T", None, ["news"], f"s{source}", None, published, 50, count, trail, held)
        )
    return examples


async def queue(store, examples):
    documents = [msgspec.json.encode(example) for example in examples]
    await store.commit(Commit(START, START, examples=documents, stats={"examples": len(documents)}))


async def measure_in_rounds(store, examples, per_round):
    for first in range(0, len(examples), per_round):
        await queue(store, examples[first : first + per_round])
        await Learner(store, HORIZON, frozen=True).learn()
    return await live(store)


async def live(store):
    return {name: value for name, value in (await store.stats()).items() if name.startswith("accuracy:")}


def backtest(examples):
    return Accuracy.of_backtest(training_set_of(examples), HORIZON / 1000, len(examples) - JUDGED).as_stats()


@pytest.mark.parametrize(
    ("size", "per_day", "per_round"),
    [(400, 3, 30), (900, 150, 70), (4000, 1200, 400)],
    ids=["a few a day", "the judged span under a horizon", "the whole queue spans under a horizon"],
)
def test_live_accuracy_is_the_backtests_at_any_traffic(run, store, size, per_day, per_round):
    examples = settled(size, per_day)
    figures = run(measure_in_rounds(store, examples, per_round))
    assert figures == backtest(examples)
    assert float(figures["accuracy:1h:szabo-huberman:rmsle"]) < 0.1
    assert float(figures["accuracy:0h:source-average:rmsle"]) < 0.4


def test_a_learner_that_also_learns_agrees_with_the_backtest(run, monkeypatch):
    monkeypatch.setattr("newspop_stream.stores.memory.MAX_QUEUED_EXAMPLES", 300)
    store = MemoryStore()
    _, examples = run(played(audience.events(600), store=store))
    run(Learner(store, HORIZON).learn())
    assert run(live(store)) == backtest(examples)


def test_baselines_whose_write_was_lost_catch_up_from_the_queue(run, monkeypatch):
    store, examples = MemoryStore(), settled(900, 150)
    run(measure_in_rounds(store, examples[:500], 100))
    with monkeypatch.context() as patch:
        patch.setattr(Learner, "_save_baselines", lambda *_: store.registry())
        run(measure_in_rounds(store, examples[500:800], 100))
    assert run(measure_in_rounds(store, examples[800:], 100)) == backtest(examples)


def test_what_is_kept_for_the_baselines_stops_growing_however_many_the_sources(run, monkeypatch):
    monkeypatch.setattr("newspop_models.training.accuracy_baselines._MOST_SOURCES", 200)
    store, examples = MemoryStore(), settled(3000, 100, sources=2000)
    run(measure_in_rounds(store, examples[:1000], 250))
    size = len(run(store.model_file(0)))
    assert run(measure_in_rounds(store, examples[1000:], 250)) == backtest(examples)
    assert len(run(store.model_file(0))) < 1.1 * size
