"""A synthetic stream of news and feedback. Every outlet, headline and count in it is made up."""

import heapq
import random
from collections.abc import Iterator
from itertools import count
from math import exp, log

from newspop.files.row_events import Line
from newspop_stream.events import Event, News, Reading
from newspop_stream.times import HOUR, MINUTE

# Each word or outlet comes with the factor by which it multiplies an item's expected count.
_SUBJECTS = {
    "economy": {
        "Central bank": 2,
        "Port authority": 0.5,
        "Grain exchange": 0.4,
        "Housing market": 3,
        "Treasury": 1,
    },
    "science": {
        "Space telescope": 4,
        "Soil survey": 0.3,
        "Fusion lab": 3,
        "Ocean probe": 1,
        "Gene bank": 0.7,
    },
    "tech": {
        "Chip maker": 2,
        "Browser team": 1,
        "Robot startup": 3,
        "Standards body": 0.3,
        "Cloud host": 0.8,
    },
}
_VERBS = {"reviews": 0.4, "confirms": 1, "delays": 0.7, "unveils": 2, "abandons": 2.5, "stuns with": 5}
_OBJECTS = {
    "quarterly report": 0.3,
    "record result": 3,
    "new plan": 1,
    "secret project": 4,
    "minor update": 0.3,
}
_OUTLETS = {"planet.example": 3, "courier.example": 1.5, "gazette.example": 0.8, "wire.example": 0.4}

_TYPICAL_COUNT = 25
_MEAN_GAP = 12 * MINUTE
_READING_AGES = [hours * HOUR for hours in (4, 6, 9, 12, 18, 24, 36, 48)]
_ORIGIN = Line("synthetic", 0)


def synthetic_events(start: int, seed: int) -> Iterator[Event]:
    """An endless stream, in order of arrival."""
    chance = random.Random(seed)
    readings: list[tuple[int, int, Reading]] = []
    now = start
    for number in count(1):
        now += round(chance.expovariate(1 / _MEAN_GAP))
        while readings and readings[0][0] <= now:
            yield heapq.heappop(readings)[2]
        topic = chance.choice(list(_SUBJECTS))
        picks = [chance.choice(list(table.items())) for table in (_SUBJECTS[topic], _VERBS, _OBJECTS, _OUTLETS)]
        *words, outlet = (name for name, _ in picks)
        item_id, link = f"synthetic-{number}", f"{outlet}/{number}"
        yield News(now, item_id, " ".join(words), None, [topic], outlet, f"https://{link}", link, now, None, _ORIGIN)
        final = _TYPICAL_COUNT * chance.lognormvariate(sum(log(factor) for _, factor in picks) * 0.7, 0.7)
        fading = chance.uniform(3, 12) * HOUR
        for age in _READING_AGES:
            total = round(final * (1 - exp(-age / fading)))
            reading = Reading(now + age, item_id, False, "synthetic", now + age, total, True, None, _ORIGIN)
            heapq.heappush(readings, (now + age, number, reading))
