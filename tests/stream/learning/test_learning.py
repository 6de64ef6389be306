import asyncio
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from sklearn.base import clone

from newspop.offline.training import fit
from newspop_models.forecast.next_hour import BoostedGain
from newspop_models.model_file import dump_scorer, load_model
from newspop_models.paper1.baselines import SourceAverage
from newspop_models.paper1.recipe import Recipe
from newspop_models.paper2.gain import PaperGain
from newspop_models.per_topic import PerTopic
from newspop_models.training.accuracy import Accuracy
from newspop_models.training.rounds import Round
from newspop_models.training.schedule import LearnerOffsets
from newspop_stream.engine.engine import Engine
from newspop_stream.engine.scoring.model_input import training_set_of
from newspop_stream.errors import StoreUnavailable
from newspop_stream.learning.learner import Learner
from newspop_stream.learning.model_files import ModelFile
from newspop_stream.learning.registry import KEPT_VERSIONS, Registry, seed
from newspop_stream.learning.serving import KeptModel
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.replay import Replay
from newspop_stream.stores.memory import MemoryStore
from tests import audience
from tests.stream.scenario import DAY, GRACE, HORIZON, START

HORIZON_SECONDS = HORIZON / 1000


async def played(events, *, store=None, scorer=None, learn=True, batch_size=2000, until=None):
    replay = Replay(Engine(store or MemoryStore(), Rules(), scorer), batch_size, learn=learn)
    outcomes = [outcome async for outcome in replay.run(events, until)]
    return [c for o in outcomes for c in o.changes], [e for o in outcomes for e in o.examples]


def play(events, **settings):
    return asyncio.run(played(events, **settings))


def settled(size, **settings):
    events = audience.events(size, **settings)
    return play(events, learn=False, until=events[-1].arrival + DAY + GRACE)[1]


@cache
def trained():
    return fit(settled(600, seed=9), Rules())


@cache
def learning_run():
    return play(audience.events(600))


def log_error(examples):
    return np.sqrt(np.mean([(np.log1p(e.predicted) - np.log1p(e.count)) ** 2 for e in examples]))


def test_from_a_cold_start_it_learns_what_is_popular():
    _, examples = learning_run()
    assert log_error(examples[-100:]) < 0.75 * log_error(play(audience.events(600), learn=False)[1][-100:])


def test_two_replays_are_identical_whatever_their_store_and_batch_size(run, redis_store):
    assert run(played(audience.events(600), store=redis_store, batch_size=37)) == learning_run()


@pytest.mark.parametrize("cut", [5 * DAY - 1, 5 * DAY, 7 * DAY + 12_345])
def test_cutting_off_the_future_changes_no_earlier_score(cut):
    past = [event for event in audience.events(600) if event.arrival <= START + cut]
    changes, _ = play(past, until=START + cut)
    assert changes == [change for change in learning_run()[0] if change.at.timestamp() * 1000 <= START + cut]


@pytest.mark.parametrize("recipe", [None, "mars"])
def test_after_a_sudden_shift_a_learning_model_recovers_and_a_frozen_one_does_not(recipe):
    scorer = fit(settled(600, seed=9), Rules(), PerTopic(Recipe(recipe))) if recipe else trained()
    events = audience.events(1400, lambda number: "Volcano" if number < 400 else "Comet", ages=[HORIZON])
    store = MemoryStore()
    learning, frozen = (play(events, scorer=scorer, store=s, learn=bool(s))[1] for s in (store, None))
    before = log_error(frozen[:400])
    assert log_error(frozen[-200:]) > 2 * before
    assert log_error(learning[-200:]) < 1.3 * before
    assert "model:drift_at" in asyncio.run(store.stats())


def test_a_candidate_that_does_worse_on_recent_items_is_not_promoted():
    """The older items in this round are misleading; the latest are like those that the model knows."""
    lessons = training_set_of(settled(600, favourite=lambda number: "Comet" if number < 300 else "Volcano"))
    round_ = Round(trained(), lessons, len(lessons), LearnerOffsets())
    round_.run()
    assert round_.scorer.model is trained().model
    assert round_.offsets.model == 0


@pytest.mark.parametrize("recipe", [None, "mars"])
def test_one_absurd_count_does_not_wreck_the_model(recipe):
    lessons = training_set_of(settled(900))
    poisoned = replace(lessons, counts=np.where(np.arange(len(lessons)) == 17, 1e15, lessons.counts))
    poor = fit(settled(40, favourite=lambda number: "Comet"), Rules(), Recipe(recipe) if recipe else None)
    errors = []
    for given in (lessons, poisoned):
        round_ = Round(poor, given, len(given), LearnerOffsets())
        round_.run()
        assert round_.scorer.model is not poor.model
        errors.append(np.abs(np.log1p(round_.scorer.model.predict(lessons.items)) - np.log1p(lessons.counts)).mean())
    assert errors[1] < 1.25 * errors[0]


