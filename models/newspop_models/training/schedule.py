"""When to learn, and from how much. All of it is counted in settled items, so it suits a feed of any speed."""

from typing import NamedTuple

WINDOW = 20_000
"""The most that a model is fitted on."""
RECENT = 1500
"""The items that intervals are calibrated on, and that live accuracy is measured on."""
FEWEST_TO_LEARN_FROM = 30

_MOST_TO_WAIT_FOR = 750
_SHARE_TO_WAIT_FOR = 0.1
_GROWTH_BEFORE_REFIT = 0.5


class LearnerOffsets(NamedTuple):
    """The learner's places in the queue: how many items had settled at each of these points."""

    seen: int = 0
    """The last round."""
    model: int = 0
    """The serving model has learned from all before this, and from none after it."""
    forecast: int = 0
    """Likewise the serving forecaster."""
    refit: int = 0
    """The last fit from scratch."""

    def is_time_to_learn(self, total: int) -> bool:
        return total - self.seen >= max(FEWEST_TO_LEARN_FROM, min(_SHARE_TO_WAIT_FOR * self.seen, _MOST_TO_WAIT_FOR))

    def is_time_to_refit(self, total: int) -> bool:
        return total - self.refit >= _GROWTH_BEFORE_REFIT * min(self.refit, WINDOW)

    def needed(self, total: int) -> int:
        """How many of the latest items a round needs."""
        return max(
            total - self.seen,
            min(total - self.model, WINDOW),
            WINDOW + RECENT if self.is_time_to_refit(total) else 2 * RECENT,
        )
