"""How long to wait before trying again."""

from typing import NamedTuple

_MOST_DOUBLINGS = 30


class Backoff(NamedTuple):
    """A pause that doubles with each failure in a row. All figures are seconds."""

    first: float
    longest: float
    longest_asked: float = 0
    """The most that a server's own `Retry-After` is kept to."""

    def pause(self, failures: int, asked: float = 0) -> float:
        """
        >>> [Backoff(5, 30).pause(failures) for failures in (1, 2, 3, 4)], Backoff(5, 30, 600).pause(1, asked=90)
        ([5, 10, 20, 30], 90)
        """
        doublings = min(max(failures - 1, 0), _MOST_DOUBLINGS)
        own = min(self.first * (1 << doublings), self.longest)
        return max(own, min(asked, self.longest_asked))
