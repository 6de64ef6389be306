"""What a data folder passes on when `newspop run` moves to Kafka and Redis, besides the events of its journal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from newspop.live.embedded.driver import open_embedded
from newspop.sinks.protocol import Checkpoint, Message, Sink
from newspop_stream.errors import NewspopError
from newspop_stream.learning.registry import Registry
from newspop_stream.rules.settings import Rules


class Handover(NamedTuple):
    model: bytes | None
    checkpoints: Mapping[str, Checkpoint]


async def read_handover(folder: Path, rules: Rules) -> Handover:
    if not (folder / "journal").is_dir():
        raise NewspopError(f"{folder} has no journal, so it is not the --data of a `newspop run`")
    async with open_embedded(folder, rules, None, frozen=True) as embedded:
        registry = await Registry.read(embedded.store)
        model = await registry.file(registry.serving) if registry.serving else None
        return Handover(model, {source: embedded.checkpoints.of(source) for source in embedded.checkpoints.states})


class Successor:
    """A source goes on from its earlier checkpoint, until `sink` has one of its own."""

    def __init__(self, sink: Sink, earlier: Mapping[str, Checkpoint]) -> None:
        self._sink = sink
        self._earlier = earlier
        self._unsent: dict[str, Mapping[str, Any]] = {}
        """The earlier tables that `sink` lacks. Each goes with its source's first checkpoint."""

    async def send(self, messages: Sequence[Message], checkpoint: Checkpoint | None = None) -> None:
        if messages and checkpoint and checkpoint.source in self._unsent:
            table = self._unsent[checkpoint.source]
            await self._sink.send(messages, checkpoint._replace(changes={**table, **checkpoint.changes}))
            self._unsent.pop(checkpoint.source, None)
        else:
            await self._sink.send(messages, checkpoint)

    async def resume(self, source: str) -> Any:
        return (await self.restore(source)).state

    async def restore(self, source: str) -> Checkpoint:
        saved = await self._sink.restore(source)
        if saved.state is not None or saved.changes or source not in self._earlier:
            self._unsent.pop(source, None)
            return saved
        self._unsent[source] = self._earlier[source].changes
        return self._earlier[source]
