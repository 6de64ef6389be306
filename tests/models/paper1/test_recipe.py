import numpy as np
import pytest
from sklearn.base import BaseEstimator

from newspop_models.data.items import as_item_table
from newspop_models.paper1 import recipe
from newspop_models.paper1.features import PaperFeatures
from newspop_models.paper1.recipe import Recipe
from newspop_models.paper1.words import Lexicon
from newspop_models.relevance import Relevance
from newspop_models.utility import f1_phi
from tests.synthetic_news import HOUR, START, news

LEXICON = Lexicon("tiny", {"great": 1})
TABLE = news(150)
ITEMS, COUNTS = as_item_table(TABLE), np.array(TABLE["count"], dtype=float)


@pytest.mark.parametrize("name", ["bandari", "svm+over", "mars", "mars+under", "mars+smoter", "mars+is"])
def test_a_recipe_finds_the_hits(name):
    model = Recipe(name, lexicon=LEXICON).fit(TABLE, COUNTS)
    hit, dud = model.predict({"title": ["Volcano in the valley", "Committee in the valley"]})
    assert hit > 100 > dud >= 0


def test_the_settings_reach_the_sampler_and_the_learner():
    regressor = Recipe("rf+smoter", under=0.4, over=3, random_state=7).regressor(ITEMS, COUNTS)
    assert (regressor.sampler.under, regressor.sampler.over, regressor.sampler.random_state) == (0.4, 3, 7)
    assert regressor.estimator.random_state == 7


def test_the_source_average_is_learned_before_resampling():
    model = Recipe("mars+under", lexicon=LEXICON).fit(TABLE, COUNTS)
    assert model.features_.sources_.overall == pytest.approx(COUNTS.mean())


@pytest.mark.parametrize("grid", [[1, 10], [10, 1]])
def test_search_picks_the_settings_that_find_the_hits(monkeypatch, grid):
    monkeypatch.setattr(recipe, "GRID", {"estimator__nk": grid, "estimator__cost": [1, 2]})
    assert Recipe("mars", lexicon=LEXICON, search=True).fit(TABLE, COUNTS).learner_.nk == 10


RARE_FROM_100 = Relevance(control_points=[(0, 0), (100, 0.9), (200, 1)]).fit([0])
LATEST = COUNTS[100:]
ALL_FLAGGED = np.full(50, 100.0)


def search_among(monkeypatch, candidates, counts=COUNTS):
    """The name of the winner, of candidates that are given as their predictions for the latest third."""

    class Scripted(BaseEstimator):
        def __init__(self, choice=None):
            self.choice = choice

        def fit(self, X, y):
            return self

        def predict(self, X):
            return candidates[self.choice]

    monkeypatch.setitem(recipe.LEARNERS, "mars", Scripted)
    monkeypatch.setattr(recipe, "GRID", {"estimator__choice": list(candidates)})
    model = Recipe("mars", relevance=RARE_FROM_100, lexicon=LEXICON, search=True)
    return model.regressor(ITEMS, counts).estimator.choice


@pytest.mark.parametrize("left_out", [0, 1, 5])
def test_search_prefers_finding_some_hits_to_flagging_all_or_nearly_all(monkeypatch, left_out):
    most = ALL_FLAGGED.copy()
    most[np.flatnonzero(LATEST < 100)[:left_out]] = 99
    some = np.zeros(50)
    some[np.flatnonzero(LATEST >= 100)[::2]] = 100
    assert f1_phi(LATEST, most, RARE_FROM_100) > f1_phi(LATEST, some, RARE_FROM_100)
    assert search_among(monkeypatch, {"most": most, "some": some}) == "some"


@pytest.mark.parametrize("other", [np.zeros(50), np.where(LATEST < 100, 100, 0)], ids=["none", "worse than chance"])
def test_flagging_everything_does_not_win_a_search_even_if_no_candidate_finds_a_hit(monkeypatch, other):
    assert search_among(monkeypatch, {"all": ALL_FLAGGED, "other": other}) == "other"


def test_with_no_hit_to_find_the_least_error_wins_a_search(monkeypatch):
    candidates = {"all": ALL_FLAGGED, "far": np.full(50, 90), "near": np.full(50, 10)}
    assert search_among(monkeypatch, candidates, COUNTS.clip(0, 20)) == "near"


def test_search_fits_on_settled_items_and_is_judged_on_later_ones(monkeypatch):
    fitted, judged = [], []
    fit = PaperFeatures.fit
    monkeypatch.setattr(PaperFeatures, "fit", lambda self, X, y: fitted.append(X.published) or fit(self, X, y))
    monkeypatch.setattr(recipe, "_merit", lambda true, *_: judged.append(true.tolist()) or 0)

    Recipe("mars+under", lexicon=LEXICON, search=True, horizon_seconds=10 * HOUR).regressor(ITEMS, COUNTS)

    assert [((published - START) / HOUR).tolist() for published in fitted] == [list(range(90))]
    assert judged == [COUNTS[100:].tolist()] * (2 * 2 * 2 * 3)


def test_search_needs_more_time_than_the_horizon():
    with pytest.raises(ValueError, match="span more than the horizon"):
        Recipe(lexicon=LEXICON, search=True, horizon_seconds=120 * HOUR).fit(TABLE, COUNTS)


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=r"mars\+smoter.*'mars\+smote'"):
        Recipe("mars+smote").fit(TABLE, COUNTS)
