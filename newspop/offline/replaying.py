"""Replay files, from the command line or from Python."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from newspop.api.settings import Web
from newspop.files.opening import FileOptions, file_reader, merged_events
from newspop.files.output import as_text, csv_rows
from newspop.files.recording import FileReader
from newspop.files.spool import Spool
from newspop.query.boards import Boards, read_boards
from newspop.query.posts import POSTS_BOARD
from newspop.tasks import finish, together
from newspop.terminal import progress, remark, tracked
from newspop_models.data.spellings import Style, read_time
from newspop_stream.engine.engine import Engine
from newspop_stream.engine.outputs import Outcome
from newspop_stream.learning.model_files import PostScorer, open_post_model, open_scorer
from newspop_stream.learning.registry import seed
from newspop_stream.messages.mapping import OUR_OWN, FieldMapping
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.replay import Replay
from newspop_stream.stores.keys import BOARDS
from newspop_stream.stores.memory import MemoryStore
from newspop_stream.stores.protocol import Store
from newspop_stream.times import to_millis


def replay(
    *files: str | Path,
    model: str | Path | None = None,
    posts_model: str | Path | None = None,
    until: str | datetime | None = None,
    freeze: bool = False,
    board: str = "top",
    k: int = 10,
    rules: Rules | None = None,
    mapping: FieldMapping = OUR_OWN,
) -> Boards:
    """What `newspop replay --json --strict` prints: each topic's first k items, best first. It needs no server."""
    boards = (*BOARDS, POSTS_BOARD)
    if not files or board not in boards:
        raise ValueError(f"give at least one file, and one of the boards {', '.join(boards)}")
    if k < 1:
        raise ValueError(f"k must be at least 1, got {k}")
    try:
        end = None if until is None else to_millis(read_time(until, Style(mapping.style)), mapping.zone)
    except ValueError as error:
        raise ValueError(f"until: {until!r} {error}") from None
    job = ReplayJob(
        files=list(map(Path, files)),
        file_options=FileOptions(strict=True, mapping=mapping),
        rules=rules or Rules(),
        model=Path(model) if model else None,
        until=end,
        freeze=freeze,
        post_model=open_post_model(Path(posts_model).read_bytes(), str(posts_model)) if posts_model else None,
    )
    return job.boards(None, board, k)[0]


@dataclass(frozen=True)
class ReplayJob:
    files: Sequence[Path]
    file_options: FileOptions = field(default_factory=FileOptions)
    rules: Rules = field(default_factory=Rules)
    model: Path | None = None
    until: int | None = None
    freeze: bool = False
    scores_out: Path | None = None
    redis: str | None = None
    prefix: str = "newspop"
    post_model: PostScorer | None = None

    def boards(self, topic: str | None, board: str, k: int) -> tuple[Boards, int]:
        """Replay the files. Gives the final boards, and the time to which the clock ran."""

        async def run() -> tuple[Boards, int]:
            async with self._opened() as (replay, events, reader):
                with progress("replaying", len(events)) as advance:
                    await self._consume(replay.run(tracked(events, advance), self.until), reader)
                return await read_boards(replay.engine.store, topic, board, k), replay.time or 0

        return finish(run())

    async def serve(self, web: Web, start: int | None, speed: float) -> None:
        """Play into the dashboard, which stays up until this is cancelled."""
        from newspop.api.server import listen, serve_http
        from newspop.live.playback import Playback

        with listen(*web.listen) as listener:
            async with self._opened() as (replay, events, reader):
                start = start or next(iter(events)).arrival
                end = self.until or events.last_arrival
                playback = Playback(replay, events, self.freeze, self.post_model)
                backend = playback.backend(f"A replay of {', '.join(path.name for path in self.files)}.")
                playing = self._consume(playback.play(start, end, speed), reader)
                await together(playing, serve_http(backend, web, listener))

    @asynccontextmanager
    async def _opened(self) -> AsyncIterator[tuple[Replay, Spool, FileReader]]:
        model = self.model.read_bytes() if self.model else None
        scorer = None if model is None else open_scorer(model, str(self.model), self.rules.horizon)
        with file_reader(self.rules.horizon, self.file_options) as reader, merged_events(reader, self.files) as events:
            async with self._store() as store:
                if model:
                    await seed(store, model, next(iter(events)).arrival)
                if events.has_posts and not self.post_model:
                    remark("posts are not being scored: there is no --posts-model")
                engine = Engine(store, self.rules, scorer)
                engine.post_model = self.post_model
                await engine.relink()
                yield Replay(engine, learn=not self.freeze), events, reader

    @asynccontextmanager
    async def _store(self) -> AsyncIterator[Store]:
        if self.redis is None:
            yield MemoryStore(rules=self.rules)
            return
        from newspop_stream.stores.redis.store import open_redis

        async with open_redis(self.redis, self.prefix) as store:
            await store.claim_for_replay(self.rules)
            yield store

    async def _consume(self, outcomes: AsyncIterator[Outcome], reader: FileReader) -> None:
        """Report the rejected events, and write each change of score to `scores_out`."""
        scores = csv_rows(self.scores_out, ("at", "id", "score", "state")) if self.scores_out else nullcontext()
        with scores as write:
            async for outcome in outcomes:
                reader.refuse_all(outcome.rejections)
                if write:
                    write((c.at.isoformat()[:-6] + "Z", as_text(c.id), c.score, c.state) for c in outcome.changes)
