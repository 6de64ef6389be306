"""What the stream asks of a model."""

from typing import Protocol

from newspop_models.data.items import Floats, ItemTable


class Model(Protocol):
    def predict(self, stories: ItemTable) -> Floats:
        """Each item's count at the horizon, never negative."""
