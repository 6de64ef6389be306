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
_RUNGS = np.array(FORECAST_AGES, dtype=float)
_STAGES = 2 * len(FORECAST_AGES) + 2
_MAX_CELLS = 6
_LEAST_PER_CELL = 50
_LEAST_GROWTH = 0.05
_TAILS = np.linspace(0.02, 0.3, 57)


class Scores(NamedTuple):
    """Scores, with what was known when they were given."""

    scores: Floats
    counts: Floats
    """So far."""
    ages: Floats
    has_feedback: NDArray[np.bool_]

    def stages(self) -> Rows:
        """0 with no feedback; then one stage for each rung, and one for the ages between each two."""
        below, through = (np.searchsorted(_RUNGS, self.ages, side) for side in ("left", "right"))
        return np.where(self.has_feedback, 1 + below + through, 0)

    def growth_to(self, counts: Floats) -> Floats:
        growth: Floats = np.log1p(counts) - np.log1p(self.counts)
        return growth


class Uncertainty(NamedTuple):
    """How the growth of the log count turned out, as a multiple of the growth that was expected.

    There is a distribution for each stage and each cell of expected growth, from items that the model had not
    seen (Mondrian conformal prediction). Many items never grow again, and no interval can cover just 80% of
    those, so each stage's tails are then cut to where it covers 80% over all its cells.
    """

    edges: Floats
    """By stage: the expected growths that part its cells."""
    least_growth: Floats
    """By stage: added to the expected growth, which may be 0."""
    quantiles: Floats
    """By stage and cell, at `_LEVELS`."""
    bounds: Floats
    """By stage and cell, the interval's two ends."""

    @classmethod
    def unlearned(cls) -> Self:
        """Wide: a Rayleigh distribution."""
        cells = (_STAGES, _MAX_CELLS, 1)
        quantiles, bounds = (np.tile(np.sqrt(-np.log1p(-levels)), cells) for levels in (_LEVELS, np.array([0, 0.9])))
        return cls(np.full((_STAGES, _MAX_CELLS - 1), np.finfo(float).max), np.ones(_STAGES), quantiles, bounds)

    def calibrated(self, scored: Scores, final_counts: Floats) -> Self:
        """A stage with too few cases stays as it is."""
        result = type(self)(*(part.copy() for part in self))
        expected, stages = scored.growth_to(scored.scores), scored.stages()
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
        lows, highs = (np.array([np.quantile(g, p, method="weibull") for g in groups]) for p in (_TAILS, 1 - _TAILS))
        own = (expected / (expected + _LEAST_GROWTH))[:, None]
        covered = (np.minimum(lows[cells], own) <= multiples[:, None]) & (
            multiples[:, None] <= np.maximum(highs[cells], own)
        )
        tail = np.abs(covered.mean(axis=0) - COVERAGE).argmin()
        self.edges[stage] = np.pad(edges, (0, _MAX_CELLS - len(groups)), constant_values=np.finfo(float).max)
        self.least_growth[stage] = _LEAST_GROWTH
        self.quantiles[stage, : len(groups)] = [np.quantile(group, _LEVELS) for group in groups]
        self.bounds[stage, : len(groups)] = np.column_stack([lows[:, tail], highs[:, tail]])

    def around(self, scored: Scores, cutoffs: Floats) -> tuple[Floats, Floats, Floats]:
        """Each score's low, high and chance of reaching its cutoff, which is NaN where none is known."""
        expected, stages = scored.growth_to(scored.scores), scored.stages()
        cells = (expected[:, None] > self.edges[stages]).sum(axis=1)
        unit = expected + self.least_growth[stages]
        ends = scored.counts + (1 + scored.counts) * np.expm1(np.minimum(self.bounds[stages, cells].T * unit, 35))
        low = np.maximum(np.floor(np.minimum(ends[0], scored.scores) * 100) / 100, scored.counts)
        high = np.ceil(np.maximum(ends[1], scored.scores) * 100) / 100
        reaching = (self.quantiles[stages, cells] >= (scored.growth_to(cutoffs) / unit)[:, None]).mean(axis=1)
        chance = np.where(scored.counts >= cutoffs, 1, np.where(np.isnan(cutoffs), PRIOR_CHANCE_OF_HIT, reaching))
        return low, high, chance

    def state(self) -> dict[str, Any]:
        return self._asdict()

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(**state)
