import numpy as np
import pytest
from sklearn.metrics import matthews_corrcoef

from newspop_models.paper1.hits import hit_metrics
from newspop_models.relevance import Relevance

RARE_FROM_10 = Relevance(control_points=[(0, 0), (10, 0.9), (20, 1)]).fit([0])


@pytest.mark.parametrize(
    ("true", "predicted", "expected"),
    [
        ([0, 0, 0, 30], [1, 2, 9, 10], (0.25, 1, 1, 1)),
        ([0, 0, 0, 30], [0, 0, 50, 50], (0.5, 0.5, 1, 3**-0.5)),
        ([0, 0, 0, 30], [10, 10, 10, 10], (1, 0.25, 1, 0)),
        ([0, 0, 0, 30], [9, 9, 9, 9], (0, np.nan, 0, 0)),
        ([0, 30], [30, 0], (0.5, 0, 0, -1)),
        ([0, 0], [0, 30], (0.5, 0, np.nan, np.nan)),
    ],
    ids=["perfect", "a false alarm", "all flagged", "none flagged", "backwards", "no hit"],
)
def test_flagged_precision_recall_and_mcc(true, predicted, expected):
    assert hit_metrics(true, predicted, RARE_FROM_10) == pytest.approx(expected, nan_ok=True)


def test_mcc_agrees_with_scikit_learn():
    true, noise = np.random.default_rng(0).exponential(5, (2, 500))
    expected = matthews_corrcoef(true >= 10, true + noise >= 10)
    assert hit_metrics(true, true + noise, RARE_FROM_10).mcc == pytest.approx(expected)


@pytest.mark.parametrize(("true", "predicted"), [([], []), ([1, 2], [1]), ([[1]], [[1]])])
def test_refuses_lists_that_do_not_pair_up(true, predicted):
    with pytest.raises(ValueError, match="y_true and y_pred"):
        hit_metrics(true, predicted, RARE_FROM_10)
