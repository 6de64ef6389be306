"""Give a score to every change of a batch, all in one call, and announce those that matter."""

import numpy as np
from msgspec import Struct

from newspop_models.data.ages import Trail
from newspop_models.data.trails import Trails
from newspop_models.scorer import Scorer
from newspop_stream.engine.outputs import Change
from newspop_stream.rules.counting.trail import known_at
from newspop_stream.rules.item import Item, hold_estimate, is_settled
from newspop_stream.rules.timers import age_of_estimate
from newspop_stream.times import SECOND, to_datetime

_UNANNOUNCED = ""


class _Moment(Struct, gc=False):
    """An item as it was at one change. The item itself moves on."""

    item: Item
    at: int
    state: str
    topics: list[str]
    is_restated: bool
    score: float | None
    """The count, or the prediction if it is still to be estimated."""
    trail: Trail | None = None
    """None if the score is final."""
    rung: int | None = None
    age: int = 0


class ChangeLog:
    def __init__(self) -> None:
        self._moments: list[_Moment] = []

    def note(self, item: Item, at: int, is_restated: bool, rung: int | None = None) -> None:
        """`is_restated` says that its state or topics changed, which is announced even if the score stays."""
        if is_settled(item):
            moment = _Moment(item, at, item.state, item.topics, is_restated, item.count)
        elif item.state == "forecast":
            age, trail = age_of_estimate(item, at), item.trail.copy()
            if rung is not None and rung < age:
                # Some partition was read ahead of the clock. Accuracy is judged on what had arrived by the rung.
                if known := known_at(trail, rung):
                    self._moments.append(
                        _Moment(item, at, _UNANNOUNCED, item.topics, False, item.predicted, known, rung, rung)
                    )
                rung = None
            moment = _Moment(item, at, item.state, item.topics, is_restated, item.predicted, trail, rung, age)
        else:
            moment = _Moment(item, at, item.state, item.topics, is_restated, item.predicted, [], 0)
        self._moments.append(moment)

    def note_prediction(self, item: Item, at: int) -> None:
        """An item whose feedback came first is never announced as predicted, but is still judged on its prediction."""
        self._moments.append(_Moment(item, at, _UNANNOUNCED, item.topics, False, item.predicted, [], 0))

    def note_leaving(self, item: Item, at: int, why: str) -> None:
        self._moments.append(_Moment(item, at, why, item.topics, True, None))

    def changes(self, scorer: Scorer) -> list[Change]:
        """Also leaves each item with its last score."""
        estimates = iter(_estimates([moment for moment in self._moments if moment.trail is not None], scorer))
        changes, last_at, at = [], 0, to_datetime(0)
        for moment in self._moments:
            item, announced = moment.item, moment.item.score
            estimate = None if moment.trail is None else next(estimates)
            if estimate and moment.rung is not None:
                hold_estimate(item, moment.rung, *estimate)
            if moment.state == _UNANNOUNCED:
                continue
            item.score, item.low, item.high, item.p_hit = estimate or (moment.score, None, None, None)
            if moment.is_restated or item.score != announced:
                # A version follows the time, so that it still rises after Redis is rebuilt from Kafka.
                item.version = version = moment.at if moment.at > item.version else item.version + 1
                if moment.at != last_at:
                    last_at, at = moment.at, to_datetime(moment.at)
                low, high, p_hit = item.low, item.high, item.p_hit
                changes.append(Change(at, item.id, moment.topics, item.score, moment.state, version, low, high, p_hit))
        return changes


def _estimates(moments: list[_Moment], scorer: Scorer) -> list[tuple[float, float, float, float]]:
    if not moments:
        return []
    snapshots = Trails.of(
        [moment.trail or [] for moment in moments],
        np.array([moment.age for moment in moments], dtype=float),
        np.array([moment.score for moment in moments], dtype=float),
        np.array([moment.item.published for moment in moments]) / SECOND,
    )
    estimates = scorer.estimate(snapshots, [moment.topics for moment in moments])
    return list(zip(*(column.tolist() for column in estimates), strict=True))
