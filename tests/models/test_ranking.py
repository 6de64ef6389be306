import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from newspop_models.ranking import Rankings, mean_average_precision, mean_reciprocal_rank, ndcg

COUNTS = np.arange(40, 0, -1)


def scores_that_put_first(*true_ranks):
    """The rest follow from the worst to the best."""
    scores = np.arange(40.0)
    scores[np.array(true_ranks) - 1] = 100 - np.arange(len(true_ranks))
    return scores


def test_metrics_against_values_worked_out_by_hand():
    scores = scores_that_put_first(15, 3, 35, 25, 10, 1)
    found = 3 / np.log2(2) + 7 / np.log2(3) + 0 + 1 / np.log2(5) + 7 / np.log2(6)
    assert mean_reciprocal_rank(COUNTS, scores) == 1 / 2
    assert mean_average_precision(COUNTS, scores) == pytest.approx((1 / 2 + 2 / 5 + 3 / 6) / 10)
    assert mean_average_precision(COUNTS, scores, k=5) == pytest.approx((1 / 2 + 2 / 5) / 5)
    assert ndcg(COUNTS, scores, k=5) == pytest.approx(found / sum(7 / np.log2([2, 3, 4, 5, 6])))


def test_the_worst_order():
    assert Rankings(COUNTS).judge(-COUNTS) == {"map10": 0, "mrr": 1 / 31, "ndcg5": 0, "ndcg10": 0}


@pytest.mark.parametrize("k", [5, 10, 100])
def test_ndcg_agrees_with_scikit_learn(k):
    scores = np.random.default_rng(0).random((6, 40))
    gains = np.tile(np.repeat([7, 3, 1, 0], 10), (6, 1))
    assert ndcg(np.tile(COUNTS, (6, 1)), scores, k) == pytest.approx(ndcg_score(gains, scores, k=k))


def test_equal_counts_share_their_best_rank():
    counts = [9] * 9 + [5, 5, 5, 1]
    assert mean_reciprocal_rank(counts, np.arange(13)) == 1 / 2


def test_a_count_of_zero_is_never_relevant_and_a_list_of_zeros_is_left_out():
    assert mean_average_precision([[0, 0, 4], [0, 0, 0]], [[3, 2, 1], [3, 2, 1]]) == pytest.approx(1 / 3)
    assert np.isnan(list(Rankings([0, 0]).judge([1, 2]).values())).all()


def test_padding_takes_no_place_whatever_its_score():
    assert mean_reciprocal_rank([[np.nan, 0, 4], [1, 2, 3]], [[9, 2, 1], [1, 2, 3]]) == (1 / 2 + 1) / 2


def test_equal_scores_gain_nothing_from_the_order_of_the_input():
    counts = np.tile(COUNTS, (300, 1))
    by_chance = np.mean([7, 3, 1, 0]) / 7
    assert ndcg(counts, np.ones_like(counts)) == pytest.approx(by_chance, abs=0.03)
    assert ndcg(counts, np.ones_like(counts)) == ndcg(counts, np.zeros_like(counts))


def test_refuses_scores_of_another_shape():
    with pytest.raises(ValueError, match="shape"):
        ndcg([1, 2, 3], [1, 2])
