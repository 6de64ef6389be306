"""What the routes know of the store besides its items: its clock, its settings, its model and its near-duplicates."""

from typing import NamedTuple

from msgspec.structs import asdict

from newspop.api.cache import ShortCache
from newspop.monitoring.status import within_patience
from newspop.query.duplicates import Document, DuplicateFinder
from newspop_stream.learning.serving import Serving, ServingModel
from newspop_stream.rules.item import Item
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.protocol import Store
from newspop_stream.times import wall_time


def document_of(item: Item) -> Document:
    return asdict(item) | {"published_at": item.published_at.isoformat()}


class Moment(NamedTuple):
    now: int
    """The store's clock, or wall time before there has been any input."""
    rules: Rules


class View:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.duplicates = DuplicateFinder()
        self._model = ServingModel(store)
        self._moment: ShortCache[Moment] = ShortCache()
        self._serving: ShortCache[Serving] = ShortCache()

    async def moment(self) -> Moment:
        """Ask this first: it gives up on a silent Redis sooner than the client does."""
        return await self._moment.get(None, self._read_moment)

    async def serving(self) -> Serving:
        return await self._serving.get(None, self._model.current)

    async def _read_moment(self) -> Moment:
        async with within_patience():
            meta = await self.store.meta()
        return Moment(int(meta.get("clock", 0)) or wall_time(), Rules.from_durations(meta))
