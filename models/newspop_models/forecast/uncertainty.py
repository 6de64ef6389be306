"""How far the count at the horizon may be from a score: an 80% interval, and the chance of a hit."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from newspop_models.data.ages import FORECAST_AGES
from newspop_models.data.items import Floats, Rows

COVERAGE = 0.8
PRIOR_CHANCE_OF_HIT = 0.1
"""About the share of items that are rare hits, for when there is no threshold yet."""

_LEVELS = np.linspace(0.01, 0.99, 50)
_FORECAST_AGES = np.array(FORECAST_AGES, dtype=float)
_STAGES = 2 * len(FORECAST_AGES) + 2
_MAX_CELLS = 6
_LEAST_PER_CELL = 50
_LEAST_GROWTH = 0.05
_TAILS = np.linspace(0.02, 0.3, 57)
"""The shares that are tried for each tail of an interval."""
_NO_EDGE = np.finfo(float).max
_MAX_GROWTH = 35


class Scores(NamedTuple):
    """Scores, with what was known when they were given."""

    scores: Floats
    counts: Floats
    """So far."""
    ages: Floats
    has_feedback: NDArray[np.bool_]

    def stages(self) -> Rows:
        """0 with no feedback; then one stage for each forecast age, and one for the ages between each two."""
        below = np.searchsorted(_FORECAST_AGES, self.ages, "left")
        up_to = np.searchsorted(_FORECAST_AGES, self.ages, "right")
        return np.where(self.has_feedback, 1 + below + up_to, 0)

    def growth_to(self, counts: Floats) -> Floats:
        growth: Floats = np.log1p(counts) - np.log1p(self.counts)
        return growth


class Uncertainty(NamedTuple):
    """Puts an interval around a score, from how earlier scores turned out (Mondrian conformal prediction).

    An item's expected growth is that of log(1 + count), from its count so far to its score. What is kept is the
    distribution of the real growth as a multiple of that, among items that the model had not seen. There is one
    distribution for each stage, which is an age, and within it for each cell, which is a range of expected growth.

    Many items never grow again, and no interval can cover just 80% of those. So each stage's tails are cut to where
    it covers 80% over all its cells.
    """

    edges: Floats
    """By stage: the expected growths that divide its cells."""
    least_growth: Floats
    """By stage: added to the expected growth, which may be 0."""
    quantiles: Floats
    """By stage and cell, at `_LEVELS`."""
    bounds: Floats
    """By stage and cell, the interval's two ends."""

    @classmethod
    def unlearned(cls) -> Self:
        """Wide: a Rayleigh distribution."""
        each_cell = (_STAGES, _MAX_CELLS, 1)
        return cls(
            edges=np.full((_STAGES, _MAX_CELLS - 1), _NO_EDGE),
            least_growth=np.ones(_STAGES),
            quantiles=np.tile(_rayleigh_quantiles(_LEVELS), each_cell),
            bounds=np.tile(_rayleigh_quantiles(np.array([0, 0.9])), each_cell),
        )

    def calibrated(self, scored: Scores, final_counts: Floats) -> Self:
        """A stage with too few cases stays as it is."""
        result = type(self)(*(part.copy() for part in self))
        expected = scored.growth_to(scored.scores)
        stages = scored.stages()
        multiples = scored.growth_to(final_counts).clip(0) / (expected + _LEAST_GROWTH)
        for stage in np.flatnonzero(np.bincount(stages) >= _LEAST_PER_CELL).tolist():
            result._calibrate(stage, expected[stages == stage], multiples[stages == stage])
        return result

    def _calibrate(self, stage: int, expected: Floats, multiples: Floats) -> None:
        size = min(_MAX_CELLS, len(expected) // _LEAST_PER_CELL)
        edges = np.unique(np.quantile(expected, np.arange(1, size) / size, method="lower"))
        edges = edges[edges < expected.max()]
        cells = np.searchsorted(edges, expected)
        groups = [multiples[cells == cell] for cell in range(len(edges) + 1)]

        # Weibull positions make a quantile hold for new cases, not only for these.
        lows = np.array([np.quantile(group, _TAILS, method="weibull") for group in groups])
        highs = np.array([np.quantile(group, 1 - _TAILS, method="weibull") for group in groups])
        # An interval is always widened to hold its own score.
        of_score = (expected / (expected + _LEAST_GROWTH))[:, None]
        is_above_low = np.minimum(lows[cells], of_score) <= multiples[:, None]
        is_below_high = multiples[:, None] <= np.maximum(highs[cells], of_score)
        coverage_by_tail = (is_above_low & is_below_high).mean(axis=0)
        tail = np.abs(coverage_by_tail - COVERAGE).argmin()

        self.edges[stage] = np.pad(edges, (0, _MAX_CELLS - len(groups)), constant_values=_NO_EDGE)
        self.least_growth[stage] = _LEAST_GROWTH
        self.quantiles[stage, : len(groups)] = [np.quantile(group, _LEVELS) for group in groups]
        self.bounds[stage, : len(groups)] = np.column_stack([lows[:, tail], highs[:, tail]])

    def around(self, scored: Scores, cutoffs: Floats) -> tuple[Floats, Floats, Floats]:
        """Each score's low, high and chance of reaching its cutoff, which is NaN where none is known."""
        expected = scored.growth_to(scored.scores)
        stages = scored.stages()
        cells = (expected[:, None] > self.edges[stages]).sum(axis=1)
        unit = expected + self.least_growth[stages]

        growths = np.minimum(self.bounds[stages, cells].T * unit, _MAX_GROWTH)
        low, high = scored.counts + (1 + scored.counts) * np.expm1(growths)
        # Rounded outwards, to two decimals.
        low = np.maximum(np.floor(np.minimum(low, scored.scores) * 100) / 100, scored.counts)
        high = np.ceil(np.maximum(high, scored.scores) * 100) / 100

        multiple_needed = scored.growth_to(cutoffs) / unit
        p_hit = (self.quantiles[stages, cells] >= multiple_needed[:, None]).mean(axis=1)
        p_hit[np.isnan(cutoffs)] = PRIOR_CHANCE_OF_HIT
        p_hit[scored.counts >= cutoffs] = 1
        return low, high, p_hit

    def state(self) -> dict[str, Any]:
        return self._asdict()

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)


def _rayleigh_quantiles(levels: Floats) -> Floats:
    return np.sqrt(-np.log1p(-levels))
