import numpy as np
import pytest

from newspop_models.experiments.pools import pools_from_window
from newspop_models.experiments.trials import MonteCarlo, pool_trials, prediction_trials, ranking_trials
from newspop_models.relevance import Relevance

HOUR = 3600
PUBLISHED = np.arange(480.0) * HOUR
COUNTS = np.random.default_rng(0).permutation(480) + 1.0
METHOD = MonteCarlo(horizon=48 * HOUR, repeats=8)


def test_a_split_is_a_half_less_its_unsettled_end_and_the_next_quarter():
    splits = list(METHOD.splits(PUBLISHED))
    assert len({test[0] for _, test in splits}) == len(splits) == 8
    for train, test in splits:
        assert test.tolist() == list(range(test[0], test[0] + 120))
        assert train.tolist() == list(range(test[0] - 240, test[0] - 47))


def test_no_training_items_horizon_reaches_into_the_test_with_bursts_and_ties():
    published = np.sort(np.random.default_rng(0).integers(0, 60, 400)) * 7.0 * HOUR
    splits = list(METHOD.splits(published))
    assert len(splits) == 8
    assert all(published[train].max() + 48 * HOUR <= published[test].min() for train, test in splits)


def test_the_seed_decides_the_splits():
    first, again, other = (list(MonteCarlo(0, 5, seed).spans(1000)) for seed in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize("published", [PUBLISHED[:0], PUBLISHED[:3], PUBLISHED[:100], np.zeros(400)])
def test_too_few_settled_items_give_no_split(published):
    assert list(METHOD.splits(published)) == []


def test_what_is_rare_is_decided_on_the_training_items():
    # The counts only grow, so by the past's measure every test item is fully relevant.
    counts = np.arange(480.0)
    trial = prediction_trials(PUBLISHED, counts, METHOD, Relevance())[0]
    metrics = trial.judge({"exact": counts[trial.test], "off": counts[trial.test] + 3, "time": PUBLISHED[trial.test]})
    assert metrics["exact"] == pytest.approx(
        {"rmse": 0, "rmse_phi": 0, "precision_phi": 1, "recall_phi": 1, "f1_phi": 1}
        | {"flagged": 1, "precision": 1, "recall": 1, "mcc": np.nan},
        nan_ok=True,
    )
    assert (metrics["off"]["rmse"], metrics["off"]["rmse_phi"]) == pytest.approx((3, 3))
    assert np.isnan(list(metrics["time"].values())).all()


def test_each_day_is_ranked_on_its_own():
    trials = ranking_trials(PUBLISHED, COUNTS, METHOD)
    assert len(trials) == 8
    for trial in trials:
        days = trial.test // 24
        sizes = np.unique(days, return_counts=True)[1]
        metrics = trial.judge({"right": COUNTS[trial.test] + 1000 * days, "wrong": -COUNTS[trial.test]})
        assert metrics["right"] == pytest.approx({"map10": 1, "mrr": 1, "ndcg5": 1, "ndcg10": 1})
        assert metrics["wrong"]["mrr"] == pytest.approx(np.mean(1 / (sizes[sizes > 10] - 9)))


def test_days_of_ten_items_are_no_test_of_a_top_ten():
    assert ranking_trials(PUBLISHED * 2.4, COUNTS, METHOD) == []


def test_pools_are_split_over_steps_and_train_on_settled_items():
    pools = pools_from_window(PUBLISHED, 72 * HOUR, 6 * HOUR, seed=0)
    trials = pool_trials(PUBLISHED, COUNTS, METHOD, pools, 72 * HOUR)
    assert len(trials) == 8
    for trial, (_, origin, end) in zip(trials, METHOD.spans(len(pools.times)), strict=True):
        assert end - origin == len(pools.times) // 4
        assert PUBLISHED[trial.train].max() + 48 * HOUR == pools.times[origin]
        assert set(trial.test) == set(pools.members[origin:end].ravel())


def test_in_a_pool_exactly_the_items_past_the_horizon_score_their_counts():
    # Older is better, and a pool's ages run from 0 to 71 h, so its top ten are those of 62 h or more.
    counts = 1000 - np.arange(480.0)
    pools = pools_from_window(PUBLISHED, 72 * HOUR, 6 * HOUR, seed=0)
    trial = pool_trials(PUBLISHED, counts, METHOD, pools, 72 * HOUR)[0]
    size = len(trial.test)
    metrics = trial.judge({"low": np.zeros(size), "high": np.full(size, 1e6), "time": PUBLISHED[trial.test]})
    assert metrics["low"]["ndcg10"] == pytest.approx(1)
    assert metrics["high"]["mrr"] == pytest.approx(1 / 49)
    assert metrics["time"]["mrr"] == pytest.approx(1 / 63)