@pytest.mark.parametrize(
    "feed",
    [{}, {"increments": True}, {"ages": audience.READING_AGES[1::5]}, {"delay": 600_000}],
    ids=["totals", "increments", "sparse", "late"],
)
def test_learned_forecasts_beat_the_count_so_far_and_their_intervals_hold(feed):
    _, examples = play(audience.events(1800, **feed))
    accuracy = Accuracy.of_backtest(training_set_of(examples), HORIZON_SECONDS, warm_up=900)
    errors = {(row["age"], row["method"]): row.get("rmsle") for row in accuracy.by_age()}
    assert errors[3600, "newspop"] < 0.4 * min(errors[0, "newspop"], errors[3600, "count so far"])
    for row in accuracy.intervals():
        if row["age"] in (0, 3600, 3 * 3600):
            assert row["coverage"] == pytest.approx(0.8, abs=0.07)
            assert row["mean_p_hit"] == pytest.approx(row["share_of_hits"], abs=0.05)


class Dying:
    """A store whose user is killed at the learner's one write: before it, or just after."""

    def __init__(self, store, after):
        self._store, self._after = store, after

    def __getattr__(self, name):
        return getattr(self._store, name)

    async def update_registry(self, update):
        if self._after:
            await self._store.update_registry(update)
        raise StoreUnavailable


@pytest.mark.parametrize("after", [False, True], ids=["before its write", "after its write"])
def test_a_learner_that_dies_ends_with_the_same_model_as_one_that_does_not(run, store, after):
    undisturbed = MemoryStore()
    for each in (store, undisturbed):
        run(played(audience.events(400), store=each, learn=False))
    run(Learner(undisturbed, HORIZON).learn())

    with pytest.raises(StoreUnavailable):
        run(Learner(Dying(store, after), HORIZON).learn())
    successor = Learner(store, HORIZON)
    assert run(successor.is_due()) != after
    if not after:
        run(successor.learn())
    assert run(store.registry()) == run(undisturbed.registry())
    assert run(store.model_file(1)) == run(undisturbed.model_file(1))


def test_of_two_learners_at_once_only_one_is_heard(run, store):
    first, second = run(Registry.read(store)), run(Registry.read(store))
    first.add(b"first", "one", START)
    second.add(b"second", "other", START)
    assert (run(first.save()), run(second.save())) == (True, False)
    assert run(store.model_file(1)) == b"first"


def test_a_seed_never_replaces_a_stored_model(run, store):
    for file in (b"\xfffirst", b"second"):
        registry = run(seed(store, file, START))
    assert run(registry.file(registry.version(None))) == b"\xfffirst"


def test_only_the_latest_versions_are_kept(run, store):
    for number in range(KEPT_VERSIONS + 2):
        registry = run(Registry.read(store))
        registry.add(b"model %d" % number, "test", START)
        run(registry.save())
    assert [run(store.model_file(number)) for number in (2, 3)] == [None, b"model 2"]
    assert run(store.stats())["model:version"] == str(KEPT_VERSIONS + 2)


def test_a_frozen_learner_measures_accuracy_and_makes_no_version(run, store):
    run(played(audience.events(400), store=store, learn=False))
    assert run(Learner(store, HORIZON, frozen=True).learn()) is None
    stats = run(store.stats())
    assert "model:version" not in stats
    assert float(stats["accuracy:3h:count-so-far:ndcg10"]) > float(stats["accuracy:3h:newest-first:ndcg10"])


def test_training_caps_an_absurd_count_too():
    examples = settled(400)
    examples[17].count = 1e15
    model = fit(examples, Rules(), SourceAverage()).model
    assert model.predict(training_set_of(examples).items).max() < 200


def test_a_recipe_that_was_tuned_is_refitted_with_its_settings_on_however_short_a_span():
    tuned = fit(settled(600), Rules(), Recipe("svm", search=True))
    stored = load_model(dump_scorer(tuned))
    lessons = training_set_of(settled(100))
    assert clone(stored.model).fit(lessons.items, lessons.counts).tuned_ == tuned.model.tuned_


def test_a_worker_keeps_its_model_when_the_new_version_cannot_be_read(run, store, caplog):
    given = trained()
    model = KeptModel(store, HORIZON, ModelFile(dump_scorer(given), given))
    assert run(model.update()) is given
    registry = run(Registry.read(store))
    registry.add(b"from a later release", "test", START)
    run(registry.save())
    assert run(model.update()) is None
    assert "keeping the version in use" in caplog.text


def test_the_next_hours_gain_is_learned_while_running_and_a_choice_of_the_papers_model_stands():
    def hourly_after(scorer):
        store = MemoryStore()
        if scorer:
            asyncio.run(seed(store, dump_scorer(scorer), START))
        play(audience.events(300), store=store, scorer=scorer)
        return load_model(asyncio.run(store.model_file(asyncio.run(Registry.read(store)).serving.number))).hourly

    assert isinstance(hourly_after(None), BoostedGain)
    assert isinstance(hourly_after(fit(settled(60, seed=9), Rules(), hourly=PaperGain(max_rows=300))), PaperGain)
