import numpy as np
import pytest
from sklearn.metrics import mean_squared_error

from newspop_models.relevance import Relevance
from newspop_models.utility import f1_phi, precision_phi, recall_phi, rmse_phi, utility

RELEVANCE = Relevance(control_points=[(0, 0), (5, 0.5), (10, 0.9), (20, 1)]).fit([0])

TRUE = [0, 5, 20, 30, 30, 10]
PREDICTED = [20, 10, 30, 30, 5, 0]
# By hand, with the counts from 0 to 30 and rare from 10 on.
UTILITIES = [-10 / 20 * 10 / 10, 0, 1 - 10 / 20, 1, -20 / 20 * 5 / 10, 0]


def surface():
    true, predicted = (grid.ravel() for grid in np.meshgrid(np.arange(31), np.arange(-5, 41)))
    return true, predicted, utility(true, predicted, RELEVANCE)


def test_an_exact_prediction_is_worth_its_relevance():
    assert utility([0, 5, 10, 30], [0, 5, 10, 30], RELEVANCE) == pytest.approx([0, 0.5, 0.9, 1])


def test_the_papers_other_anchor_points():
    assert utility([30, 10, 30, 0], [10, 30, 0, 30], RELEVANCE) == pytest.approx([0, 0, -1, -1])


def test_the_right_side_of_the_threshold_never_costs_and_the_wrong_side_never_gains():
    true, predicted, utilities = surface()
    right = (true >= 10) == (predicted >= 10)
    assert (utilities[right].min(), utilities[right].max()) == pytest.approx((0, 1))
    assert (utilities[~right].min(), utilities[~right].max()) == pytest.approx((-1, 0))


def test_a_worse_prediction_is_never_worth_more():
    true, predicted, utilities = surface()
    for count in range(31):
        assert (np.diff(utilities[(true == count) & (predicted <= count)]) >= -1e-12).all()
        assert (np.diff(utilities[(true == count) & (predicted >= count)]) <= 1e-12).all()


def test_metrics_against_values_worked_out_by_hand():
    precision, recall = (0.5 + 1 + 1.5 + 2) / (2 + 1.9 + 2 + 2), (1.5 + 2 + 0.5 + 1) / (2 + 2 + 2 + 1.9)
    assert utility(TRUE, PREDICTED, RELEVANCE) == pytest.approx(UTILITIES)
    assert precision_phi(TRUE, PREDICTED, RELEVANCE) == pytest.approx(precision)
    assert recall_phi(TRUE, PREDICTED, RELEVANCE) == pytest.approx(recall)
    assert rmse_phi(TRUE, PREDICTED, RELEVANCE) == pytest.approx(((0.5 * 25 + 100 + 625 + 0.9 * 100) / 6) ** 0.5)


def test_precision_counts_false_alarms_and_recall_does_not():
    case = [0, 0, 30], [30, 0, 30], RELEVANCE
    assert (precision_phi(*case), recall_phi(*case), f1_phi(*case)) == pytest.approx((1 / 2, 1, 2 / 3))


def test_table_1_has_equal_squared_errors_but_the_utility_metrics_prefer_m2():
    true = [2.71, 3.35, 3.36, 3.63, 4.08, 4.16, 4.31, 5.55, 5.78, 6.40]
    m1 = [2.67, 3.29, 3.43, 3.73, 3.97, 4.28, 4.54, 5.91, 7.03, 4.72]
    m2 = [1.03, 4.59, 3.74, 3.88, 4.20, 4.03, 4.42, 5.59, 5.74, 6.37]
    assert [mean_squared_error(true, model) for model in (m1, m2)] == pytest.approx([0.461, 0.461], abs=0.002)
    for metric in (precision_phi, recall_phi, f1_phi):
        assert metric(true, m2) > metric(true, m1) + 0.2
    assert rmse_phi(true, m2) < rmse_phi(true, m1) / 2


def test_a_model_that_predicts_no_hit_scores_nothing():
    assert precision_phi([0, 30], [0, 0], RELEVANCE) == f1_phi([0, 30], [0, 0], RELEVANCE) == 0


def test_with_no_hit_to_find_recall_and_f1_are_undefined():
    assert np.isnan([recall_phi([3, 3], [1, 9]), f1_phi([3, 3], [1, 9])]).all()


@pytest.mark.parametrize(("true", "predicted"), [([], []), ([1, 2], [1]), ([[1]], [[1]]), ([1], [np.nan])])
def test_refuses_lists_that_do_not_pair_up(true, predicted):
    with pytest.raises(ValueError, match="y_true and y_pred"):
        f1_phi(true, predicted)
