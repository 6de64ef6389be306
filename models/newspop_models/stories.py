"""What a model knows of items when they are published."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True, slots=True)
class Stories:
    """Columns of equal length. Text that is absent is the empty string."""

    title: Sequence[str]
    headline: Sequence[str]
    source: Sequence[str]
    url: Sequence[str]
    topics: Sequence[Sequence[str]]
    published: Floats
    """Seconds since the Unix epoch."""

    def __len__(self) -> int:
        return len(self.title)
