"""Tokenise and hash text in one compiled pass, in any script.

A gram is a word, a pair of words or a run of characters. Its hash is a slot: a column from 0 to `WIDTH`. Fields
that are hashed with different seeds get different slots for the same gram.

Stored weights are indexed by these slots, so a change here needs a new model format version.
"""

import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby
from typing import NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

BITS = 18
WIDTH = 1 << BITS
MAX_CHARS = 1000

Codes = NDArray[np.uint32]
Indices = NDArray[np.int32]
SparseRows = tuple[NDArray[np.float32], Indices, Indices]
"""The values, slots and row ends of a CSR matrix, without the cost of making one."""

_SPACE = 32
_LONGEST_CHARACTER_GRAM = 5
_STYLES = {
    "capitals": ["Lu"],
    "digits": ["Nd"],
    "spaces": ["Zs"],
    "quotation marks": ["Pi", "Pf", "'", '"'],
    "brackets": ["Ps"],
    "question marks": [*"?？؟"],
    "colons": [*":："],
    "commas": [*",，、"],
    "full stops": [*".。"],
}
"""Each as Unicode categories or single characters."""
STYLE_FEATURES = tuple(_STYLES)
_FNV_PRIME = np.uint64(0x100000001B3)
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class Word(NamedTuple):
    """A word as a model knows it, and where it is in the text."""

    text: str
    start: int
    end: int


class Grams(NamedTuple):
    """The slots of each text's grams, each once: those of text i are `slots[ends[i] : ends[i + 1]]`."""

    slots: Indices
    ends: Indices

    def weighted(self, idf: NDArray[np.float32], norm: float) -> SparseRows:
        """A row for each text, in proportion to each slot's `idf`, and scaled to the Euclidean length `norm`."""
        return _scaled(self.slots, self.ends, idf, norm), self.slots, self.ends


def find_words(text: str) -> Iterator[Word]:
    """The words that `word_grams` hashes: runs of letters, digits and marks, in lower case.

    >>> [word.text for word in find_words("Don't pay €5")]
    ['don', 't', 'pay', '5']
    """
    table = _word_characters()
    start = 0
    for is_word, run in groupby(map(ord, text[:MAX_CHARS]), lambda code: code >= len(table) or table[code]):
        end = start + len(list(run))
        if is_word:
            yield Word(text[start:end].lower(), start, end)
        start = end


def word_grams(texts: Sequence[str], seed: int) -> Grams:
    """Words and pairs of words.

    >>> word_grams(["Rates rise", ""], seed=1).ends.tolist()
    [0, 3, 3]
    """
    codes, bounds = _codes(texts)
    slots, ends = _hash_words(codes, bounds, _word_characters(), np.uint64(seed))
    return Grams(*_distinct(slots, ends))


def character_grams(texts: Sequence[str], seed: int, shortest: int = 3) -> Grams:
    """Runs of up to 5 characters, which also serve scripts that put no space between words."""
    codes, bounds = _codes(texts)
    slots, ends = _hash_characters(codes, bounds, np.uint64(seed), shortest)
    return Grams(*_distinct(slots, ends))


def labels(texts: Sequence[str], seed: int) -> Grams:
    """Each whole text as one category."""
    return Grams(*_hash_whole(*_codes(texts), np.uint64(seed)))


def numbers(values: NDArray[np.int64], seed: int) -> Grams:
    """Each integer, from 0 to 2^31, as one category."""
    bounds = np.arange(len(values) + 1)
    return Grams(*_hash_whole(values.astype(np.uint32), bounds, np.uint64(seed)))


def style(texts: Sequence[str]) -> NDArray[np.int64]:
    """How many of each of `STYLE_FEATURES` each text has.

    >>> style(["Is it 5, or 6?"]).tolist()
    [[1, 2, 4, 0, 0, 1, 0, 1, 0]]
    """
    counts: NDArray[np.int64] = _count_classes(*_codes(texts, lower=False), _style_classes(), len(_STYLES))
    return counts


def _codes(texts: Sequence[str], lower: bool = True) -> tuple[Codes, NDArray[np.int64]]:
    """All the texts' code points in one array, and the bounds of each text in it."""
    if max(map(len, texts), default=0) > MAX_CHARS:
        texts = [text[:MAX_CHARS] for text in texts]
    whole = "".join(texts)
    # Only these two letters' lower case depends on their neighbours, or is longer.
    if lower and ("Σ" in whole or "İ" in whole):
        texts = [text.lower() for text in texts]
        whole = "".join(texts)
    codes = np.frombuffer(whole.encode("utf-32-le", "replace"), dtype=np.uint32)
    bounds = np.fromiter(accumulate(map(len, texts), initial=0), np.int64, len(texts) + 1)
    if lower:
        codes = _mapped(codes, _lower_case())
    return codes, bounds


