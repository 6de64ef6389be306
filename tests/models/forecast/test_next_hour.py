import json
import pkgutil
from functools import cache

import numpy as np
import pytest

from newspop_models import model_file
from newspop_models.data.ages import extend_trail
from newspop_models.data.trails import Trails
from newspop_models.data.training_set import TrainingSet
from newspop_models.forecast.next_hour import BoostedGain, Context, FadingGain, hourly_examples
from newspop_models.paper2.gain import PaperGain
from tests.models.samples import item_table

HOUR = 3600
HORIZON = 48 * HOUR


def trails_of(trails, ages, predicted=10.0):
    size = len(trails)
    return Trails.of(trails, np.zeros(size) + ages, np.zeros(size) + predicted, np.zeros(size))


def training_set(trails, counts):
    return TrainingSet(
        item_table(["a"] * len(trails)), np.array(counts, float), trails_of(trails, 0), np.zeros(len(trails))
    )


def steady(pace, hours, first=600):
    trail = []
    for age in range(int(first), int(hours * HOUR), 1700):
        extend_trail(trail, age, pace * age / HOUR, None)
    return trail


@cache
def learned():
    rng = np.random.default_rng(0)
    trails = [steady(*settings) for settings in rng.uniform([5, 5, 0], [100, 12, 1700], (300, 3))]
    moments, _, gains = hourly_examples(training_set(trails, [trail[-2] for trail in trails]), HORIZON)
    return BoostedGain().fit(moments, None, gains)


@pytest.fixture(params=["fading", "boosted"])
def model(request):
    return learned() if request.param == "boosted" else FadingGain(HORIZON)


def test_a_steady_item_keeps_its_pace_and_risers_faster_than_any_learned_from_are_told_apart(model):
    paces = [10, 50, 1000, 2000]
    trails = [steady(pace, 3) for pace in paces]
    gains = model.predict(trails_of(trails, trails[0][-3]), None)
    assert gains[:2] == pytest.approx(paces[:2], rel=0.25)
    assert gains[2] > 500
    assert gains[3] == pytest.approx(2 * gains[2], rel=0.05)


def test_an_item_that_has_gone_quiet_gains_about_nothing(model):
    assert model.predict(trails_of([steady(50, 6)], 18 * HOUR), None)[0] < 1


def test_a_falling_count_gains_no_less_than_nothing(model):
    assert 0 <= model.predict(trails_of([[600, 90, -1, HOUR, 5, -1]], HOUR), None)[0] < 5


def test_with_no_feedback_the_hours_add_up_to_the_prediction():
    gains = FadingGain(HORIZON).predict(trails_of([[]] * 50, np.arange(50) * HOUR, predicted=200))
    assert gains.sum() == pytest.approx(200)
    assert (np.diff(gains) <= 0).all()


def test_moments_know_only_their_past_and_the_count_runs_on_to_the_horizon():
    settled = training_set([[1, 1, 1], [], [HOUR, 10, 3, 3 * HOUR, 30, 2]], [1, 7, 75]).take([1, 2])
    moments, rows, gains = hourly_examples(settled, HORIZON)
    by_age = dict(zip(moments.ages / HOUR, zip(moments.counts(), gains.round(6), strict=True), strict=True))
    assert set(rows) == {1}
    assert len(by_age) == len(rows)
    assert [by_age[age] for age in (1, 2, 2.5, 3, 4, 42)] == [(10, 10), (10, 10), (10, 5.5), *[(30, 1)] * 3]


@pytest.mark.parametrize("trails", [[], [[]]])
def test_lessons_with_no_feedback_have_no_moments(trails):
    moments, rows, gains = hourly_examples(training_set(trails, [3] * len(trails)), HORIZON)
    assert len(moments.ages) == len(rows) == len(gains) == 0


def restored(model, damage=lambda array: array):
    arrays = []

    def described(part):
        if isinstance(part, np.ndarray):
            arrays.append(damage(part))
            return {"$array": len(arrays) - 1}
        return {"$kind": model_file.kind_of(part), "state": part.state()}

    def rebuilt(fields):
        if "$kind" in fields:
            return pkgutil.resolve_name(model_file.KINDS[fields["$kind"]]).from_state(fields["state"])
        return arrays[fields["$array"]] if "$array" in fields else fields

    return json.loads(json.dumps(model, default=described), object_hook=rebuilt)


def context_of(titles):
    return lambda: Context(item_table(titles), np.ones(len(titles)), np.zeros(len(titles)))


@cache
def papers():
    context = context_of(["Volcano erupts", "Senator speaks"] * 40)
    return PaperGain(max_rows=60).fit(trails_of([steady(5, 1)] * 80, HOUR), context, np.tile([100.0, 3], 40))


def test_the_papers_model_goes_by_the_title_and_never_by_the_count():
    context = context_of(["Volcano erupts", "Volcano erupts", "Senator speaks"])
    gains = papers().predict(trails_of([steady(5, 1), steady(900, 1), steady(900, 1)], HOUR), context)
    assert gains[0] == gains[1]
    assert gains == pytest.approx([100, 100, 3], rel=0.05)


@pytest.mark.parametrize("make", [lambda: FadingGain(HORIZON), learned, papers])
def test_a_stored_model_predicts_the_same(make):
    given = trails_of([steady(5, 1), steady(70, 2)], 2 * HOUR), context_of(["Volcano erupts", "Senator speaks"])
    assert restored(make()).predict(*given).tolist() == make().predict(*given).tolist()


@pytest.mark.parametrize("damage", [lambda coef: coef[1:], lambda coef: coef[:, 1:], lambda coef: coef * np.nan])
def test_damaged_model_trees_are_refused(damage):
    with pytest.raises(ValueError, match="tree"):
        restored(papers(), lambda array: damage(array) if array.ndim == 2 and array.dtype == float else array)
