"""A synthetic stream of news and feedback. Every place, outlet, headline and count in it is made up."""

import heapq
import random
from collections.abc import Iterator
from itertools import count, cycle, pairwise
from math import exp, log

from newspop.files.row_events import Line
from newspop_stream.events import Event, News, Reading
from newspop_stream.times import HOUR, MINUTE

# A headline is a place, a subject, a deed and an ending. Each subject, deed and outlet comes with the factor by
# which it moves an item's expected count.
_PLACES = ("Atlantis", "Avalon", "Camelot", "El Dorado", "Erewhon", "Laputa", "Lilliput", "Ruritania", "Xanadu")
_SUBJECTS: dict[str, dict[str, float]] = {
    "economy": {"central bank": 2, "port authority": 0.5, "treasury": 1, "council": 0.6, "government": 1.5},
    "science": {"astronomers": 2, "surveyors": 0.4, "researchers": 1, "physicists": 2, "students": 0.8},
    "tech": {"chip maker": 2, "software house": 0.7, "robot startup": 3, "standards body": 0.3, "cloud host": 0.8},
}
_DEEDS: dict[str, dict[str, float]] = {
    "economy": {
        "warns of a housing crash": 5,
        "backs a four-day week": 4,
        "freezes rents for two years": 3,
        "bets on cheap night trains": 1.5,
        "drops its growth target": 1,
        "sells off the old docks": 0.7,
        "delays the spring budget": 0.5,
        "scraps fares on city buses": 3,
        "plans a tax on empty homes": 2,
        "ends a long ferry strike": 1.5,
        "rescues the last steel mill": 1,
        "trims its export outlook": 0.4,
        "names a new auditor": 0.3,
        "reviews grain storage fees": 0.2,
    },
    "science": {
        "find water on a distant moon": 5,
        "break the fusion energy record": 4,
        "photograph a newborn planet": 3,
        "trace a mystery radio signal": 2,
        "map the deepest known cave": 1,
        "build a cheaper solar cell": 1,
        "question an old climate model": 0.6,
        "decode the song of whales": 3,
        "unearth a lost Bronze Age city": 3,
        "grow wheat in salt water": 1.5,
        "explain why cats purr": 2,
        "count the moths of one valley": 0.4,
        "recalibrate a tide gauge": 0.3,
        "update their soil tables": 0.2,
    },
    "tech": {
        "admits a huge password leak": 5,
        "unveils a month-long battery": 4,
        "gives away its source code": 3,
        "abandons its secret car project": 2,
        "promises ten years of repairs": 1,
        "hires two hundred engineers": 0.6,
        "postpones its developer meeting": 0.4,
        "recalls a million smart kettles": 3,
        "teaches a machine to fold laundry": 3,
        "loses a long patent fight": 1.5,
        "brings back the headphone jack": 2,
        "moves its servers under the sea": 1,
        "renames its billing portal": 0.3,
        "issues a minor driver update": 0.2,
    },
}
_ENDINGS = (
    " in a surprise to rivals",
    ", leaked papers show",
    " after months of doubt",
    " at the second attempt",
    " as critics look on",
    " for the first time",
    ", says annual report",
    ", insiders say",
    *[""] * 8,
)
_OUTLETS: dict[str, float] = {
    "planet.example": 3,
    "herald.example": 2,
    "courier.example": 1.5,
    "beacon.example": 1.2,
    "ledger.example": 1,
    "gazette.example": 0.8,
    "bugle.example": 0.6,
    "wire.example": 0.4,
}

_TYPICAL_COUNT = 25
_MEAN_GAP = 24 * MINUTE
_OUTLETS_PER_STORY = (1, 1, 1, 1, 1, 2, 2, 3)
_COPIED_WITHIN = 2 * HOUR
_READING_AGES = [hours * HOUR for hours in (1, 2, 3, 5, 8, 12, 18, 24, 36, 48)]
_ORIGIN = Line("synthetic", 0)


def synthetic_events(start: int, seed: int) -> Iterator[Event]:
    """An endless stream, in order of arrival."""
    rng = random.Random(seed)
    waiting: list[tuple[int, int, Event]] = []
    numbers, order = count(1), count()
    # Dealt in turn, so that a page seldom shows one deed twice.
    deeds = [(topic, deed) for topic, table in _DEEDS.items() for deed in table]
    rng.shuffle(deeds)
    now = start
    for topic, deed in cycle(deeds):
        now += round(rng.expovariate(1 / _MEAN_GAP))
        while waiting and waiting[0][0] <= now:
            yield heapq.heappop(waiting)[2]
        for event in _story(rng, topic, deed, now, numbers):
            heapq.heappush(waiting, (event.arrival, next(order), event))


def _story(rng: random.Random, topic: str, deed: str, now: int, numbers: Iterator[int]) -> Iterator[Event]:
    """Its copies, each in another outlet, and their readings."""
    place, subject, ending = (rng.choice(list(table)) for table in (_PLACES, _SUBJECTS[topic], _ENDINGS))
    appeal = log(_SUBJECTS[topic][subject] * _DEEDS[topic][deed]) * 0.7 + rng.gauss(0, 0.5)
    for copy, outlet in enumerate(rng.sample(list(_OUTLETS), rng.choice(_OUTLETS_PER_STORY))):
        title = (f"{place} {subject} {deed}{ending}", f"{subject.capitalize()} in {place} {deed}{ending}")[copy % 2]
        at = now + (rng.randrange(_COPIED_WITHIN) if copy else 0)
        number = next(numbers)
        item_id, link = f"synthetic-{number}", f"{outlet}/{number}"
        yield News(at, item_id, title, None, [topic], outlet, f"https://{link}", link, [], at, at, None, _ORIGIN)
        final = _TYPICAL_COUNT * rng.lognormvariate(appeal + log(_OUTLETS[outlet]) * 0.7, 0.5)
        fading = rng.uniform(3, 12) * HOUR
        total = 0.0
        for before, age in pairwise([0, *_READING_AGES]):
            total += final * (exp(-before / fading) - exp(-age / fading)) * rng.lognormvariate(0, 0.7)
            yield Reading(at + age, item_id, None, "synthetic", at + age, None, round(total), True, None, _ORIGIN)
