import numpy as np
import pytest
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from newspop_models.paper1 import learners
from newspop_models.paper1.learners import Forest, Svm

X, UNSEEN = np.random.default_rng(0).poisson(1, (2, 120, 8)) * [1, 1, 1, 1, 1, 0.1, 300, 0]
Y = 40 * X[:, 0] + X[:, 6] ** 2 / 1000

dense_or_sparse = pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])


@dense_or_sparse
@pytest.mark.parametrize("whole_kernel_rows", [0, 1000])
def test_svm_is_scikit_learns_on_standardised_data(monkeypatch, container, whole_kernel_rows):
    monkeypatch.setattr(learners, "_MAX_ROWS_FOR_WHOLE_KERNEL", whole_kernel_rows)
    monkeypatch.setattr(learners, "_ROWS_AT_ONCE", 50)
    svr = make_pipeline(StandardScaler(), SVR(C=150, gamma=0.01))
    expected = TransformedTargetRegressor(svr, transformer=StandardScaler()).fit(X, Y).predict(UNSEEN)
    predictions = Svm(cost=150, gamma=0.01).fit(container(X), Y).predict(container(UNSEEN))
    assert predictions == pytest.approx(expected, abs=0.01 * Y.std())


@dense_or_sparse
def test_forest_is_scikit_learns(container):
    expected = RandomForestRegressor(12, max_features=3, min_samples_split=6, random_state=4).fit(X, Y).predict(UNSEEN)
    model = Forest(mtry=3, ntree=12, random_state=4).fit(container(X), Y)
    assert model.predict(container(UNSEEN)) == pytest.approx(expected)


@pytest.mark.parametrize("model", [Svm(), Forest(ntree=3)])
def test_equal_counts_are_predicted_as_they_are(model):
    assert model.fit(X[:, :2], np.full(120, 7)).predict(UNSEEN[:3, :2]) == pytest.approx([7] * 3)
