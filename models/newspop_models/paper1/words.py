"""Words, stop words and sentiment, in any script."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from importlib.metadata import distribution
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, Self
from unicodedata import normalize
from xml.etree import ElementTree

import regex
import stop_words
from charset_normalizer import from_path
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

from newspop_models.text.hashing import MAX_CHARS, Word
from newspop_models.text.writing_systems import UNSPACED

_LETTER = r"[[\p{L}\p{M}]--\p{Variation_Selector}]"
_WORD = regex.compile(rf"[{_LETTER}--[{UNSPACED}]]+(?:'\p{{Latin}}+)?", regex.VERSION1)
_UNSPACED_PAIR = regex.compile(rf"[{_LETTER}&&[{UNSPACED}]]{{2}}", regex.VERSION1)
_LEAST_SHARE_OF_STOP_WORDS = 0.05


def words(text: str) -> list[str]:
    """Runs of letters; in scripts that put no space between words, pairs of characters.

    >>> words("Rates rise 5%, don’t they?"), words("東京都")
    (['rates', 'rise', "don't", 'they'], ['東京', '京都'])
    """
    text = normalize("NFC", text[:MAX_CHARS]).casefold().replace("’", "'")
    found: list[str] = _WORD.findall(text)
    return found if text.isascii() else found + _UNSPACED_PAIR.findall(text, overlapped=True)


def find_words(text: str) -> Iterator[Word]:
    """The same words, with where each is in the text."""
    text = text[:MAX_CHARS].replace("’", "'")
    for found in (*_WORD.finditer(text), *_UNSPACED_PAIR.finditer(text, overlapped=True)):
        yield Word(normalize("NFC", found[0]).casefold(), found.start(), found.end())


def stop_words_of(texts: Iterable[Sequence[str]]) -> set[str]:
    """The stop words of the languages that the texts are in.

    Languages are added one at a time, for as long as the best list covers over 5% of the words that no list has yet.
    """
    lists = [set(stop_words.get_stop_words(name)) for name in stop_words.AVAILABLE_LANGUAGES if name != "english"]
    lists.append({*ENGLISH_STOP_WORDS, *(f"{word}'s" for word in ENGLISH_STOP_WORDS)})
    left = Counter(word for text in texts for word in text)
    least = _LEAST_SHARE_OF_STOP_WORDS * left.total()
    found: set[str] = set()
    while True:
        best = max(lists, key=lambda known: sum(left[word] for word in known))
        if sum(left[word] for word in best) <= least:
            return found
        found |= best
        for word in best:
            del left[word]


class Lexicon(NamedTuple):
    name: str
    polarity: dict[str, int]
    """1 for a positive word, and -1 for a negative one."""

    def sentiment(self, text: Sequence[str]) -> int:
        """Hu and Liu's score: positive words less negative ones."""
        return sum(self.polarity.get(word, 0) for word in text)

    @classmethod
    def hu_liu(cls, folder: str | Path) -> Self:
        """Read `positive-words.txt` and `negative-words.txt`, as Hu and Liu publish them, in Latin-1, or in UTF-8."""
        polarity: Counter[str] = Counter()
        for sign, name in ((1, "positive-words.txt"), (-1, "negative-words.txt")):
            text = from_path(Path(folder, name), cp_isolation=["utf_8", "latin_1"], threshold=1).best()
            lines = str(text).splitlines()
            polarity.update({line.strip().casefold(): sign for line in lines if line.strip() and line[0] != ";"})
        return cls(Path(folder).resolve().name, dict(polarity))

    @classmethod
    def default(cls) -> Self:
        """The English lexicon that TextBlob ships, with each word's sign taken from its mean polarity."""
        senses: dict[str, list[float]] = {}
        path = distribution("textblob").locate_file("textblob/en/en-sentiment.xml")
        for word in ElementTree.parse(str(path)).iter("word"):
            senses.setdefault(word.attrib["form"].casefold(), []).append(float(word.attrib["polarity"]))
        means = {word: fmean(values) for word, values in senses.items()}
        return cls("TextBlob en-sentiment", {word: 1 if mean > 0 else -1 for word, mean in means.items() if mean})
