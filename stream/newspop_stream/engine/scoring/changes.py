"""Log each change to an item, then score them all in one call, and announce those that matter."""

import numpy as np
from msgspec import Struct

from newspop_models.data.ages import Trail
from newspop_models.data.trails import Trails
from newspop_models.scorer import Scorer
from newspop_stream.engine.outputs import Change
from newspop_stream.engine.scoring.gains import estimate_gains
from newspop_stream.rules.counting.trail import known_at
from newspop_stream.rules.item import Item, add_past_estimate, is_settled
from newspop_stream.rules.timers import age_of_estimate
from newspop_stream.times import SECOND, to_datetime

_UNANNOUNCED = ""
"""In place of a state: the estimate is made only to be kept among the item's past estimates."""


class _Entry(Struct, gc=False):
    """What an item was like at one change. The item itself may change again before it is scored."""

    item: Item
    at: int
    state: str
    topics: list[str]
    must_announce: bool
    score: float | None
    """The final score if there is no `trail`, and else the prediction that the estimate starts from."""
    trail: Trail | None = None
    forecast_age: int | None = None
    """If given, the estimate is kept among the item's past estimates, under this age."""
    age: int = 0
    """The age that the estimate is made for."""


class ChangeLog:
    def __init__(self) -> None:
        self._entries: list[_Entry] = []
        self._last_changes: dict[str, tuple[Item, int]] = {}
        """By id: each item whose gain in the next hour is to be estimated again, and as of when."""

    def note(self, item: Item, at: int, must_announce: bool, forecast_age: int | None = None) -> None:
        """With `must_announce`, as for a new state or new topics, the change is announced even if the score stays."""
        state = item.state
        if state == "predicted":
            entry = _Entry(item, at, state, item.topics, must_announce, item.predicted, [], 0)
        elif is_settled(item):
            entry = _Entry(item, at, state, item.topics, must_announce, item.count)
        else:
            age = age_of_estimate(item, at)
            trail = item.trail.copy()
            if forecast_age is not None and forecast_age < age:
                # Some partition was read ahead of the clock. Accuracy is judged on what had arrived by that age.
                known = known_at(trail, forecast_age)
                if known:
                    self._note_past_estimate(item, at, known, forecast_age)
                forecast_age = None
            entry = _Entry(item, at, state, item.topics, must_announce, item.predicted, trail, forecast_age, age)
        self._entries.append(entry)
        self._last_changes[item.id] = (item, at)

    def note_prediction(self, item: Item, at: int) -> None:
        """An item whose feedback came first is never announced as predicted, but is still judged on its prediction."""
        self._note_past_estimate(item, at, [], 0)

    def note_gain(self, item: Item, at: int) -> None:
        """Its score stays, but not its gain in the next hour."""
        self._last_changes[item.id] = (item, at)

    def note_leaving(self, item: Item, at: int, why: str) -> None:
        self._entries.append(_Entry(item, at, why, item.topics, must_announce=True, score=None))

    def _note_past_estimate(self, item: Item, at: int, trail: Trail, age: int) -> None:
        self._entries.append(_Entry(item, at, _UNANNOUNCED, item.topics, False, item.predicted, trail, age, age))

    def score(self, scorer: Scorer) -> list[Change]:
        """Give each item its latest score and gain. Returns the changes to announce."""
        to_estimate = [entry for entry in self._entries if entry.trail is not None]
        estimates = iter(_estimates(to_estimate, scorer))
        changes = []
        # Entries in a row often have one time, which is then converted once.
        millis = 0
        at = to_datetime(millis)
        for entry in self._entries:
            item = entry.item
            if entry.trail is None:
                score = entry.score
                low = high = p_hit = None
            else:
                score, low, high, p_hit = next(estimates)
                if entry.forecast_age is not None:
                    add_past_estimate(item, entry.forecast_age, score, low, high, p_hit)
            if entry.state == _UNANNOUNCED:
                continue
            is_announced = entry.must_announce or score != item.score
            item.score = score
            item.low = low
            item.high = high
            item.p_hit = p_hit
            if is_announced:
                # A version follows the time, so that it still rises after Redis is rebuilt from Kafka.
                item.version = entry.at if entry.at > item.version else item.version + 1
                if entry.at != millis:
                    millis = entry.at
                    at = to_datetime(millis)
                change = Change(
                    at=at,
                    id=item.id,
                    topics=entry.topics,
                    score=score,
                    state=entry.state,
                    version=item.version,
                    low=low,
                    high=high,
                    p_hit=p_hit,
                )
                changes.append(change)
        estimate_gains(self._last_changes.values(), scorer)
        return changes


def _estimates(entries: list[_Entry], scorer: Scorer) -> list[tuple[float, float, float, float]]:
    """For each entry: the score, the low and high ends of its range, and the chance of a hit."""
    if not entries:
        return []
    ages = np.array([entry.age for entry in entries], dtype=float)
    predicted = np.array([entry.score for entry in entries], dtype=float)
    published = np.array([entry.item.published for entry in entries]) / SECOND
    trails = Trails.of([entry.trail or [] for entry in entries], ages, predicted, published)
    estimates = scorer.estimate(trails, [entry.topics for entry in entries])
    return list(zip(*(column.tolist() for column in estimates), strict=True))
