"""The hours' gains, in the manner of paper 2's figures 3 and 5."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure

from newspop_models.experiments.hourly_trials import Hours
from newspop_models.forecast.pace import HOUR

_SIZE = (7, 3)


def plots(hours: Hours) -> Iterator[tuple[str, Figure]]:
    """Each figure with its caption."""
    spread = Figure(_SIZE, layout="constrained")
    spread.add_subplot(xlabel="log10(1 + gain)", ylabel="hours").hist(np.log10(1 + hours.gains), 40)
    yield "The gains, on a logarithmic scale.", spread
    of_day, rows = np.unique(hours.starts // HOUR % 24, return_inverse=True)
    daily = Figure(_SIZE, layout="constrained")
    daily.add_subplot(xlabel="hour (UTC)", ylabel="gain").bar(
        of_day, np.bincount(rows, hours.gains) / np.bincount(rows)
    )
    yield "The mean gain by the hour of the day.", daily
