import numpy as np
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from newspop_models.paper2 import metrics
from newspop_models.paper2.growing import Levels, grow
from newspop_models.paper2.learners import AdditiveRegression, ClickRegressor, named_learner
from newspop_models.paper2.m5p import M5P
from newspop_models.paper2.reptree import RepTree


def kinked(size, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1, 1, (size, 4)).round(2)
    return X, np.where(X[:, 0] > 0, 3 * X[:, 1], 2 - X[:, 2]) + rng.normal(0, noise, size)


def error(model):
    X, y = kinked(500, seed=1, noise=0)
    return metrics.mae(y, model.predict(X))


def test_the_first_split_by_variance_is_scikit_learns():
    for seed in range(5):
        X, y = kinked(200, seed, noise=2)
        ours = grow(X, Levels.of(X), y, np.ones(len(y)), 0.0, is_m5=False)
        theirs = DecisionTreeRegressor(max_depth=1).fit(X, y).tree_
        assert (ours.feature[0], ours.threshold[0]) == pytest.approx((theirs.feature[0], theirs.threshold[0]), abs=1e-6)


def test_a_model_tree_beats_a_regression_tree_and_a_line_on_pieces_of_planes():
    m5p, reptree, line = (error(model.fit(*kinked(2000))) for model in (M5P(), RepTree(), LinearRegression()))
    assert m5p < 0.7 * reptree < 0.2 * line


def test_m5p_prunes_a_plane_to_one_leaf_with_its_coefficients():
    X, _ = kinked(500)
    model = M5P().fit(X + 1000, 7 + 2 * X[:, 0] - X[:, 1])
    assert model.coef_ == pytest.approx(np.array([[2, -1, 0, 0]]), abs=1e-5)
    assert model.predict([[1000, 1000, 0, 0]]) == pytest.approx(7)
    assert len(M5P(pruned=False).fit(X, X[:, 0]).coef_) > 10


def test_smoothing_blends_a_leaf_with_its_parent():
    X = np.repeat([0.0, 1, 2], [45, 45, 90])[:, None]
    y = np.repeat([0.0, 0, 10], [45, 45, 90])
    root = LinearRegression().fit(X, y).predict([[2]])[0]
    assert M5P(smoothed=False).fit(X, y).predict([[2]]) == pytest.approx(10)
    assert M5P().fit(X, y).predict([[2]]) == pytest.approx((90 * 10 + 15 * root) / 105)


def test_a_weight_counts_as_copies():
    X, y = kinked(400)
    weights = np.random.default_rng(0).integers(0, 4, 400)
    copied = M5P().fit(X.repeat(weights, axis=0), y.repeat(weights))
    assert M5P().fit(X, y, weights).predict(X) == pytest.approx(copied.predict(X))
    with pytest.raises(ValueError, match="sample_weight"):
        M5P().fit(X, y, -weights)


def test_reptree_prunes_noise_and_its_leaves_are_the_means_of_all_their_rows():
    X, _ = kinked(900)
    y = 5 * (X[:, 0] > 0) + np.random.default_rng(1).normal(0, 1, 900)
    values, leaves = np.unique(RepTree().fit(X, y).predict(X), return_inverse=True)
    assert len(values) < 40
    assert values == pytest.approx(np.bincount(leaves, y) / np.bincount(leaves))


@pytest.mark.parametrize("model", [M5P(), RepTree()])
def test_tables_with_nothing_to_split_give_the_mean(model):
    assert model.fit([[1, 2]], [3]).predict([[0, 0]]) == pytest.approx(3)
    assert model.fit(np.ones((9, 2)), np.arange(9)).predict([[0, 0]]) == pytest.approx(4)
    assert model.fit(kinked(50)[0], np.full(50, 0.1)).predict(np.ones((1, 4))) == pytest.approx(0.1)


def test_additive_regression_fits_what_is_left_by_its_shrinkage():
    X, _ = kinked(100)
    y = X[:, 0] - X[:, 0].mean()
    model = AdditiveRegression(LinearRegression(), n_estimators=2, shrinkage=0.5, subsample=0.5).fit(X, y + 4)
    assert model.predict(X) == pytest.approx(4 + 0.75 * y)


def test_the_ensembles_improve_on_one_tree():
    one, bagged, both = (
        error(named_learner(n).fit(*kinked(400))) for n in ("reptree", "bag+reptree", "ar+bag+reptree")
    )
    assert max(both, bagged) < one


@pytest.mark.parametrize(("scale", "expected"), [("raw", 49.5), ("log10", 9), ("ln", 9)])
def test_a_log_scale_gives_the_geometric_mean(scale, expected):
    assert ClickRegressor(DummyRegressor(), scale).fit([[0], [1]], [0, 99]).predict([[0]]) == pytest.approx(expected)


@pytest.mark.parametrize(("rule", "expected"), [(None, [-10, 5, 30]), ("one", [1, 5, 1]), ("clip", [1, 5, 10])])
def test_the_rules_for_outliers(rule, expected):
    model = ClickRegressor(LinearRegression(), "raw", rule).fit([[0], [1]], [0, 10])
    assert model.predict([[-1], [0.5], [3]]) == pytest.approx(expected)


def test_the_errors():
    given = [10, 0, 4], [15, 2, 3]
    found = [each(*given) for each in (metrics.cae, metrics.mae, metrics.cre, metrics.mre)]
    assert found == pytest.approx([8, 8 / 3, 2.75, 2.75 / 3])
