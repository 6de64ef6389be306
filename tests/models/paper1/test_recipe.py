import numpy as np
import pytest

from newspop_models.paper1 import recipe
from newspop_models.paper1.features import PaperFeatures
from newspop_models.paper1.recipe import Recipe
from newspop_models.paper1.words import Lexicon
from newspop_models.stories import as_stories
from tests.synthetic_news import HOUR, START, news

LEXICON = Lexicon("tiny", {"great": 1})
TABLE = news(150)
STORIES, COUNTS = as_stories(TABLE), np.array(TABLE["count"], dtype=float)


@pytest.mark.parametrize("name", ["bandari", "svm+over", "mars", "mars+under", "mars+smoter", "mars+is"])
def test_a_recipe_finds_the_hits(name):
    model = Recipe(name, lexicon=LEXICON).fit(TABLE, COUNTS)
    hit, dud = model.predict({"title": ["Volcano in the valley", "Committee in the valley"]})
    assert hit > 100 > dud >= 0


def test_the_settings_reach_the_sampler_and_the_learner():
    regressor = Recipe("rf+smoter", under=0.4, over=3, random_state=7).regressor(STORIES, COUNTS)
    assert (regressor.sampler.under, regressor.sampler.over, regressor.sampler.random_state) == (0.4, 3, 7)
    assert regressor.estimator.random_state == 7


def test_the_source_average_is_learned_before_resampling():
    model = Recipe("mars+under", lexicon=LEXICON).fit(TABLE, COUNTS)
    assert model.features_.sources_.overall == pytest.approx(COUNTS.mean())


@pytest.mark.parametrize("grid", [[1, 10], [10, 1]])
def test_search_picks_the_settings_that_find_the_hits(monkeypatch, grid):
    monkeypatch.setattr(recipe, "GRID", {"estimator__nk": grid, "estimator__cost": [1, 2]})
    assert Recipe("mars", lexicon=LEXICON, search=True).fit(TABLE, COUNTS).learner_.nk == 10


def test_search_fits_on_settled_items_and_is_judged_on_later_ones(monkeypatch):
    fitted, judged = [], []
    fit = PaperFeatures.fit
    monkeypatch.setattr(PaperFeatures, "fit", lambda self, X, y: fitted.append(X.published) or fit(self, X, y))
    monkeypatch.setattr(recipe, "f1_phi", lambda true, *_: judged.append(true.tolist()) or 0)

    Recipe("mars+under", lexicon=LEXICON, search=True, horizon_seconds=10 * HOUR).regressor(STORIES, COUNTS)

    assert [((published - START) / HOUR).tolist() for published in fitted] == [list(range(90))]
    assert judged == [COUNTS[100:].tolist()] * (2 * 2 * 2 * 3)


def test_search_needs_more_time_than_the_horizon():
    with pytest.raises(ValueError, match="span more than the horizon"):
        Recipe(lexicon=LEXICON, search=True, horizon_seconds=120 * HOUR).fit(TABLE, COUNTS)


def test_an_unknown_name_is_refused_with_the_known_ones():
    with pytest.raises(ValueError, match=r"mars\+smoter.*'mars\+smote'"):
        Recipe("mars+smote").fit(TABLE, COUNTS)
