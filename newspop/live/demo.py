"""The whole loop on a synthetic stream, with days passing in seconds."""

import asyncio
import time
from collections.abc import Iterator
from itertools import count, takewhile

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from newspop.api.server import address_of, listen, serve_http
from newspop.api.settings import Web
from newspop.live.playback import Playback
from newspop.live.synthetic import synthetic_events
from newspop.offline.training import fit, settled_examples
from newspop.query.boards import board_table, read_boards
from newspop.tasks import together
from newspop.terminal import progress
from newspop_models.model_file import dump_scorer
from newspop_stream.engine.engine import Engine
from newspop_stream.errors import NewspopError
from newspop_stream.learning.registry import seed
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.replay import Replay
from newspop_stream.stores.keys import TOP
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.times import DAY, HOUR, SECOND, wall_time

_TRAINING_SPAN = 14 * DAY
_SHOWN_SPAN = 4 * DAY
_SECONDS = 30
_SPEED_AFTERWARDS = 600
_FRAMES_PER_SECOND = 8
_PRINTS_WHEN_PIPED = 4


async def run_demo(seconds: float | None, web: Web) -> None:
    """With no `seconds`, a terminal gets the four days, and then a slower stream that does not end."""
    console, rules = Console(), Rules()
    start = wall_time() - _SHOWN_SPAN
    with progress("fitting a model on two synthetic weeks", None):
        past = takewhile(lambda event: event.arrival <= start, synthetic_events(start - _TRAINING_SPAN, seed=1))
        scorer = fit(await settled_examples(Replay(Engine(MemoryStore(), rules)), past, start), rules)
    engine = Engine(MemoryStore(), rules, scorer)
    await seed(engine.store, dump_scorer(scorer), start)
    playback = Playback(Replay(engine), synthetic_events(start, seed=2), frozen=True)
    try:
        listener = listen(*web.listen)
    except NewspopError:
        listener = listen(web.listen[0], 0)
    address = address_of(listener)

    async def show() -> None:
        began = time.monotonic()
        with Live(console=console, auto_refresh=False) as live:
            for due, elapsed in _frames(seconds, console.is_terminal):
                async for _ in playback.advance(start + elapsed):
                    pass
                await asyncio.sleep(began + due - time.monotonic())
                if console.is_terminal or elapsed % (_SHOWN_SPAN // _PRINTS_WHEN_PIPED) == 0:
                    view = await _view(engine, start + elapsed, elapsed, address, console)
                    live.update(view, refresh=True) if console.is_terminal else console.print(view)

    backend = playback.backend("A demo on synthetic data: every outlet, headline and count is made up.")
    await together(show(), meanwhile=[serve_http(backend, web, listener)])


def _frames(seconds: float | None, is_terminal: bool) -> Iterator[tuple[float, int]]:
    """When each is due, in seconds, and how much of the stream has been played by then.

    >>> len(list(_frames(30, is_terminal=False))), [played // DAY for _, played in _frames(0, is_terminal=False)]
    (240, [1, 2, 3, 4])
    """
    length = _SECONDS if seconds is None else seconds
    frames = max(1, round(length * _FRAMES_PER_SECOND / _PRINTS_WHEN_PIPED)) * _PRINTS_WHEN_PIPED
    yield from ((length * frame / frames, _SHOWN_SPAN * frame // frames) for frame in range(1, frames + 1))
    if seconds is None and is_terminal:
        yield from ((length + second, _SHOWN_SPAN + second * SECOND * _SPEED_AFTERWARDS) for second in count(1))


async def _view(engine: Engine, now: int, elapsed: int, address: str, console: Console) -> Group:
    stats = await engine.store.stats()
    topics = max(1, len(await engine.store.topics()))
    rows = max(1, min(10, (console.height - 5) // topics - 2))
    boards = await read_boards(engine.store, None, TOP, rows)
    states = ", ".join(f"{stats.get(f'items:{state}', 0)} {state}" for state in ("predicted", "forecast", "observed"))
    heading = Text.assemble(("newspop demo, on synthetic data", "bold"), f"  hour {elapsed // HOUR}: {states}")
    legend = Text("Items are predicted on arrival, forecast from feedback, and observed at 48 h.", "dim")
    dashboard = Text.assemble("The dashboard is at ", (address, "bold"), ". Ctrl-C stops.")
    tables = (board_table(name, items, now, console.width) for name, items in boards.items())
    return Group(heading, legend, dashboard, *tables)
