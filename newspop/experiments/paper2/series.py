"""Each item's counts over time, cut into the hours that paper 2's experiment predicts."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from operator import attrgetter, itemgetter
from typing import NamedTuple

import numpy as np

from newspop_models.data.ages import AGE, NO_POSITION, Trail, extend_trail
from newspop_models.data.fields import folded
from newspop_models.data.trails import Trails
from newspop_models.experiments.hourly_trials import Hours
from newspop_models.forecast.next_hour import Context
from newspop_models.forecast.pace import hourly_pace
from newspop_stream.engine.scoring.model_input import item_table_of
from newspop_stream.errors import NewspopError
from newspop_stream.events import Event, News, Reading
from newspop_stream.rules.links import LinkRules, Target
from newspop_stream.times import HOUR, SECOND

_LONGEST_GAP = 2 * HOUR


class Point(NamedTuple):
    time: int
    total: float
    position: float | None = None


class Hour(NamedTuple):
    start: int
    gain: float
    known: int
    """When the gain became known."""


class ItemSeries(NamedTuple):
    """One item. Its points are in the order in which they became known, and carry that time."""

    news: News
    points: Sequence[Point]
    hours: Sequence[Hour]
    other_platforms: Sequence[Sequence[Point]] = ()


def recorded_series(events: Iterable[Event], platform: str | None, links: LinkRules) -> Iterator[ItemSeries]:
    """Each item's series on one platform, by default the one with most readings.

    `events` are in order of arrival. An item keeps its first text, since an edit may be later than the hour predicted.
    """
    items: dict[str, News] = {}
    readings: dict[Target, list[Reading]] = defaultdict(list)
    for event in events:
        if isinstance(event, News):
            items.setdefault(event.id, event)
        elif isinstance(event, Reading):
            readings[links.target(event)].append(event)
    platforms = Counter(reading.platform for own in readings.values() for reading in own)
    if platform is not None and platform not in platforms:
        raise NewspopError(f"no reading is from {platform!r}; the files have: {', '.join(sorted(platforms)) or 'none'}")
    platform = platform or max(platforms, key=platforms.__getitem__, default="")
    for news in items.values():
        by_platform: dict[str, list[Reading]] = defaultdict(list)
        for target in links.targets(news):
            for reading in readings[target]:
                by_platform[reading.platform].append(reading)
        own = by_platform.pop(platform, None)
        if not own:
            yield ItemSeries(news, [], [])  # Its title still counts.
            continue
        points = _points(own)
        since = max(news.arrival, news.published, points[0].time)
        other_platforms = [_points(other) for other in by_platform.values()]
        yield ItemSeries(news, points, _whole_hours(own, since), other_platforms)


def _known_at(reading: Reading) -> int:
    return max(reading.arrival, reading.observed)


def _totals(readings: Iterable[Reading]) -> Iterator[tuple[Reading, float]]:
    """The count after each reading that tells something new, by the rules for the observed count."""
    gained = 0.0
    totals: dict[int, float] = {}
    observed: dict[int, int] = {}
    for reading in readings:
        counter = reading.spelling
        if not reading.is_total:
            if not totals:
                gained += reading.value
                yield reading, max(gained, 0)
        elif counter not in totals or (
            reading.observed >= observed[counter] and (reading.value or not totals[counter])
        ):
            totals[counter] = reading.value
            observed[counter] = reading.observed
            by_id = totals.get(0, 0)
            yield reading, max(by_id, sum(totals.values()) - by_id)


def _points(readings: Sequence[Reading]) -> list[Point]:
    return [Point(_known_at(each), total, each.position) for each, total in _totals(sorted(readings, key=_known_at))]


def _whole_hours(readings: Sequence[Reading], since: int) -> list[Hour]:
    """The hours of the clock between the first and the last reading. Only their gains may look ahead.

    An hour that starts in a long gap between readings is left out: its gain would be a guess, not a measurement.
    """
    used = [reading for reading in readings if reading.is_total] or readings
    series = _totals(sorted(used, key=attrgetter("observed", "value")))
    times, known, totals = np.array([(each.observed, _known_at(each), total) for each, total in series]).T
    first_hour = _divided_up(max(since, int(times[0])), HOUR)
    last_hour = int(times[-1]) // HOUR
    edges = np.arange(first_hour, last_hour + 1) * HOUR
    gains = np.diff(np.interp(edges, times, totals)).clip(0)
    gain_known_at = np.maximum.accumulate(known)[np.searchsorted(times, edges[1:])]
    gaps = np.diff(times)[np.searchsorted(times, edges[:-1], side="right") - 1]
    hours = map(Hour, edges.tolist(), gains.tolist(), gain_known_at.astype(int).tolist())
    return list(compress(hours, gaps <= _LONGEST_GAP))


def hours_of_series(all_series: Sequence[ItemSeries]) -> Hours:
    """A row for each hour of each item, with what was known when the hour began."""
    arrivals_by_title: dict[str, list[int]] = defaultdict(list)
    for news in sorted((series.news for series in all_series), key=attrgetter("arrival")):
        arrivals_by_title[folded(news.title)].append(news.arrival)

    items = []
    trails = []
    rows = []
    every_point: list[tuple[float, float, float]] = []
    for news, points, hours, other_platforms in all_series:
        first = len(every_point)
        every_point += [((time - news.published) / SECOND, total, NO_POSITION) for time, total, _ in points]
        trail: Trail = []
        taken = 0
        for start, gain, known in hours:
            available = _points_known(points, start)
            for time, total, position in points[taken:available]:
                age = max(0, _divided_up(time - news.published, SECOND))
                extend_trail(trail, age, total, position)
            taken = available
            equal_titles = bisect_right(arrivals_by_title[folded(news.title)], start)
            elsewhere = sum(_total_at(other, start) for other in other_platforms)
            items.append(news)
            trails.append(trail.copy())
            rows.append((start, gain, known, equal_titles, elsewhere, first, first + available))
    if not rows:
        raise NewspopError(
            "no item has a whole hour among readings at most two hours apart: "
            "give a recording with such feedback, or link-hour rows"
        )

    starts, gains, known_at, same_title, others, firsts, ends = np.array(rows, dtype=float).T.copy()
    table = item_table_of(items)
    ages = starts / SECOND - table.published
    thinned = Trails.of(trails, ages, predicted=np.zeros(len(rows)), published=table.published)
    whole = thinned._replace(points=np.array(every_point), starts=firsts.astype(np.intp), ends=ends.astype(np.intp))
    has_pace = whole.points[whole.ends - 1, AGE] > whole.points[whole.starts, AGE]
    return Hours(
        trails=thinned,
        context=Context(table, same_title, others),
        last_hour=np.where(has_pace, hourly_pace(whole, HOUR / SECOND), np.nan),
        gains=gains,
        starts=starts / SECOND,
        known=known_at / SECOND,
    )


def _points_known(points: Sequence[Point], time: int) -> int:
    return bisect_right(points, time, key=itemgetter(0))


def _total_at(points: Sequence[Point], time: int) -> float:
    known = _points_known(points, time)
    return points[known - 1].total if known else 0


def _divided_up(dividend: int, divisor: int) -> int:
    """The quotient, rounded up."""
    return -(-dividend // divisor)
