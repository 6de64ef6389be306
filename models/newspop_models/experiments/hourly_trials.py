"""Paper 2's experiment: hours to predict, their splits, and models by name."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from joblib import Parallel, cpu_count, delayed
from sklearn.model_selection import KFold

from newspop_models.data.items import Floats, Rows
from newspop_models.data.trails import Trails
from newspop_models.forecast.next_hour import BoostedGain, Context
from newspop_models.paper2 import metrics
from newspop_models.paper2.features import GROUPS, HourFeatures
from newspop_models.paper2.learners import LEARNERS, OUTLIER_RULES, SCALES, ClickRegressor, named_learner
from newspop_models.ranking import NOBODY, SMALLEST_LIST, Rankings, padded

FOLDS = 10
FEWEST_HOURS = 2 * FOLDS

Split = tuple[Rows, Rows]
Errors = dict[str, float | None]


@dataclass(frozen=True)
class Hours:
    """A row for each hour of each item. Times are in seconds."""

    trails: Trails
    """What was known as the hour began, thinned as it is live."""
    context: Context
    last_hour: Floats
    """The pace of the latest hour that had been read by then, from all its readings; NaN with only one."""
    gains: Floats
    starts: Floats
    known: Floats
    """When the gain became known."""

    def __len__(self) -> int:
        return len(self.gains)

    def take(self, rows: Rows) -> Self:
        return type(self)(
            trails=self.trails.take(rows),
            context=self.context.take(rows),
            last_hour=self.last_hour[rows],
            gains=self.gains[rows],
            starts=self.starts[rows],
            known=self.known[rows],
        )

    def split_in_time(self, test_share: float) -> Split:
        """The latest hours are the test. Training has those whose gain was known when it began."""
        cut = np.quantile(self.starts, 1 - test_share, method="higher")
        train = np.flatnonzero((self.starts < cut) & (self.known <= cut))
        if len(train) < FEWEST_HOURS:
            raise ValueError(
                f"too few hours to learn from: {len(train)} come before the test, of {FEWEST_HOURS} needed"
            )
        return train, np.flatnonzero(self.starts >= cut)

    def folds(self, seed: int) -> list[Split]:
        return list(KFold(FOLDS, shuffle=True, random_state=seed).split(self.gains))


def _last_hour(train: Hours, test: Hours, factor: float = 1.0) -> Floats:
    """Predict the last hour's pace again. An hour with none gets the median gain of such hours in training."""
    firsts = train.gains[np.isnan(train.last_hour)]
    typical_first = np.median(firsts if len(firsts) else train.gains)
    return np.nan_to_num(factor * test.last_hour, nan=typical_first)


def _scaled_last_hour(train: Hours, test: Hours) -> Floats:
    """The factor with the least absolute error is the median of gain / pace, weighted by the pace."""
    moving = train.last_hour > 0
    if not moving.any():
        return _last_hour(train, test)
    paces = train.last_hour[moving]
    factor = np.quantile(train.gains[moving] / paces, 0.5, weights=paces, method="inverted_cdf")
    return _last_hour(train, test, float(factor))


def _m5p_with_pace(train: Hours, test: Hours) -> Floats:
    features = HourFeatures().fit((train.trails, train.context), train.gains)

    def table(hours: Hours) -> Floats:
        papers = features.transform((hours.trails, hours.context))
        pace = np.log1p(_last_hour(train, hours))
        count = np.log1p(hours.trails.counts())
        return np.column_stack([papers, pace, count, np.isnan(hours.last_hour)])

    # The paper's rule would give the fastest risers a gain of 1.
    model = ClickRegressor(named_learner("m5p"), outliers=None).fit(table(train), train.gains)
    return model.predict(table(test)).clip(0, train.gains.max())


def _default(train: Hours, test: Hours) -> Floats:
    return BoostedGain().fit(train.trails, None, train.gains).predict(test.trails)


