import numpy as np
import pandas as pd
import pytest

from newspop_models.relevance import Relevance


@pytest.mark.parametrize("name", ["outlets-2019", "nyt-2022"])
def test_agrees_with_the_r_package_ubl(public_data, name):
    reference = pd.read_csv(public_data.parent / "reference/relevance.csv").query("data == @name")
    counts = pd.read_csv(public_data / f"{name}.csv.gz")["count"].dropna()
    assert len(reference) > 0
    for coef, rows in reference.groupby("coef"):
        assert Relevance(coef=coef).fit(counts)(rows["y"]) == pytest.approx(rows["phi"].to_numpy(), abs=1e-6)


def test_rises_as_a_level_ended_cubic_from_the_median_to_the_whisker():
    # The hinges are 3 and 7, so the whisker is the last value up to 13.
    relevance = Relevance().fit([1, 2, 3, 4, 5, 6, 7, 13, 100])
    way = np.linspace(0, 1, 9)
    assert relevance(5 + 8 * way) == pytest.approx(3 * way**2 - 2 * way**3)
    assert relevance([-1e9, 0, 14, 1e9]) == pytest.approx([0, 0, 1, 1])


@pytest.mark.parametrize("threshold", [0.1, 0.9, 1])
def test_a_case_is_rare_from_the_threshold_on(threshold):
    relevance = Relevance(threshold).fit([1, 2, 3, 4, 5, 6, 7, 13, 100])
    assert relevance(relevance.cutoff_) == pytest.approx(threshold)
    assert relevance.is_rare([relevance.cutoff_ - 1e-6, relevance.cutoff_]).tolist() == [False, True]


def test_with_no_outliers_the_maximum_is_fully_relevant():
    assert Relevance().fit(range(11))([5, 7.5, 10]) == pytest.approx([0, 0.5, 1])


def test_with_mostly_zeros_only_the_high_counts_are_rare():
    relevance = Relevance().fit([0] * 90 + [1, 1, 2, 2, 3, 3, 4, 6, 500])
    assert relevance([0, 3, 6]) == pytest.approx([0, 0.5, 1])
    assert relevance.is_rare([0, 1, 500]).tolist() == [False, False, True]


@pytest.mark.parametrize("values", [[0], [7], [7] * 20, [1, 7, 7, 7]])
def test_with_nothing_above_the_median_nothing_is_relevant(values):
    relevance = Relevance().fit(values)
    assert not relevance([0, 7, 1e6]).any()
    assert not relevance.is_rare([0, 7, 1e6]).any()


def test_control_points_replace_the_box_plot_in_any_order():
    relevance = Relevance(control_points=[(100, 1), (0, 0), (10, 0.9)]).fit([1, 2, 3])
    assert relevance([0, 10, 100, 200]) == pytest.approx([0, 0.9, 1, 1])
    assert (np.diff(relevance(np.arange(101))) > 0).all()
    assert relevance.cutoff_ == 10


@pytest.mark.parametrize(("points", "rare"), [([(0, 0), (9, 0.5)], False), ([(0, 0.95), (9, 1)], True)])
def test_control_points_may_stay_on_one_side_of_the_threshold(points, rare):
    assert Relevance(control_points=points).fit([0]).is_rare([-5, 5, 50]).tolist() == [rare] * 3


@pytest.mark.parametrize(
    "points", [[], [(1, 1)], [(1, 0), (1, 1)], [(0, 1), (5, 0)], [(0, 0), (5, 2)], [(0, 0), (np.nan, 1)]]
)
def test_refuses_bad_control_points(points):
    with pytest.raises(ValueError, match="control_points"):
        Relevance(control_points=points).fit([1])


@pytest.mark.parametrize(
    ("settings", "values", "message"),
    [
        ({}, [], "at least one"),
        ({}, [1, np.nan], "finite"),
        ({"threshold": 0}, [1], "threshold"),
        ({"coef": -3}, [1, 2, 9], "coef"),
    ],
)
def test_refuses_bad_values_and_settings(settings, values, message):
    with pytest.raises(ValueError, match=message):
        Relevance(**settings).fit(values)
