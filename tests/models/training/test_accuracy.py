import numpy as np
import pytest

from newspop_models.data.items import as_item_table
from newspop_models.data.trails import Trails
from newspop_models.data.training_set import AGES, TrainingSet
from newspop_models.training.accuracy import Accuracy

HOUR = 3600
COUNTS = np.array([*range(1, 39), 1000, 2000], dtype=float)


@pytest.fixture
def accuracy():
    """Forty items of one day. Each is read at 1 h, at half its count, and scored rightly from 3 h on."""
    items = as_item_table({"title": [""] * 40, "topic": ["news"] * 40, "published_at": np.arange(40.0)})
    trails = Trails.of([[HOUR, count / 2, -1] for count in COUNTS], np.zeros(40), np.zeros(40), items.published)
    past_estimates = np.tile([0.0, 0, 10, 0.5], (40, len(AGES), 1))
    past_estimates[:, AGES.index(3 * HOUR) :, 0] = COUNTS[:, None]
    return Accuracy.of_backtest(TrainingSet(items, COUNTS, trails, past_estimates), 48 * HOUR)


def test_scores_are_judged_as_they_were_held_at_each_age(accuracy):
    rows = {(row["age"], row["method"]): row for row in accuracy.by_age()}
    assert rows[0, "newspop"]["rmsle"] == pytest.approx(np.sqrt(np.mean(np.log1p(COUNTS) ** 2)))
    assert rows[0, "newspop"]["recall"] == 0
    assert [rows[3 * HOUR, "newspop"][name] for name in ("ndcg10", "rmsle", "precision", "recall")] == [1, 0, 1, 1]
    assert rows[HOUR, "count so far"]["ndcg10"] == 1 > rows[HOUR // 2, "count so far"]["ndcg10"]


def test_a_baseline_learns_nothing_from_items_that_had_not_settled(accuracy):
    rows = {(row["age"], row["method"]): row for row in accuracy.by_age()}
    assert rows[HOUR, "Szabo-Huberman"]["rmsle"] == pytest.approx(rows[HOUR, "count so far"]["rmsle"])
    assert rows[0, "source average"]["rmsle"] == rows[0, "newspop"]["rmsle"]


def test_a_hit_is_spotted_when_its_score_stays_at_the_cutoff(accuracy):
    assert {row["method"]: row.get("lead_hours") for row in accuracy.overall()}["newspop"] == 45


def test_coverage_and_width(accuracy):
    row = accuracy.intervals()[0]
    assert [row[name] for name in ("coverage", "coverage_of_hits", "width", "brier")] == [10 / 40, 0, 11, 0.25]
