import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from newspop_models.popularity.ridge import product, ridge, rows_of
from newspop_models.text.hashing import WIDTH


def test_it_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X = sparse.random_array((200, 50), density=0.2, rng=rng, format="csr", dtype=np.float32)
    targets, weights, penalties = rng.normal(size=(200, 4)), rng.uniform(0.5, 2, 200), np.array([1.0, 4, 9, 20])
    expected = Ridge(penalties, fit_intercept=False).fit(X.toarray(), targets, weights).predict(X.toarray())
    X.resize((200, WIDTH))
    assert product(rows_of(X), ridge(rows_of(X), targets, weights, penalties)) == pytest.approx(expected, abs=0.03)
