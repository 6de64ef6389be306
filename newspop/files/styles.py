"""Infer a file's date order and decimal mark from its rows, to read cells such as 01/02/2021 and 1,234."""

import pickle
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import IO, Any, Generic, TypeVar

from newspop.files.rows import Row
from newspop_models.data.spellings import DATE_ORDER, DECIMAL_MARK, Style
from newspop_stream.errors import BadEvent, NewspopError

T = TypeVar("T")

_DOUBTS = {DATE_ORDER: "could be day/month or month/day", DECIMAL_MARK: "could have thousands or decimals"}
_REWRITES = {DATE_ORDER: "write dates like 2021-02-01", DECIMAL_MARK: "write numbers without a thousands separator"}
_CHOICES = {DATE_ORDER: "dmy or mdy", DECIMAL_MARK: "point or comma"}


class FileStyle(Style, Generic[T]):
    """Parses one file's rows, and learns its style from them.

    At a cell that is in doubt, it reads ahead to the first that settles it. The rows between wait on disk, so the
    file is read only once, and may be a pipe.
    """

    def __init__(
        self,
        path: Path,
        parse: Callable[[dict[str, Any], Style], T],
        given: Mapping[str, str] | None = None,
        whole: bool = False,
    ) -> None:
        """`given` is None where the command has no options for the style. In `whole` numbers, 1.234 is in doubt."""
        super().__init__(given or {})
        self._path = path
        self._parse = parse
        self._has_options = given is not None
        self._trusts_usual = not whole
        self._line = 0
        self._evidence: dict[str, dict[str, str]] = {DATE_ORDER: {}, DECIMAL_MARK: {}}
        """For each answer that the file has shown, the first cell that did."""
        self._answered: dict[str, str] = {}
        """For each question that the evidence has answered, the first cell that asked it."""
        self._doubts: set[str] = set()
        self._has_seen_all = False

    def note_delimiter(self, delimiter: str) -> None:
        """Where commas are not the delimiter, they may well be the decimal mark, and points may group digits."""
        self._trusts_usual = delimiter == ","

    def observe(self, question: str, answer: str, text: str) -> None:
        if answer not in self._evidence[question]:
            self._evidence[question][answer] = self._cell(text)
            if question in self._answered:
                raise self._contradiction(question)

    def answer(self, question: str, text: str, usual: str | None = None) -> str | None:
        if question in self.given:
            return self.given[question]
        evidence = self._evidence[question]
        if evidence:
            self._answered.setdefault(question, self._cell(text))
            if len(evidence) > 1:
                raise self._contradiction(question)
            return next(iter(evidence))
        if not self._has_seen_all:
            self._doubts.add(question)
            return None
        if usual and self._trusts_usual:
            return usual
        raise self._refusal(question, self._cell(text), "no other row settles it")

    def parsed(self, rows: Iterator[tuple[int, Row]]) -> Iterator[tuple[int, T | BadEvent]]:
        for number, row in rows:
            result = self._attempt(number, row)
            if self._doubts:
                with tempfile.TemporaryFile() as waiting:
                    self._read_ahead(rows, waiting)
                    yield from self.parsed(chain([(number, row)], _unpickled(waiting), rows))
                return
            yield number, result

    def _read_ahead(self, rows: Iterator[tuple[int, Row]], waiting: IO[bytes]) -> None:
        while not all(self._evidence[question] for question in self._doubts):
            ahead = next(rows, None)
            if ahead is None:
                self._has_seen_all = True
                break
            pickle.dump(ahead, waiting)
            self._attempt(*ahead)
        self._doubts.clear()

    def _attempt(self, number: int, row: Row) -> T | BadEvent:
        self._line = number
        try:
            return row if isinstance(row, BadEvent) else self._parse(row, self)
        except BadEvent as error:
            return error
        except NewspopError as error:
            raise NewspopError(f"{self._path}: {error}") from None

    def _cell(self, text: str) -> str:
        return f"{text!r} on line {self._line}"

    def _contradiction(self, question: str) -> NewspopError:
        cells = " and ".join(self._evidence[question].values())
        return self._refusal(question, self._answered[question], f"the file has both ways, in {cells}")

    def _refusal(self, question: str, cell: str, cause: str) -> NewspopError:
        option = f", or pass --{question} {_CHOICES[question]}" * self._has_options
        return NewspopError(f"{cell} {_DOUBTS[question]}, and {cause}; {_REWRITES[question]}{option}")


def _unpickled(waiting: IO[bytes]) -> Iterator[tuple[int, Row]]:
    waiting.seek(0)
    with suppress(EOFError):
        while True:
            yield pickle.load(waiting)
