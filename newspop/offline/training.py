"""From recordings and histories to settled examples, and from those to a model."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from newspop.files.opening import FileOptions, file_reader, merged_events
from newspop.files.recording import FileReader
from newspop.terminal import progress, tracked
from newspop_models.scorer import Scorer
from newspop_models.training.fitting import fit_scorer
from newspop_stream.engine.engine import Engine
from newspop_stream.engine.outputs import Example
from newspop_stream.engine.scoring.model_input import training_set_of
from newspop_stream.errors import NewspopError
from newspop_stream.events import Event
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.replay import Replay
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.times import SECOND


def read_examples(
    files: Sequence[Path], rules: Rules, file_options: FileOptions, scorer: Scorer | None = None, *, learn: bool = False
) -> list[Example]:
    with file_reader(rules.horizon, file_options) as reader:
        # Counts in a history with no dates are known, so its horizon must lie in the past.
        reader.default_arrival = reader.now - rules.horizon
        with merged_events(reader, files) as events, progress("replaying", len(events)) as advance:
            replay = Replay(Engine(MemoryStore(), rules, scorer), learn=learn)
            return asyncio.run(settled_examples(replay, tracked(events, advance), events.last_arrival, reader))


async def settled_examples(
    replay: Replay, events: Iterable[Event], last_arrival: int, reader: FileReader | None = None
) -> list[Example]:
    """Replay the events, and gather the examples: the items with a whole count, whose horizon the events reach."""
    examples: list[Example] = []
    async for outcome in replay.run(events, until=last_arrival + replay.engine.rules.grace):
        examples += outcome.examples
        if reader:
            reader.refuse_all(outcome.rejections)
    if not examples:
        raise NewspopError(
            "no item has a count at its horizon: give a history with a count column, "
            "a recording with feedback that runs past the horizon, or posts with a relevant column"
        )
    return examples


@contextmanager
def refusing_bad_settings() -> Iterator[None]:
    """Show an estimator's ValueError, about settings or data that it cannot use, as an error for the user."""
    try:
        yield
    except ValueError as error:
        raise NewspopError(str(error)) from error


def fit(examples: Sequence[Example], rules: Rules, estimator: Any = None, hourly: Any = None) -> Scorer:
    """`estimator` and `hourly` stand in for the default models of the count and of the next hour's gain."""
    with refusing_bad_settings():
        return fit_scorer(training_set_of(examples), rules.horizon / SECOND, estimator, hourly)
