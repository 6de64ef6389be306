"""Judge the scores that settled items really held, beside simple baselines."""

from collections.abc import Container, Iterator
from functools import cached_property
from typing import Any, Self

import numpy as np

from newspop_models.data.items import Floats, Rows
from newspop_models.data.training_set import AGES, TrainingSet
from newspop_models.ranking import NOBODY, SMALLEST_LIST, ndcg, padded
from newspop_models.training.accuracy_baselines import Baselines, counts_so_far
from newspop_models.training.fitting import cutoffs_of

OURS = "newspop"
_HOUR = 3600
_DAY = 86_400
_SCORE = 0
"""The score's index in a past estimate."""
_GRAVITY = 1.8
_PAGES_PER_HORIZON = 8
_AGES_IN_STATS = (0, _HOUR, 3 * _HOUR, 12 * _HOUR)

Row = dict[str, Any]


class Accuracy:
    """Judges `examples`, beside `baselines` that have learned from them and from all that settled before.

    An item is a hit if its count reaches its topic's cutoff among the judged items, and a method calls it one
    if its score does.
    """

    def __init__(self, examples: TrainingSet, baselines: Baselines) -> None:
        self._baselines = baselines
        self._horizon = baselines.horizon_seconds
        self._ages = [age for age in AGES if age < self._horizon]
        # An item that arrived after its horizon was never given a score to judge.
        was_scored = ~np.isnan(examples.past_estimates[:, 0, _SCORE])
        scored = examples.take(np.flatnonzero(was_scored))
        self._judged = scored.take(np.argsort(scored.items.published, kind="stable"))

    @classmethod
    def of_backtest(cls, examples: TrainingSet, horizon_seconds: float, warm_up: int = 0) -> Self:
        """The first `warm_up` examples are learned from, but not judged."""
        baselines = Baselines(horizon_seconds)
        baselines.learn(examples, len(examples))
        return cls(examples.between(warm_up, len(examples)), baselines)

    def __len__(self) -> int:
        return len(self._judged)

    @cached_property
    def _cutoffs(self) -> Floats:
        return cutoffs_of(self._judged).of(self._judged.items.topics)

    @cached_property
    def _is_hit(self) -> Any:
        return self._judged.counts >= self._cutoffs

    @cached_property
    def _estimates(self) -> dict[str, Floats]:
        """Each method that estimates the count: by item and by age. At publication, none has any feedback."""
        estimates = {
            OURS: self._judged.past_estimates[:, :, _SCORE],
            "source average": np.tile(self._baselines.source_averages(self._judged)[:, None], len(AGES)),
            "count so far": counts_so_far(self._judged),
            "Szabo-Huberman": self._baselines.scaled_counts(self._judged),
        }
        return {method: by_age[:, : len(self._ages)] for method, by_age in estimates.items()}

    def by_age(self, ages: Container[int] = AGES) -> list[Row]:
        """Each day's items are ranked by the scores that they held at one age."""
        published = self._judged.items.published
        counts = self._judged.counts
        day_starts = np.flatnonzero(np.diff(published // _DAY)) + 1
        days = _lists(np.split(np.arange(len(counts)), day_starts))
        rows = []
        for column, age in enumerate(self._ages):
            if age not in ages:
                continue
            for method, estimates in self._estimates.items():
                scores = estimates[:, column]
                is_flagged = scores >= self._cutoffs
                errors = np.log1p(scores) - np.log1p(counts)
                rows.append(
                    {
                        "age": age,
                        "method": method,
                        "ndcg10": self._ndcg(days, scores[days]),
                        "rmsle": _mean(errors**2) ** 0.5,
                        "precision": _mean(self._is_hit[is_flagged]),
                        "recall": _mean(is_flagged[self._is_hit]),
                    }
                )
            rows.append({"age": age, "method": "newest first", "ndcg10": self._ndcg(days, published[days])})
        return rows

    def overall(self) -> list[Row]:
        """NDCG@10 of the front page, and how early the hits were spotted.

        The front page, eight times per horizon, ranks the items younger than half of it, each by its score at
        its last forecast age.
        """
        published = self._judged.items.published
        step = self._horizon / _PAGES_PER_HORIZON
        times = np.unique(np.ceil(published / step)) * step
        bounds = np.searchsorted(published, [times - self._horizon / 2, times], side="right").T
        is_full = np.diff(bounds)[:, 0] >= SMALLEST_LIST
        pages = _lists([np.arange(*bound) for bound in bounds[is_full]])
        ages = (times[is_full, None] - published[pages]).clip(0)
        columns = np.searchsorted(self._ages, ages, side="right") - 1
        rows = []
        for method, estimates in self._estimates.items():
            rows.append(
                {
                    "method": method,
                    "front_page_ndcg10": self._ndcg(pages, estimates[pages, columns]),
                    "lead_hours": self._lead_hours(estimates),
                }
            )
        gravity = (self._estimates["count so far"][pages, columns] - 1) / (ages / _HOUR + 2) ** _GRAVITY
        for method, scores in (("Hacker News formula", gravity), ("newest first", -ages)):
            rows.append({"method": method, "front_page_ndcg10": self._ndcg(pages, scores)})
        return rows

    def _lead_hours(self, estimates: Floats) -> float:
        """For the median hit, how long before the horizon its score reached the cutoff and stayed there."""
        is_flagged = (estimates >= self._cutoffs[:, None])[self._is_hit]
        # Count back from the last age, for as long as the hit is flagged.
        ages_flagged = np.minimum.accumulate(is_flagged[:, ::-1], axis=1).sum(axis=1)
        spotted_at = np.array([self._horizon, *self._ages[::-1]])[ages_flagged]
        leads = self._horizon - spotted_at
        return float(np.median(leads)) / _HOUR if len(leads) else np.nan

    def intervals(self) -> list[Row]:
        """The width is the median of (1 + high) / (1 + low). `brier` is the mean squared error of `p_hit`."""
        counts = self._judged.counts
        rows = []
        for column, age in enumerate(self._ages):
            _, low, high, p_hit = self._judged.past_estimates[:, column].T
            covers = (low <= counts) & (counts <= high)
            rows.append(
                {
                    "age": age,
                    "coverage": _mean(covers),
                    "coverage_of_hits": _mean(covers[self._is_hit]),
                    "width": float(np.median((1 + high) / (1 + low))),
                    "brier": _mean((p_hit - self._is_hit) ** 2),
                    "mean_p_hit": _mean(p_hit),
                    "share_of_hits": _mean(self._is_hit),
                }
            )
        return rows

    def as_stats(self) -> dict[str, str]:
        """Fields such as `accuracy:1h:newspop:ndcg10`. One that cannot be measured is empty."""
        figures = {"accuracy:items": str(len(self))}
        if not len(self):
            return figures
        for row in self._rows_for_stats():
            age = age_name(row.pop("age")) if "age" in row else "all"
            method = row.pop("method", OURS).lower().replace(" ", "-")
            for name, value in row.items():
                figures[f"accuracy:{age}:{method}:{name}"] = "" if np.isnan(value) else f"{value:.4f}"
        return figures

    def _rows_for_stats(self) -> Iterator[Row]:
        yield from (row for row in (*self.by_age(_AGES_IN_STATS), *self.intervals()) if row["age"] in _AGES_IN_STATS)
        yield from self.overall()

    def _ndcg(self, lists: Rows, scores: Floats) -> float:
        return ndcg(np.where(lists == NOBODY, np.nan, self._judged.counts[lists]), scores) if len(lists) else np.nan


def age_name(seconds: int) -> str:
    """
    >>> [age_name(age) for age in (0, 900, 3600)]
    ['0h', '15m', '1h']
    """
    return f"{seconds // 60}m" if seconds % _HOUR else f"{seconds // _HOUR}h"


def _lists(groups: list[Rows]) -> Rows:
    return padded([group for group in groups if len(group) >= SMALLEST_LIST])


def _mean(values: Any) -> float:
    return float(np.mean(values)) if len(values) else np.nan