@cache
def _lower_case() -> Codes:
    """No letter beyond the first two planes has a case."""
    return np.array([ord(chr(code).lower()[0]) for code in range(1 << 17)], dtype=np.uint32)


@njit(cache=True, nogil=True)
def _mapped(codes: Codes, table: Codes) -> Codes:
    mapped = np.empty(len(codes), np.uint32)
    for i in range(len(codes)):
        mapped[i] = table[codes[i]] if codes[i] < len(table) else codes[i]
    return mapped


@cache
def _word_characters() -> NDArray[np.bool_]:
    """Letters, digits and combining marks, for the first 65,536 code points. All beyond count too."""
    return np.array([unicodedata.category(chr(code))[0] in "LNM" for code in range(1 << 16)])


@cache
def _style_classes() -> NDArray[np.int8]:
    classes = {member: number for number, members in enumerate(_STYLES.values()) for member in members}
    characters = map(chr, range(1 << 16))
    return np.array([classes.get(c, classes.get(unicodedata.category(c), -1)) for c in characters], dtype=np.int8)


@njit(cache=True, nogil=True)
def _count_classes(codes: Codes, bounds: NDArray[np.int64], classes: NDArray[np.int8], size: int) -> NDArray[np.int64]:
    counts = np.zeros((len(bounds) - 1, size), np.int64)
    for row in range(len(counts)):
        for code in codes[bounds[row] : bounds[row + 1]]:
            if code < len(classes) and classes[code] >= 0:
                counts[row, classes[code]] += 1
    return counts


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
                word = _mix(word, code)
                pair = _mix(pair, code)
                in_word = True
            elif in_word:
                indices[n] = _slot(word)
                n += 1
                if after_word:
                    indices[n] = _slot(pair)
                    n += 1
                pair = _mix(word, np.uint64(_SPACE))
                word = _start(seed)
                in_word = False
                after_word = True
        ends[row + 1] = n
    return indices[:n], ends


@njit(cache=True, nogil=True)
def _hash_characters(
    codes: Codes, bounds: NDArray[np.int64], seed: np.uint64, shortest: int
) -> tuple[Indices, Indices]:
    indices = np.empty((_LONGEST_CHARACTER_GRAM - shortest + 1) * len(codes), np.int32)
    ends = np.zeros(len(bounds), np.int32)
    n = 0
    for row in range(len(bounds) - 1):
        for first in range(bounds[row], bounds[row + 1]):
            state = _start(seed)
            for i in range(first, min(first + _LONGEST_CHARACTER_GRAM, bounds[row + 1])):
                state = _mix(state, np.uint64(codes[i]))
                if i - first + 1 >= shortest:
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


@njit(cache=True, nogil=True)
def _scaled(slots: Indices, ends: Indices, idf: NDArray[np.float32], norm: float) -> NDArray[np.float32]:
    values = np.empty(len(slots), np.float32)
    for row in range(len(ends) - 1):
        squares = 0.0
        own = values[ends[row] : ends[row + 1]]
        own_slots = slots[ends[row] : ends[row + 1]]
        for i in range(len(own)):
            own[i] = idf[np.uint32(own_slots[i])]
            squares += own[i] ** 2
        scale = norm / np.sqrt(max(squares, 1e-12))
        for i in range(len(own)):
            own[i] *= scale
    return values


@njit(cache=True, nogil=True)
def _distinct(slots: Indices, ends: Indices) -> tuple[Indices, Indices]:
    """Drop the repeats within each row, in place: saying a word again must not raise a score."""
    seen = np.zeros(WIDTH // 8, np.uint8)  # A bit for each slot.
    n = start = 0
    for row in range(1, len(ends)):
        for slot in slots[start : ends[row]]:
            if not seen[slot >> 3] & (1 << (slot & 7)):
                seen[slot >> 3] |= 1 << (slot & 7)
                slots[n] = slot
                n += 1
        start = ends[row]
        ends[row] = n
        for slot in slots[ends[row - 1] : n]:
            seen[slot >> 3] = 0
    return slots[:n], ends
