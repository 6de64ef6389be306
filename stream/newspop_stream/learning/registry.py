"""The stored versions of the model, which of them serves, and the learner's offsets in the queue."""

from collections.abc import Mapping
from zlib import crc32

import msgspec
from msgspec import Struct

from newspop_models.training.schedule import LearnerOffsets
from newspop_stream.errors import NewspopError
from newspop_stream.stores.protocol import RegistryUpdate, Store
from newspop_stream.times import format_time

KEPT_VERSIONS = 10


class Version(Struct, frozen=True):
    number: int
    made_at: str
    """By the clock."""
    examples: int
    """How many items had settled by then."""
    origin: str
    checksum: int
    replaced: int | None
    """The version that served before it."""


class _Content(Struct):
    serving: int | None = None
    versions: list[Version] = []
    offsets: LearnerOffsets = msgspec.field(default=LearnerOffsets(), name="marks")


class Registry:
    """Read it, change it and save it. Saving fails if someone else has saved meanwhile."""

    def __init__(self, store: Store, stored: bytes | None) -> None:
        content = _Content() if stored is None else msgspec.json.decode(stored, type=_Content)
        self.versions = content.versions
        self.offsets = content.offsets
        self.serving = next((version for version in self.versions if version.number == content.serving), None)
        self._store, self._stored = store, stored
        self._files: dict[int, bytes | None] = {}

    @classmethod
    async def read(cls, store: Store) -> "Registry":
        return cls(store, await store.registry())

    def version(self, number: int | None) -> Version:
        """By its number, or else the serving one."""
        found = self.serving if number is None else next((v for v in self.versions if v.number == number), None)
        if found is None:
            known = ", ".join(str(version.number) for version in self.versions)
            raise NewspopError(f"there is no version {number}; there are {known}" if known else "there is no model yet")
        return found

    async def file(self, version: Version) -> bytes:
        if (data := await self._store.model_file(version.number)) is None:
            raise NewspopError(f"version {version.number} of the model has just been dropped; try again")
        return data

    async def serving_file(self) -> bytes | None:
        return await self.file(self.serving) if self.serving else None

    def add(self, file: bytes, origin: str, clock: int) -> Version:
        """Make this the serving version."""
        number = self.versions[-1].number + 1 if self.versions else 1
        replaced = self.serving.number if self.serving else None
        self.serving = Version(number, format_time(clock), self.offsets.seen, origin, crc32(file), replaced)
        self._files[number] = file
        self.versions.append(self.serving)
        while len(self.versions) > KEPT_VERSIONS:
            self._files[self.versions.pop(0).number] = None
        return self.serving

    async def save(self, stats: Mapping[str, str] = {}) -> bool:
        content = msgspec.json.encode(
            _Content(self.serving.number if self.serving else None, self.versions, self.offsets)
        )
        if self.serving:
            stats = {**stats, "model:version": str(self.serving.number), "model:made_at": self.serving.made_at}
        return await self._store.update_registry(RegistryUpdate(self._stored, content, self._files, stats))


async def seed(store: Store, file: bytes, clock: int) -> Registry:
    """Give the store this model if it has none."""
    while not (registry := await Registry.read(store)).serving:
        registry.add(file, "seeded", clock)
        await registry.save()
    return registry
