"""Tokenise and hash text in one compiled pass, in any script.

Stored weights are indexed by these hashes, so a change here needs a new model format version.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.sparse import csr_array

BITS = 18
WIDTH = 1 << BITS
MAX_CHARS = 1000

Codes = NDArray[np.uint32]
Indices = NDArray[np.int32]

_SPACE = 32
_FNV_PRIME = np.uint64(0x100000001B3)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


def word_grams(texts: Sequence[str], seed: int) -> csr_array:
    """Words and pairs of words. Each row has unit length, as if no gram came twice.

    >>> word_grams(["Rates rise", ""], seed=1).count_nonzero(axis=1).tolist()
    [3, 0]
    """
    return _unit_rows(*_hash_words(*_codes(texts), _word_characters(), np.uint64(seed)))


def character_grams(texts: Sequence[str], seed: int) -> csr_array:
    """Runs of 3 to 5 characters, which also serve scripts that put no space between words."""
    return _unit_rows(*_hash_characters(*_codes(texts), np.uint64(seed)))


def labels(texts: Sequence[str], seed: int) -> csr_array:
    """Each whole text as one category."""
    return _unit_rows(*_hash_whole(*_codes(texts), np.uint64(seed)))


def _unit_rows(indices: Indices, ends: Indices) -> csr_array:
    lengths = np.diff(ends)
    values = np.repeat((1 / np.sqrt(np.maximum(lengths, 1))).astype(np.float32), lengths)
    return csr_array((values, indices, ends), shape=(len(lengths), WIDTH))


def _codes(texts: Sequence[str]) -> tuple[Codes, NDArray[np.int64]]:
    lowered = [text[:MAX_CHARS].lower() for text in texts]
    codes = np.frombuffer("".join(lowered).encode("utf-32-le", "replace"), dtype=np.uint32)
    return codes, np.cumsum([0, *map(len, lowered)])


@cache
def _word_characters() -> NDArray[np.bool_]:
    """Letters, digits and combining marks, for the first 65,536 code points. All beyond count too."""
    return np.array([unicodedata.category(chr(code))[0] in "LNM" for code in range(1 << 16)])


@njit(inline="always")
def _mix(state: np.uint64, code: np.uint64) -> np.uint64:
    return (state ^ code) * _FNV_PRIME


@njit(inline="always")
def _start(seed: np.uint64) -> np.uint64:
    return (seed + np.uint64(1)) * _GOLDEN_RATIO


@njit(inline="always")
def _slot(state: np.uint64) -> np.int32:
    return np.int32((state * _GOLDEN_RATIO) >> np.uint64(64 - BITS))


@njit(cache=True, nogil=True)
def _hash_words(
    codes: Codes, bounds: NDArray[np.int64], is_word: NDArray[np.bool_], seed: np.uint64
) -> tuple[Indices, Indices]:
    indices = np.empty(len(codes) + len(bounds), np.int32)
    ends = np.zeros(len(bounds), np.int32)
    n = 0
    for row in range(len(bounds) - 1):
        word = pair = _start(seed)
        in_word = after_word = False
        for i in range(bounds[row], bounds[row + 1] + 1):
            code = np.uint64(codes[i] if i < bounds[row + 1] else _SPACE)
            if code >= len(is_word) or is_word[code]:
                word, pair, in_word = _mix(word, code), _mix(pair, code), True
            elif in_word:
                indices[n] = _slot(word)
                n += 1
                if after_word:
                    indices[n] = _slot(pair)
                    n += 1
                word, pair = _start(seed), _mix(word, np.uint64(_SPACE))
                in_word, after_word = False, True
        ends[row + 1] = n
    return indices[:n], ends


@njit(cache=True, nogil=True)
def _hash_characters(codes: Codes, bounds: NDArray[np.int64], seed: np.uint64) -> tuple[Indices, Indices]:
    indices = np.empty(3 * len(codes), np.int32)
    ends = np.zeros(len(bounds), np.int32)
    n = 0
    for row in range(len(bounds) - 1):
        for first in range(bounds[row], bounds[row + 1]):
            state = _start(seed)
            for i in range(first, min(first + 5, bounds[row + 1])):
                state = _mix(state, np.uint64(codes[i]))
                if i - first >= 2:
                    indices[n] = _slot(state)
                    n += 1
        ends[row + 1] = n
    return indices[:n], ends


@njit(cache=True, nogil=True)
def _hash_whole(codes: Codes, bounds: NDArray[np.int64], seed: np.uint64) -> tuple[Indices, Indices]:
    indices = np.empty(len(bounds) - 1, np.int32)
    for row in range(len(bounds) - 1):
        state = _start(seed)
        for i in range(bounds[row], bounds[row + 1]):
            state = _mix(state, np.uint64(codes[i]))
        indices[row] = _slot(state)
    return indices, np.arange(len(bounds), dtype=np.int32)
