"""What the stream asks of a model."""

from typing import Any, Protocol, Self

from newspop_models.stories import Floats, Stories


class Model(Protocol):
    def predict(self, stories: Stories) -> Floats:
        """Each item's count at the horizon, never negative."""

    def state(self) -> dict[str, Any]:
        """All that was learned, as JSON values and numeric arrays."""

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self: ...
