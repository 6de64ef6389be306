"""Files as the experiments see them: settled items by topic, and where they stood on a page."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from pathlib import Path

import numpy as np

from newspop.files.opening import FileOptions, file_reader, merged_events
from newspop.offline.training import settled_examples
from newspop.terminal import progress, tracked
from newspop_models.data.items import Floats, ItemTable
from newspop_models.experiments.pools import Pools, pools_from_positions
from newspop_stream.engine.engine import Engine
from newspop_stream.engine.model_input import item_table_of
from newspop_stream.engine.outputs import Example
from newspop_stream.events import Reading
from newspop_stream.rules.identity import canonical_url
from newspop_stream.rules.links import LinkRules
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.replay import Replay
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.times import SECOND


@dataclass(frozen=True)
class Topic:
    name: str
    examples: Sequence[Example]
    """In order of publication."""
    stories: ItemTable
    counts: Floats
    placed: Sequence[Reading]
    """The readings that give a position, of any topic."""
    links: LinkRules

    def recorded_pools(self, step_seconds: float) -> Pools:
        rows = {(False, example.id): row for row, example in enumerate(self.examples)}
        rows |= {(True, self.links.key(canonical_url(e.url))): row for row, e in enumerate(self.examples) if e.url}
        seen = [(r.observed / SECOND, rows.get(self.links.target(r), -1), r.position) for r in self.placed]
        times, found, positions = np.array([s for s in seen if s[1] >= 0], dtype=float).reshape(-1, 3).T
        return pools_from_positions(times, found.astype(np.intp), positions, step_seconds)


def read_topics(files: Sequence[Path], rules: Rules, file_options: FileOptions, with_positions: bool) -> list[Topic]:
    with file_reader(rules.horizon, file_options) as reader, merged_events(reader, files) as events:
        with progress("settling", len(events)) as advance:
            replay = Replay(Engine(MemoryStore(), replace(rules, forecast=False)))
            settling = settled_examples(replay, tracked(events, advance), events.last_arrival, reader)
            examples = sorted(asyncio.run(settling), key=attrgetter("published"))
        readings = (event for event in events if isinstance(event, Reading)) if with_positions else ()
        placed = [event for event in readings if event.position is not None]
    stories, counts = item_table_of(examples), np.array([example.count for example in examples], dtype=float)
    return [
        Topic(name, [examples[row] for row in rows], stories.take(rows), counts[rows], placed, rules.links)
        for name, rows in stories.rows_by_topic().items()
    ]
