"""The whole loop on a synthetic stream, with days passing in seconds."""

import asyncio
import time
from itertools import takewhile

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from newspop.boards import board_table, read_boards
from newspop.synthetic import synthetic_events
from newspop.terminal import progress
from newspop.training import fit, settled_examples
from newspop_stream.engine.engine import Engine
from newspop_stream.replay import Replay
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.times import DAY, HOUR, wall_time

_TRAINING_SPAN = 14 * DAY
_SHOWN_SPAN = 4 * DAY
_FRAMES_PER_SECOND = 8
_FRAMES_WHEN_PIPED = 4


async def run_demo(seconds: float) -> None:
    console, rules = Console(), Rules()
    start = wall_time() - _SHOWN_SPAN
    with progress("fitting a model on two synthetic weeks", None):
        past = takewhile(lambda event: event.arrival <= start, synthetic_events(start - _TRAINING_SPAN, seed=1))
        scorer = fit(await settled_examples(Replay(Engine(MemoryStore(), rules)), past, start), rules)
    replay = Replay(Engine(MemoryStore(), rules, scorer))
    events = list(takewhile(lambda e: e.arrival <= start + _SHOWN_SPAN, synthetic_events(start, seed=2)))
    frames = max(1, round(seconds * _FRAMES_PER_SECOND)) if console.is_terminal else _FRAMES_WHEN_PIPED
    began = time.monotonic()
    with Live(console=console, auto_refresh=False) as live:
        for frame in range(1, frames + 1):
            now = start + _SHOWN_SPAN * frame // frames
            async for _ in replay.run(events, until=now):
                pass
            events = [event for event in events if event.arrival > now]
            await asyncio.sleep(began + seconds * frame / frames - time.monotonic())
            view = await _view(replay.engine, now, now - start, console)
            if console.is_terminal:
                live.update(view, refresh=True)
            else:
                console.print(view)


async def _view(engine: Engine, now: int, elapsed: int, console: Console) -> Group:
    stats = await engine.store.stats()
    topics = max(1, len(await engine.store.topics()))
    rows = max(1, min(10, (console.height - 4) // topics - 2))
    boards = await read_boards(engine.store, None, "top", rows)
    states = ", ".join(f"{stats.get(f'items:{state}', 0)} {state}" for state in ("predicted", "forecast", "observed"))
    heading = Text.assemble(("newspop demo, on synthetic data", "bold"), f"  hour {elapsed // HOUR}: {states}")
    legend = Text("Items are predicted on arrival, forecast from feedback, and observed at 48 h.", "dim")
    return Group(heading, legend, *(board_table(name, items, now, console.width) for name, items in boards.items()))