OURS: dict[str, Callable[[Hours, Hours], Floats]] = {
    "last-hour": _last_hour,
    "scaled-last-hour": _scaled_last_hour,
    "m5p-with-pace": _m5p_with_pace,
    "default": _default,
}
"""The models that are not the paper's: three baselines, and our default."""


class Fit(NamedTuple):
    learner: str
    scale: str = "raw"
    groups: tuple[str, ...] = GROUPS


class Entry(NamedTuple):
    """A row of a table: a named model. Entries that differ only in their rule for outliers share a fit."""

    name: str
    fit: Fit
    outliers: str | None = None

    @classmethod
    def named(cls, name: str, groups: tuple[str, ...] = GROUPS) -> "Entry":
        """
        >>> entry = Entry.named("ar+bag+m5p")
        >>> entry.fit.scale, entry.outliers, Entry.named("m5p+raw").outliers
        ('log10', 'one', None)
        """
        if name in OURS:
            return cls(name, Fit(name, groups=()))
        parts = name.split("+")
        outliers = parts.pop() if parts[-1] in OUTLIER_RULES else None
        scale = parts.pop() if parts and parts[-1] in SCALES else "log10"
        learner = "+".join(parts)
        if learner not in LEARNERS:
            raise ValueError(
                f"there is no model {name!r}; choose {', '.join(OURS)}, or linear, reptree or m5p, with ar+, bag+ or "
                "ar+bag+ before it, and +raw, +log10 or +ln and then +one or +clip after it"
            )
        if outliers is None and scale != "raw":
            outliers = "one"
        return cls(name, Fit(learner, scale, groups), outliers)


def judge(
    hours: Hours,
    entries: Sequence[Entry],
    splits: Sequence[Split],
    seed: int,
    jobs: int | None,
    advance: Callable[[int], None],
) -> list[Errors]:
    """Each entry's errors over the test rows of all the splits. `advance` is told of each entry done on a split."""
    sharing: dict[Fit, list[Entry]] = {}
    for entry in entries:
        sharing.setdefault(entry.fit, []).append(entry)

    def tasks() -> Iterator[object]:
        for train, test in splits:
            parts = hours.take(train), hours.take(test)
            yield from (delayed(_predict)(*parts, alike, seed) for alike in sharing.values())

    predicted: dict[Entry, list[Floats]] = {entry: [] for entry in entries}
    processes = min(jobs or cpu_count(), len(sharing) * len(splits))
    for outcome in Parallel(processes, return_as="generator")(tasks()):
        for entry, values in outcome.items():
            predicted[entry].append(values)
        advance(len(outcome))
    tested = np.concatenate([test for _, test in splits])
    return [_errors(hours.gains[tested], np.concatenate(predicted[entry]), hours.starts[tested]) for entry in entries]


def _predict(train: Hours, test: Hours, entries: Sequence[Entry], seed: int) -> dict[Entry, Floats]:
    learner, scale, groups = entries[0].fit
    if learner in OURS:
        return dict.fromkeys(entries, OURS[learner](train, test))
    features = HourFeatures(groups)
    known = features.fit_transform((train.trails, train.context), train.gains)
    model = ClickRegressor(named_learner(learner, seed), scale).fit(known, train.gains)
    unseen = features.transform((test.trails, test.context))
    return {entry: model.set_params(outliers=entry.outliers).predict(unseen) for entry in entries}


def _errors(gains: Floats, predicted: Floats, starts: Floats) -> Errors:
    """The paper's four, and how well the items of each hour are ranked."""
    errors: Errors = {
        each.__name__: each(gains, predicted) for each in (metrics.mae, metrics.mre, metrics.cae, metrics.cre)
    }
    order = np.argsort(starts, kind="stable")
    together = np.split(order, np.flatnonzero(np.diff(starts[order])) + 1)
    lists = padded([rows for rows in together if len(rows) >= SMALLEST_LIST])
    if not len(lists):
        return errors | {"ndcg10": None}
    ndcg = Rankings(np.where(lists == NOBODY, np.nan, gains[lists])).judge(predicted[lists])["ndcg10"]
    return errors | {"ndcg10": None if np.isnan(ndcg) else ndcg}
