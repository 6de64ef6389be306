"""The baselines that learn from settled items: the source's average, and Szabo and Huberman's scaling."""

from dataclasses import dataclass, field
from zlib import crc32

import numpy as np

from newspop_models.data.items import Floats
from newspop_models.data.training_set import AGES, TrainingSet
from newspop_models.training.schedule import WINDOW

_PERIODS_PER_HORIZON = 48
_MOST_SOURCES = WINDOW
"""No model of ours is fitted on more."""
_DISORDER_IN_HORIZONS = 0.25
"""Items settle in nearly the order of their publication. This allows for the rest."""


@dataclass
class Totals:
    """Sums over some settled items."""

    items: int = 0
    count: float = 0.0
    growth: list[float] = field(default_factory=lambda: [0.0] * len(AGES))
    """From each of `AGES` to the horizon, in the log of the count."""
    sources: dict[int, tuple[int, float]] = field(default_factory=dict)
    """The items and the count of each source, by its hash. The one seen longest ago is first, and is dropped first."""

    def add(self, other: "Totals") -> None:
        self.items += other.items
        self.count += other.count
        self.growth = [ours + theirs for ours, theirs in zip(self.growth, other.growth, strict=True)]
        for source, (more_items, more_count) in other.sources.items():
            items, count = self.sources.pop(source, (0, 0.0))
            self.sources[source] = (items + more_items, count + more_count)
        while len(self.sources) > _MOST_SOURCES:
            del self.sources[next(iter(self.sources))]

    def average(self, source: int) -> float:
        items, count = self.sources.get(source, (self.items, self.count))
        return count / max(items, 1)


@dataclass
class Baselines:
    """Totals by period of publication, from which to tell what each baseline would have said at a past time.

    A period counts once its horizon has passed. The estimates do not depend on how the items were split between
    calls of `learn`, so a backtest, which has them all at once, agrees with a learner, which has a few each round.
    """

    horizon_seconds: float
    learned: int = 0
    """How many items had settled at the last `learn`."""
    earlier: Totals = field(default_factory=Totals)
    periods: dict[float, Totals] = field(default_factory=dict)
    """By the time at which each ends."""

    def learn(self, examples: TrainingSet, total: int) -> None:
        """`examples` are the latest of `total` settled items. Those learned before are passed over."""
        new = examples.latest(total - self.learned)
        self.learned = total
        length = self.horizon_seconds / _PERIODS_PER_HORIZON
        ends = np.ceil(new.items.published / length) * length
        growths = np.log1p(new.counts)[:, None] - np.log1p(counts_so_far(new))
        rows = zip(ends.tolist(), new.counts.tolist(), growths.tolist(), _sources(new), strict=True)
        for end, count, growth, source in rows:
            self.periods.setdefault(end, Totals()).add(Totals(1, count, growth, {source: (1, count)}))

    def compact(self, latest: TrainingSet) -> None:
        """Merge into `earlier` the periods that had settled before these items, and any later ones, were published."""
        before = latest.items.published.min() - (1 + _DISORDER_IN_HORIZONS) * self.horizon_seconds
        for end in sorted(self.periods):
            if end <= before:
                self.earlier.add(self.periods.pop(end))

    def source_averages(self, examples: TrainingSet) -> Floats:
        """The mean count of each item's source, as known at its publication. A new source has the mean of all."""
        published = examples.items.published
        sources = _sources(examples)
        known = Totals()
        known.add(self.earlier)
        ends = sorted(self.periods, reverse=True)
        averages = np.empty(len(examples))
        for row in np.argsort(published):
            while ends and ends[-1] <= published[row] - self.horizon_seconds:
                known.add(self.periods[ends.pop()])
            averages[row] = known.average(sources[row])
        return averages

    def scaled_counts(self, examples: TrainingSet) -> Floats:
        """By item and by each of `AGES`: the count so far, times the typical growth from that age as known then."""
        ends = sorted(self.periods)
        parts = [self.earlier, *(self.periods[end] for end in ends)]
        items = np.cumsum([part.items for part in parts])
        growth = np.cumsum([part.growth for part in parts], axis=0) / np.maximum(items, 1)[:, None]
        times = examples.items.published[:, None] + AGES
        known = np.searchsorted(ends, times - self.horizon_seconds, side="right")
        scaled: Floats = np.expm1(np.log1p(counts_so_far(examples)) + np.take_along_axis(growth, known, axis=0))
        return scaled.clip(0)


def counts_so_far(examples: TrainingSet) -> Floats:
    """By item and by each of `AGES`. At publication there is no feedback."""
    return np.column_stack([examples.trails.at(age or -1).counts() for age in AGES])


def _sources(examples: TrainingSet) -> list[int]:
    return [crc32(source.encode(errors="surrogatepass")) for source in examples.items.source]
