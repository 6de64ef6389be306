"""What a data folder passes on when `newspop run` moves to Kafka and Redis, besides the events of its journal."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from newspop.live.embedded.driver import open_embedded
from newspop.live.embedded.folder import check_is_data_folder
from newspop.sinks.protocol import Checkpoint, Message, Sink
from newspop_stream.learning.model_files import ModelFile, open_scorer
from newspop_stream.learning.registry import Registry
from newspop_stream.runtime.settings import Settings


class Handover(NamedTuple):
    model: ModelFile | None
    checkpoints: Mapping[str, Checkpoint]


async def read_handover(folder: Path, settings: Settings) -> Handover:
    check_is_data_folder(folder)
    async with open_embedded(folder, replace(settings, model=None)) as embedded:
        registry = await Registry.read(embedded.store)
        data = await registry.serving_file()
        model = ModelFile(data, open_scorer(data, f"the model in {folder}", settings.rules.horizon)) if data else None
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
