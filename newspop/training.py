"""Fit models on recordings and histories."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from newspop_models.linear import LinearPopularity
from newspop_models.model import Model
from newspop_stream.engine.engine import Engine
from newspop_stream.engine.outputs import Example
from newspop_stream.engine.scoring import stories_of
from newspop_stream.errors import NewspopError
from newspop_stream.events import Event, Origin
from newspop_stream.replay import Replay
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.memory import MemoryStore


async def settled_examples(
    events: Iterable[Event], last_arrival: int, rules: Rules, refuse: Callable[[Origin, str], None]
) -> list[Example]:
    """What the engine would learn from: each item with a whole count, whose horizon the events reach."""
    examples: list[Example] = []
    async for outcome in Replay(Engine(MemoryStore(), rules)).run(events, until=last_arrival + rules.grace):
        examples += outcome.examples
        for rejection in outcome.rejections:
            refuse(rejection.origin, rejection.reason)
    return examples


@contextmanager
def refusing_bad_settings() -> Iterator[None]:
    """Estimators raise ValueError, as scikit-learn's do, for settings or data that they cannot use."""
    try:
        yield
    except ValueError as error:
        raise NewspopError(str(error)) from error


def fit_model(examples: Sequence[Example], estimator: Any = None) -> Model:
    """With no estimator, the default model."""
    if not examples:
        raise NewspopError(
            "no item has a count at its horizon to learn from: give a history with a count column, "
            "or a recording with feedback that runs past the horizon"
        )
    with refusing_bad_settings():
        model: Model = (estimator or LinearPopularity()).fit(stories_of(examples), [e.count for e in examples])
    return model
