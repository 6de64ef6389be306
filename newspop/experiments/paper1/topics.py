"""The input of paper 1's experiments: each topic's settled items, and their positions on a page."""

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
from newspop_stream.engine.outputs import Example
from newspop_stream.engine.scoring.model_input import item_table_of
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
    items: ItemTable
    counts: Floats
    placed: Sequence[Reading]
    """The readings that give a position, of any topic."""
    links: LinkRules

    def recorded_pools(self, step_seconds: float) -> Pools:
        """The pools of the items that readings place on a page."""
        # A reading's target is (False, id) or (True, link key).
        rows = {}
        for row, example in enumerate(self.examples):
            rows[False, example.id] = row
            if example.url:
                rows[True, self.links.key(canonical_url(example.url))] = row
        sightings = []
        for reading in self.placed:
            target = self.links.target(reading)
            if target in rows:
                sightings.append((reading.observed / SECOND, rows[target], reading.position))
        times, item_rows, positions = np.array(sightings, dtype=float).reshape(-1, 3).T
        return pools_from_positions(times, item_rows.astype(np.intp), positions, step_seconds)


def read_topics(files: Sequence[Path], rules: Rules, file_options: FileOptions, with_positions: bool) -> list[Topic]:
    with file_reader(rules.horizon, file_options) as reader, merged_events(reader, files) as events:
        with progress("settling", len(events)) as advance:
            replay = Replay(Engine(MemoryStore(), replace(rules, forecast=False)))
            settling = settled_examples(replay, tracked(events, advance), events.last_arrival, reader)
            examples = sorted(asyncio.run(settling), key=attrgetter("published"))
        readings = (event for event in events if isinstance(event, Reading)) if with_positions else ()
        placed = [event for event in readings if event.position is not None]
    items = item_table_of(examples)
    counts = np.array([example.count for example in examples], dtype=float)
    return [
        Topic(
            name=name,
            examples=[examples[row] for row in rows],
            items=items.take(rows),
            counts=counts[rows],
            placed=placed,
            links=rules.links,
        )
        for name, rows in items.rows_by_topic().items()
    ]
