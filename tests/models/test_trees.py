import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from newspop_models.trees import Trees, boosted_trees


@pytest.mark.parametrize(("loss", "link"), [("squared_error", np.positive), ("poisson", np.exp)])
def test_boosted_trees_predict_what_scikit_learn_does(loss, link):
    X = np.random.default_rng(0).normal(size=(501, 4))
    y = np.exp(X[:, 0] * X[:, 1] / 2)
    with threadpool_limits(1):
        theirs = HistGradientBoostingRegressor(loss=loss, max_iter=20, random_state=0).fit(X, y).predict(X)
    assert link(boosted_trees(X, y, loss=loss, max_iter=20).predict(X)) == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("roots", "links"),
    [([0], [[0, 0, 1], [-1, 0, 0]]), ([0], [[0, 1, 2], [-1, 0, 0]]), ([2], [[-1, 0, 0], [-1, 0, 0]])],
    ids=["a loop", "a child outside", "a root outside"],
)
def test_arrays_that_are_not_trees_are_refused(roots, links):
    with pytest.raises(ValueError, match="do not describe trees"):
        Trees(np.array(roots), np.array(links), np.zeros(2))
