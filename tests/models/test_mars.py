import numpy as np
import pytest
from scipy import sparse
from sklearn.utils.estimator_checks import parametrize_with_checks

from newspop_models.mars import Mars, _basis, _prune, _scan, _SortedColumns


def hinge(x):
    return np.maximum(x, 0)


def features_of(model):
    return [sorted(factor.feature for factor in term) for term in model.terms_[1:]]


def squared_error(columns, y):
    basis = np.column_stack(columns)
    return np.sum((y - basis @ np.linalg.lstsq(basis, y)[0]) ** 2)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def X(rng):
    return rng.uniform(-1, 1, (600, 4))


@parametrize_with_checks([Mars(degree=2)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_finds_hinges(X, rng):
    def truth(X):
        return 5 + 4 * hinge(X[:, 0] - 0.3) - 3 * hinge(-0.2 - X[:, 2])

    model = Mars().fit(X, truth(X) + rng.normal(0, 0.05, len(X)))
    knots = {factor.feature: factor.knot for term in model.terms_ for factor in term}
    assert knots == pytest.approx({0: 0.3, 2: -0.2}, abs=0.06)
    unseen = rng.uniform(-1, 1, (200, 4))
    assert model.score(unseen, truth(unseen)) > 0.995


def test_finds_an_interaction_only_if_the_degree_allows(X):
    y = 10 * hinge(X[:, 0]) * hinge(X[:, 1])
    additive, interacting = Mars(nk=17).fit(X, y), Mars(nk=17, degree=2).fit(X, y)
    assert max(map(len, features_of(additive))) == 1
    assert max(map(len, features_of(interacting))) == 2
    assert [0, 1] in features_of(interacting)
    assert additive.score(X, y) < 0.8 < 0.99 < interacting.score(X, y)


def test_a_yes_or_no_feature_enters_as_a_line(X):
    flags = (X > 0.5).astype(float)
    model = Mars().fit(flags, 2 + 7 * flags[:, 1])
    assert model.terms_ == [(), ((1, 0, 0),)]
    assert model.coef_ == pytest.approx([2, 7])


def test_pruning_drops_terms_that_fit_noise(X, rng):
    y = rng.normal(size=len(X))
    assert len(Mars(nk=21, thresh=0, penalty=-2).fit(X, y).terms_) > 10
    assert len(Mars(nk=21, thresh=0).fit(X, y).terms_) < 7
    assert Mars(nk=21, thresh=0, penalty=10).fit(X, y).terms_ == [()]


@pytest.mark.parametrize(("margin", "kept"), [(0.99, [0]), (1.01, [0, 1])])
def test_a_term_stays_if_it_lowers_gcv(margin, kept):
    # At a penalty of 2 the models have 1 and 3 parameters, so on 8 cases they tie at errors of 49 to 25.
    x, noise = np.repeat([1.0, -1], 4), np.tile([1.0, -1], 4)
    assert _prune(np.column_stack([np.ones(8), x]), margin * 24**0.5 * x + 5 * noise, penalty=2) == kept


@pytest.mark.parametrize(("nk", "features"), [(1, set()), (3, {0}), (4, {0}), (5, {0, 1}), (7, {0, 1, 2})])
def test_nk_limits_the_terms(X, nk, features):
    model = Mars(nk=nk).fit(X, np.abs(X[:, :3]) @ [9, 5, 2])
    assert len(model.terms_) <= nk
    assert {feature for (feature,) in features_of(model)} == features


@pytest.mark.parametrize(("thresh", "features"), [(0.01, {0}), (0.001, {0, 1})])
def test_thresh_stops_at_a_small_gain(X, thresh, features):
    model = Mars(thresh=thresh).fit(X, np.abs(X[:, :2]) @ [10, 0.7])
    assert {feature for (feature,) in features_of(model)} == features


@pytest.mark.parametrize("parent", [(), ((0, -0.4, 1),)])
def test_the_best_step_is_that_of_a_brute_force_search(rng, parent):
    dense = rng.uniform(-1, 1, (60, 4))
    dense[:, 2], dense[:, 3] = hinge(dense[:, 2]), dense[:, 3].round(1)
    y = np.sin(3 * dense).sum(axis=1) + rng.normal(0, 0.3, 60)
    X = sparse.csc_array(dense)
    basis, weights = _basis(X, [(), ((0, -0.4, 1),), ((0, -0.4, -1),)]), _basis(X, [parent])[:, 0]
    span = np.ascontiguousarray(np.linalg.qr(basis)[0])
    columns = _SortedColumns.of(X)

    gains, heights = _scan(*columns[:3], weights, span, y - span @ (span.T @ y), np.count_nonzero(weights), 0, 1)

    for feature, x in list(enumerate(dense.T))[1:]:
        errors = {
            knot: squared_error([basis, weights * hinge(x - knot), weights * hinge(knot - x)], y)
            for knot in x[weights > 0]
        }
        assert gains[feature] == pytest.approx(squared_error([basis], y) - min(errors.values()))
        assert columns.floors[feature] + heights[feature] == pytest.approx(min(errors, key=errors.get))


def test_no_hinge_rests_on_one_case_above_a_run_of_ties(rng):
    x = np.concatenate([np.zeros(100), np.ones(100), [2]])
    y = x + rng.normal(0, 0.1, 201)
    y[-1] = 50
    assert Mars().fit(x[:, None], y).predict([[2]])[0] < 5


def test_sparse_features_and_any_batch_give_the_same_predictions(X):
    X = np.where(np.abs(X) < 0.5, 0, X)
    y = hinge(X[:, 0]) * X[:, 1] + X[:, 2] ** 2
    expected = Mars(degree=2).fit(X, y).predict(X[:20]).tolist()
    model = Mars(degree=2).fit(sparse.csr_array(X), y)
    assert [model.predict(sparse.csr_array(X[[row]]))[0] for row in range(20)] == expected


def test_constant_features_or_values_give_the_mean(X):
    assert Mars().fit(np.ones((4, 2)), [1, 2, 3, 6]).predict([[0, 9]]) == pytest.approx([3])
    assert Mars().fit(X, np.full(len(X), 0.1)).predict(X[:1] * 100) == pytest.approx([0.1])


@pytest.mark.parametrize("settings", [{"nk": 0}, {"degree": 0}, {"thresh": 1}])
def test_refuses_bad_settings(X, settings):
    with pytest.raises(ValueError, match="must be"):
        Mars(**settings).fit(X, X[:, 0])
