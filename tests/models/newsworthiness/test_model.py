"""What both models of newsworthiness promise."""

from functools import cache

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from newspop_models.model_file import dump_post_model, load_model
from newspop_models.newsworthiness.labels import folds
from newspop_models.newsworthiness.model import Newsworthiness
from newspop_models.paper3.two_layer import TwoLayer
from tests.synthetic_labels import labelled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

MODELS = {"default": Newsworthiness, "two-layer": lambda: TwoLayer(tagged=False)}
both = pytest.mark.parametrize("kind", MODELS)
ODD_TEXTS = ["", " ", "🙂", "\ud800", "x" * 100_000, "東京"]


@cache
def fitted(kind, language="english"):
    return MODELS[kind]().fit(*labelled(150, language))


@pytest.mark.parametrize(
    ("kind", "language"),
    [*(("default", language) for language in ("english", "russian", "chinese", "thai")), ("two-layer", "english")],
)
def test_it_learns_relevance_and_each_criterion(kind, language):
    texts, relevant, criteria = labelled(200, language, seed=1)
    model = fitted(kind, language)
    p_relevant, by_criterion = model.scores(texts)
    assert model.criteria_ == ["scope", "novelty"]
    for truth, probabilities in zip([relevant, *criteria.values()], [p_relevant, *by_criterion.T], strict=True):
        assert ((probabilities >= 0) & (probabilities <= 1)).all()
        assert roc_auc_score(truth, probabilities) > 0.9
        assert probabilities.mean() == pytest.approx(truth.mean(), abs=0.1)


@both
def test_a_score_does_not_depend_on_the_batch(kind):
    model, texts = fitted(kind, "english"), [*labelled(10, seed=1)[0], *ODD_TEXTS]
    together = np.column_stack(model.scores(texts))
    assert np.isfinite(together).all()
    assert np.array_equal(together, np.vstack([np.column_stack(model.scores([text])) for text in texts]))
    assert [part.shape for part in model.scores([])] == [(0,), (0, 2)]


@both
def test_a_criterion_that_hardly_varies_gets_its_rate(kind):
    texts, relevant, _ = labelled(40)
    model = MODELS[kind]().fit(texts, relevant, {"never": [0] * 40, "always": [1] * 40, "once": [1] + [0] * 39})
    assert model.scores(labelled(20, seed=1)[0])[1].mean(axis=0) == pytest.approx([0, 1, 0], abs=0.15)


def test_only_the_default_does_without_criteria():
    texts, relevant, _ = labelled(60)
    p_relevant, by_criterion = Newsworthiness().fit(texts, relevant, {}).scores(texts)
    assert roc_auc_score(relevant, p_relevant) > 0.9
    assert by_criterion.shape == (60, 0)
    with pytest.raises(ValueError, match="needs criteria"):
        TwoLayer(tagged=False).fit(texts, relevant, {})


@both
@pytest.mark.parametrize(
    ("relevant", "scope", "reason"),
    [
        ([1] * 20, [0, 1] * 10, "but there are 20 and 0"),
        ([0, 1] * 10, [0, 4] * 10, "scope must have a 0 or a 1"),
        ([0, 1] * 9, [0, 1] * 10, "relevant must have a 0 or a 1 for each of the 20"),
    ],
)
def test_bad_labels_are_refused(kind, relevant, scope, reason):
    with pytest.raises(ValueError, match=reason):
        MODELS[kind]().fit(labelled(20)[0], relevant, {"scope": scope})


@both
def test_a_stored_model_scores_the_same(kind):
    model, texts = fitted(kind, "english"), labelled(10, seed=1)[0]
    restored = load_model(dump_post_model(model))
    assert restored.criteria_ == model.criteria_
    assert np.array_equal(np.column_stack(restored.scores(texts)), np.column_stack(model.scores(texts)))


@both
def test_a_state_whose_parts_disagree_is_refused(kind):
    model = fitted(kind, "english")
    for criteria in (["scope"], ["scope", 7]):
        with pytest.raises(ValueError, match="criteria"):
            type(model).from_state(model.state() | {"criteria": criteria})


@pytest.mark.parametrize("name", ["idf", "weights", "blend"])
def test_damaged_weights_are_refused(name):
    state = fitted("default", "english").state()
    for damaged in (state[name][1:], state[name] * np.nan):
        with pytest.raises(ValueError, match="weights"):
            Newsworthiness.from_state(state | {name: damaged})


def test_folds_are_stratified_and_keep_copies_together():
    texts = np.array([f"post {number % 50}" for number in range(100)])
    relevant = np.arange(100) % 5 == 0
    splits = folds(texts, relevant, 5, seed=0)
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(100))
    for train, test in splits:
        assert not set(texts[train]) & set(texts[test])
        assert (len(train), relevant[test].sum()) == (80, 4)
