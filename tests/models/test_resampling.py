import numpy as np
import pytest
from scipy import sparse
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.svm import SVR

from newspop_models.relevance import Relevance
from newspop_models.resampling import (
    ImportanceSampler,
    RandomOverSampler,
    RandomUnderSampler,
    ResampledRegressor,
    Smoter,
)

RARE_FROM_100 = Relevance(control_points=[(50, 0), (100, 0.9), (101, 1)])
Y = np.concatenate([np.linspace(0, 10, 100), np.linspace(200, 400, 20)])
X = np.column_stack([Y, sparse.random_array((120, 6), density=0.2, rng=0).toarray()])

every_sampler = pytest.mark.parametrize("sampler", [RandomUnderSampler, RandomOverSampler, Smoter, ImportanceSampler])


@pytest.mark.parametrize(
    ("sampler", "settings", "ordinary", "rare"),
    [
        (RandomUnderSampler, {}, 20, 20),
        (RandomUnderSampler, {"under": 1}, 100, 20),
        (RandomOverSampler, {}, 100, 40),
        (RandomOverSampler, {"over": 1.1}, 100, 22),
        (Smoter, {}, 20, 40),
        (Smoter, {"under": 0.5, "over": 3.5}, 50, 70),
        (Smoter, {"over": 1}, 20, 20),
        (ImportanceSampler, {"under": 1, "over": 3}, 100, 60),
    ],
)
def test_sizes_follow_the_percentages_and_no_rare_case_is_lost(sampler, settings, ordinary, rare):
    features, values = sampler(relevance=RARE_FROM_100, **settings).fit_resample(X, Y)
    assert ((values < 100).sum(), (values >= 100).sum()) == (ordinary, rare)
    assert len(set(values[values < 100])) == ordinary
    assert set(Y[100:]) <= set(values)
    assert features[:, 0] == pytest.approx(values)


def test_importance_sampling_drops_and_copies_by_relevance():
    levels = np.repeat([0, 1, 2], 4000)
    relevance = Relevance(control_points=[(0, 0), (1, 0.5), (2, 1)])
    _, values = ImportanceSampler(relevance=relevance).fit_resample(levels[:, None], levels)
    assert np.bincount(values.astype(int)) / 4000 == pytest.approx([0.2, 0.6 + 0.5, 2], abs=0.04)


@every_sampler
def test_the_seed_decides(sampler):
    first, again, other = (sampler(random_state=seed).fit_resample(X, Y)[1] for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@every_sampler
@pytest.mark.parametrize("container", [sparse.csr_array, sparse.csc_matrix])
def test_sparse_features_stay_sparse_and_give_the_same(sampler, container):
    dense, dense_values = sampler().fit_resample(X, Y)
    features, values = sampler().fit_resample(container(X), Y)
    assert sparse.issparse(features)
    assert features.toarray() == pytest.approx(dense)
    assert values == pytest.approx(dense_values)


@every_sampler
def test_scikit_learns_own_learners_take_the_sparse_result(sampler):
    dense, thin = (ResampledRegressor(SVR(), sampler()).fit(given, Y).predict(X) for given in (X, sparse.csr_array(X)))
    assert thin == pytest.approx(dense)


@every_sampler
def test_nothing_changes_where_nothing_is_rare(sampler):
    features, values = sampler().fit_resample(X, np.full(120, 3))
    assert np.array_equal(features, X)
    assert values.tolist() == [3] * 120


def test_smoter_puts_new_cases_between_a_case_and_its_neighbour():
    # Two pairs, far apart: a case between the pairs would have come from a stranger.
    rare = np.array([[0, 0], [1, 2], [50, 90], [52, 91]])
    values = [200, 300, 1000, 600]
    new_features, new_values = Smoter(over=11, k=1, relevance=RARE_FROM_100).fit_resample(rare, values)
    assert len(set(new_values)) == 44
    for case, value in zip(new_features, new_values, strict=True):
        pair = [0, 1] if case[0] < 25 else [2, 3]
        distances = np.linalg.norm(rare[pair] - case, axis=1)
        assert distances.sum() == pytest.approx(5**0.5)
        assert value == pytest.approx(np.average(np.take(values, pair), weights=distances[::-1]))


def test_smoter_copies_a_lone_rare_case():
    features, values = Smoter(under=1, over=3, relevance=RARE_FROM_100).fit_resample([[1], [2], [9]], [0, 0, 500])
    assert features.ravel() == pytest.approx([1, 2, 9, 9, 9])
    assert values == pytest.approx([0, 0, 500, 500, 500])


def test_only_the_training_folds_are_resampled():
    values = np.array([0, 0, 0, 300, 6, 6, 6, 600])
    model = ResampledRegressor(DummyRegressor(), RandomOverSampler(over=3, relevance=RARE_FROM_100))
    predictions = cross_val_predict(model, values[:, None], values, cv=KFold(2))
    assert predictions.tolist() == [(3 * 6 + 3 * 600) / 6] * 4 + [3 * 300 / 6] * 4


@pytest.mark.parametrize("settings", [{"under": 0}, {"under": 20}, {"under": np.nan}, {"over": 0.5}, {"over": 200}])
def test_refuses_percentages_out_of_range(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        Smoter(**settings).fit_resample(X, Y)
