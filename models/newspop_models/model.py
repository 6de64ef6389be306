"""What the stream asks of a model."""

from typing import Protocol

from newspop_models.stories import Floats, Stories


class Model(Protocol):
    def predict(self, stories: Stories) -> Floats:
        """Each item's count at the horizon, never negative."""
