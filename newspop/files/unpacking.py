"""Refuse compression bombs: small files that unpack to far more than real data does."""

import gzip
from typing import IO

_HEAD_START_BYTES = 100_000_000
_BYTES_PER_PACKED_BYTE = 150
# A short line takes far longer to read than its size suggests.
_BYTES_PER_LINE = 50


class Allowance:
    """How much more may be unpacked. It cannot be saved up, so real rows at the top do not pay for a bomb below."""

    def __init__(self, packed: int = 0) -> None:
        self._left = _HEAD_START_BYTES + packed * _BYTES_PER_PACKED_BYTE

    def earn(self, packed: int) -> None:
        self._left = min(_HEAD_START_BYTES, self._left + packed * _BYTES_PER_PACKED_BYTE)

    def spend(self, unpacked: int) -> None:
        self._left -= unpacked
        if self._left < 0:
            raise OSError("it unpacks to far more than real data of its size does, like a compression bomb")


class BoundedGzip(gzip.GzipFile):
    def __init__(self, packed: IO[bytes], allowance: Allowance) -> None:
        super().__init__(fileobj=packed, mode="rb")
        self._allowance = allowance

    def read1(self, size: int = -1) -> bytes:
        chunk = super().read1(size)
        self._allowance.spend(len(chunk) + _BYTES_PER_LINE * (chunk.count(b"\n") or chunk.count(b"\r")))
        return chunk
