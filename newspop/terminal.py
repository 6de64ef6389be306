"""Progress and remarks. They go to standard error, which leaves standard output to the results."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import TYPE_CHECKING, TypeVar

from newspop_stream.times import DAY, HOUR, MINUTE, to_millis

if TYPE_CHECKING:
    from rich.console import Console


T = TypeVar("T")

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]+")
_NOUNS = {"news": "news event", "feedback": "reading", "post": "post"}
_STEPS_PER_UPDATE = 1000
_WIDTH_WHEN_PIPED = 200


def printable(text: str) -> str:
    """Users' text as one line with no control characters."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def output_console() -> "Console":
    from rich.console import Console

    return Console(width=None if sys.stdout.isatty() else _WIDTH_WHEN_PIPED)


def remark(message: str) -> None:
    print(printable(message), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def age(published_at: str, now: int) -> str:
    millis = now - to_millis(datetime.fromisoformat(published_at))
    if millis < HOUR:
        return f"{max(millis, 0) // MINUTE}m"
    return f"{millis // HOUR}h" if millis < 4 * DAY else f"{millis // DAY}d"


def tallied(kinds: Mapping[str, int]) -> str:
    """
    >>> tallied({"news": 2}), tallied({"feedback": 3, "post": 1})
    ('2 news events and 0 readings', '0 news events, 3 readings and 1 post')
    """
    shown = [kind for kind in _NOUNS if kind != "post" or kinds.get(kind)]
    *first, last = (counted(kinds.get(kind, 0), _NOUNS[kind]) for kind in shown)
    return f"{', '.join(first)} and {last}"


@contextmanager
def progress(description: str, total: float | None) -> Iterator[Callable[[int], None]]:
    """Gives a function to call with each step's size. Nothing shows unless there is a terminal."""
    if not sys.stderr.isatty():
        yield lambda size: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bars:
        task = bars.add_task(description, total=total)
        yield lambda size: bars.advance(task, size)


def tracked(things: Iterable[T], advance: Callable[[int], None]) -> Iterator[T]:
    for number, thing in enumerate(things, 1):
        if number % _STEPS_PER_UPDATE == 0:
            advance(_STEPS_PER_UPDATE)
        yield thing
