from dataclasses import replace

import numpy as np
import pytest
from sklearn.base import clone

from newspop_models.data.items import as_item_table
from newspop_models.experiments.running import Comparison, run_trials
from newspop_models.experiments.trials import Trial
from newspop_models.paper1.baselines import SourceAverage
from newspop_models.paper1.features import PaperFeatures
from newspop_models.paper1.recipe import Recipe
from newspop_models.paper1.words import Lexicon
from tests.synthetic_news import news

LEXICON = Lexicon("tiny", {"great": 1})
TABLE = news(200)
ITEMS, COUNTS = as_item_table(TABLE), np.array(TABLE["count"], dtype=float)
TRIAL = Trial(np.arange(10, 150), np.arange(160, 200), judge=dict)
MODELS = {name: Recipe(name, lexicon=LEXICON) for name in ("mars+under", "bandari", "svm+smoter")}


def scores(models, items=ITEMS, counts=COUNTS):
    (outcome,) = run_trials(models, items, counts, [TRIAL], jobs=1)
    return {name: values.tolist() for name, values in outcome.items()}


def test_all_models_get_the_same_split_and_score_as_they_would_alone():
    models = MODELS | {"source": SourceAverage()}
    train, test = ITEMS.take(TRIAL.train), ITEMS.take(TRIAL.test)
    alone = {
        name: clone(model).fit(train, COUNTS[TRIAL.train]).predict(test).tolist() for name, model in models.items()
    }
    assert scores(models) == alone


def test_shared_features_are_fitted_once(monkeypatch):
    fits, fit = [], PaperFeatures.fit
    monkeypatch.setattr(PaperFeatures, "fit", lambda self, X, y: fits.append(len(X)) or fit(self, X, y))
    scores(MODELS)
    assert fits == [140]


def test_neither_a_recipe_nor_its_search_learns_from_the_test():
    models = MODELS | {"searched": Recipe("mars+under", lexicon=LEXICON, search=True)}
    counts = np.where(np.isin(np.arange(200), TRIAL.train), COUNTS, np.nan)
    items = replace(ITEMS, title=[*ITEMS.title[:161], *["Glacier melts"] * 39])
    changed, expected = scores(models, items, counts), scores(models)
    assert {name: row[0] for name, row in changed.items()} == {name: row[0] for name, row in expected.items()}


def comparison(**values):
    return Comparison(
        [{name: {"f1": v} for name, v in zip(values, row, strict=True)} for row in zip(*values.values(), strict=True)]
    )


@pytest.mark.parametrize(
    ("leads", "significant"),
    [
        ([1, 2, 3, 4, 5], True),  # p = 1/32
        ([1, 2, 3, 4], False),  # p = 1/16
        ([-1, 2, 3, 4, 5], False),  # p = 2/32
        ([1, -2, 3, 4, 5, 6], True),  # p = 3/64
        ([1, 2, -3, 4, 5, 6], False),  # p = 5/64
        ([1, 2, 3, 4, 5, 0, np.nan], True),
        ([0] * 8, False),
        ([np.nan] * 8, False),
    ],
)
def test_wilcoxon_is_paired_and_one_sided(leads, significant):
    base = 100.0 * np.arange(len(leads))
    compared = comparison(better=base + leads, worse=base)
    assert compared.beaten_by("better", "f1") == (["worse"] if significant else [])
    assert compared.beaten_by("worse", "f1") == []


def test_means_leave_out_undefined_trials():
    compared = comparison(some=[1, np.nan, 3], none=[np.nan] * 3)
    assert (compared.means("some"), compared.means("none")) == ({"f1": 2}, {"f1": None})
