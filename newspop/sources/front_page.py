"""Tell when an old story is given a second chance on Hacker News's front page.

The site then shows a new time for it, but the API keeps the first, so the only sign is a late arrival on the page.
"""

from dataclasses import dataclass, field

from newspop_stream.times import DAY, HOUR

FRONT_PAGE = 30
_LONGEST_GAP = HOUR
_FORGOTTEN_AFTER = 6 * HOUR
_SECOND_CHANCE_LIFE = 30 * DAY


@dataclass
class FrontPage:
    late: int
    """A story that arrives at a greater age than this has a second chance."""
    horizon: int
    checked: int = 0
    """When we last read the top stories, or 0."""
    seen: dict[int, int] = field(default_factory=dict)
    """The stories that have been on the page, and when each was last among the top stories."""
    second_chances: dict[int, int] = field(default_factory=dict)
    """When each began."""
    arrivals: dict[int, int] = field(default_factory=dict)
    """New on the page and not yet judged, with the last time that each is known not to have been there."""

    def update(self, top: list[int], now: int) -> None:
        if not top:
            return
        if now - self.checked > _LONGEST_GAP:
            # The second page is mostly stories that have just left the first, and some will be back.
            self.seen |= dict.fromkeys(top[FRONT_PAGE : 2 * FRONT_PAGE], now)
        self.seen = {number: at for number, at in self.seen.items() if self.checked - at < _FORGOTTEN_AFTER}
        self.seen |= {number: now for number in top if number in self.seen}
        self.second_chances = {n: at for n, at in self.second_chances.items() if now - at < _SECOND_CHANCE_LIFE}
        self.arrivals = {n: self.arrivals.get(n, self.checked) for n in top[:FRONT_PAGE] if n not in self.seen}
        self.checked = now

    def starts_second_chance(self, number: int, submitted: int) -> bool:
        """Judges an arrival. One that may have come in good time while we were not reading is not late.

        Hardly any story holds the page until its horizon, so one of that age is late whenever it came.
        """
        if number not in self.arrivals:
            return False
        absent_until = self.arrivals.pop(number)
        self.seen[number] = self.checked
        is_late = absent_until - submitted > self.late or self.checked - submitted > self.horizon
        if not is_late or number in self.second_chances:
            return False
        self.second_chances[number] = self.checked
        return True
