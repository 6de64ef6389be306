import numpy as np

from newspop_models.experiments.pools import pools_from_positions, pools_from_window
from newspop_models.ranking import NOBODY


def members(pools):
    return [row[row != NOBODY].tolist() for row in pools.members]


def test_a_recorded_pool_is_the_best_placed_hundred_of_its_step():
    readings = [(5, row, 120 - row) for row in range(120)]
    readings += [(15, row, row + 1) for row in range(10)]
    readings += [(time, row, row + 1) for time in (21, 27) for row in range(12)]
    times, rows, positions = np.random.default_rng(0).permutation(readings).T

    pools = pools_from_positions(times, rows, positions, step=10)

    assert pools.times.tolist() == [5, 27]
    assert members(pools) == [list(range(119, 19, -1)), list(range(12))]


def test_no_positions_give_no_pools():
    assert members(pools_from_positions(np.array([]), np.array([], dtype=int), np.array([]), 10)) == []


def test_a_window_pool_holds_the_live_items_and_skips_a_gap():
    published = np.concatenate([np.arange(1.0, 31), np.arange(1001.0, 1021)])
    pools = pools_from_window(published, window=20, step=10, seed=0)
    assert pools.times.tolist() == [20, 30, 1020]
    assert [sorted(pool) for pool in members(pools)] == [list(range(first, first + 20)) for first in (0, 10, 30)]


def test_a_crowded_window_gives_a_seeded_sample_of_a_hundred():
    first, again, other = (members(pools_from_window(np.arange(1.0, 601), 300, 300, seed)) for seed in (1, 1, 2))
    assert first == again != other
    assert [len(set(pool)) for pool in first] == [100, 100]
    assert max(first[0]) < 300 <= min(first[1])
