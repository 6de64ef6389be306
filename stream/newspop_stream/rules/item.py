"""An item and its life: published, edited (rule 6), settled at the horizon, closed after the grace, gone."""

from datetime import datetime
from math import log2
from typing import Literal

from msgspec import Struct

from newspop_models.data.ages import NO_POSITION, POINT_SIZE, Trail, extend_trail
from newspop_stream.errors import BadEvent
from newspop_stream.events import MAX_LINKS, MAX_TOPICS, News
from newspop_stream.rules.clock import CLOCK_SKEW
from newspop_stream.rules.counting.counts import (
    DECIMALS,
    AnyReading,
    Tally,
    add_reading,
    follows_its_totals,
    is_lower_bound,
    share_of,
    total_count,
)
from newspop_stream.rules.counting.silence import Activity
from newspop_stream.rules.counting.traffic import Traffic
from newspop_stream.rules.counting.trail import count_at, is_in_order, with_point, with_reading
from newspop_stream.rules.links import site_of
from newspop_stream.rules.settings import Rules
from newspop_stream.times import SECOND, to_datetime

State = Literal["predicted", "forecast", "observed", "unobserved"]
Step = Literal["forecast", "settle", "close", "leave"]

HeldEstimate = tuple[int, float, float, float, float]
"""An age in seconds (0 or a rung), and the score, low, high and chance of a hit then: what accuracy is judged on."""

KEPT_HEADLINE_CHARS = 1000


class Item(Struct, omit_defaults=True, gc=False):
    """The document at `newspop:item:<id>`. The fields up to `version`, and `next_hour`, are public."""

    id: str
    title: str
    headline: str | None
    topics: list[str]
    source: str | None
    url: str | None
    published_at: datetime
    state: State
    score: float | None
    low: float | None
    high: float | None
    p_hit: float | None
    predicted: float
    count: float | int | None
    partial: bool
    version: int

    published: int
    arrived: int
    edited: int
    """When the event that gave the text arrived."""
    due: int
    links: list[str]
    """Every canonical URL that it has had: feedback for an old one still counts."""
    step: Step = "settle"
    """What happens at `due`."""
    updated: int | None = None
    tallies: dict[str, Tally] = {}
    early: int | None = None
    """Its share in the cold start's typical counts."""
    trail: Trail = []
    held: list[HeldEstimate] = []
    revised: int = 0
    """When the latest edit that had it scored again arrived."""
    next_hour: float | None = None
    """Its expected gain in the next hour. None if it has never had one, and so is not on the rising board."""
    same_title: tuple[str, int] | None = None
    """For paper 2's model: the name of its title's counter, and where that stood once it had arrived."""
    aliases: list[str] = []
    keys: list[str] | None = None
    """The keys of its links and aliases. None stands for the usual case, in which they equal `links`."""
    is_miscounted: bool = False
    """It was crowded out of a link, or has had the feedback of a link that was not its own."""
    was_too_old: bool = False
    """It first came with a date from before the window."""


def publish(news: News, predicted: float, rules: Rules) -> Item:
    return Item(
        news.id,
        news.title,
        news.headline and news.headline[:KEPT_HEADLINE_CHARS],
        news.topics,
        news.source,
        news.url,
        to_datetime(news.published),
        "predicted",
        None,
        None,
        None,
        None,
        predicted,
        None,
        False,
        0,
        news.published,
        news.arrival,
        news.arrival,
        news.published + rules.horizon,
        [],
        updated=news.updated,
    )


def edit(item: Item, news: News, predicted: float) -> None:
    """Apply a later event for the same id. `predicted` is the prediction from that event's text."""
    if news.updated == item.updated:
        topics = sorted({*item.topics, *news.topics})
        if len(topics) > MAX_TOPICS:
            raise BadEvent(f"topic: an item has at most {MAX_TOPICS} topics")
        item.topics = topics
        if news.arrival < item.edited:
            return
    elif news.updated is None or (item.updated is not None and news.updated < item.updated):
        return
    else:
        item.topics, item.updated = news.topics, news.updated
    item.edited = news.arrival
    text = (news.title, news.headline and news.headline[:KEPT_HEADLINE_CHARS], news.source, news.url)
    if text != (item.title, item.headline, item.source, item.url):
        item.title, item.headline, item.source, item.url = text
        if not is_settled(item):
            item.predicted = predicted


def redate(item: Item, news: News, rules: Rules) -> bool:
    """The first event to arrive fixes the time, even if its partition is read after a later event's.

    Feedback is read behind the news, so there is none yet that a new horizon would spoil.
    """
    is_too_old = leaves_at(news, rules) < news.arrival
    if news.arrival < item.arrived and not item.tallies and not is_settled(item) and not is_too_old:
        item.arrived, item.published, item.published_at = news.arrival, news.published, to_datetime(news.published)
        return True
    return False


def link_keys(item: Item) -> list[str]:
    return item.links if item.keys is None else item.keys


def set_link_keys(item: Item, keys: list[str]) -> None:
    item.keys = None if keys == item.links else keys


def add_link(item: Item, link: str, key: str, *, is_alias: bool) -> bool:
    """Says whether the item has gained a key by it."""
    known = item.aliases if is_alias else item.links
    if link in known or len(known) >= MAX_LINKS:
        return False
    keys = link_keys(item)
    is_new = key not in keys
    keys = [*keys, key] if is_new else keys.copy()
    known.append(link)
    set_link_keys(item, keys)
    return is_new


def is_settled(item: Item) -> bool:
    return item.state in ("observed", "unobserved")


def take_reading(item: Item, platform: str, reading: AnyReading, rules: Rules, traffic: Traffic) -> bool:
    """Says whether rule 1 accepts it."""
    if item.was_too_old and reading.observed < item.published - CLOCK_SKEW:
        # It was sent along with the old date, and comes again with the new one.
        return False
    horizon, weight = item.published + rules.horizon, rules.weights.get(platform, 1.0)
    unweighted = share_of(item.tallies.get(platform), 1)
    if not add_reading(item.tallies, platform, reading, horizon, rules.grace):
        return False
    tally = item.tallies[platform]
    if reading.is_total:
        traffic.note_gain(platform, share_of(tally, 1) - unweighted, reading.arrival)
    if is_settled(item):
        return True
    share = round(weight * unweighted, DECIMALS)
    if len(item.tallies) > 1 and item.trail and not any(other.trail for other in item.tallies.values()):
        shares = {name: share_of(other, rules.weights.get(name, 1.0)) for name, other in item.tallies.items()}
        _share_out_trail(item, {name: part for name, part in (shares | {platform: share}).items() if part})
    before, item.count = item.count or 0, total_count(item.tallies, rules.weights)
    # A trail says what was known when, so it goes by arrival.
    if item.count is None or reading.arrival >= horizon:
        return True
    age = age_at(item, reading.arrival)
    total = round(weight * reading.value, DECIMALS) if reading.is_total and follows_its_totals(tally) else 0
    if len(item.tallies) == 1:
        item.trail = with_reading(item.trail, age, reading.position, before, item.count, total)
        return True
    old, after = tally.trail, round(share_of(tally, weight), DECIMALS)
    new = tally.trail = with_reading(old, age, None, share, after, total)
    if is_in_order(item.trail, age, before):
        extend_trail(item.trail, age, item.count, reading.position)
    else:
        item.trail = with_point(item.trail, age, reading.position, lambda at: count_at(new, at) - count_at(old, at))
    return True


def _share_out_trail(item: Item, shares: dict[str, float]) -> None:
    """Begin the platforms' own trails. A trail that several have made tells only where each stands now."""
    for platform, share in shares.items():
        last_point = [item.trail[-POINT_SIZE], round(share, DECIMALS), NO_POSITION]
        item.tallies[platform].trail = item.trail.copy() if len(shares) == 1 else last_point


def age_at(item: Item, time: int) -> int:
    """In whole seconds, rounded up."""
    return -((item.published - time) // SECOND) if time > item.published else 0


def hold_estimate(item: Item, age: int, score: float, low: float, high: float, p_hit: float) -> None:
    if item.held and item.held[-1][0] == age:
        item.held.pop()
    item.held.append((age, round(score * 1e4) / 1e4, low, high, p_hit))


def restate(item: Item, now: int, rules: Rules, activity: Activity) -> None:
    """Bring the item's state up to date, and from the horizon on its count."""
    if now < item.published + rules.horizon and not is_settled(item):
        item.state = "forecast" if item.trail and rules.forecast else "predicted"
        return
    count = total_count(item.tallies, rules.weights)
    sites = [site for key in link_keys(item) if (site := site_of(key))]
    if count is None and (
        item.state == "observed"
        or rules.missing_is_zero
        or (not item.is_miscounted and activity.silence_means_zero(sites, item.published, now))
    ):
        count = 0
    item.state = "unobserved" if count is None else "observed"
    item.count = count
    tallies = {platform: tally for platform, tally in item.tallies.items() if rules.weights.get(platform, 1.0)}
    item.partial = count is not None and (
        item.is_miscounted
        or any(map(is_lower_bound, tallies.values()))
        or activity.cut_short(tallies, sites, item.published, now)
    )


def plan_close(item: Item, now: int, rules: Rules) -> None:
    """Wait out the grace. An item that comes near its end, or after, gets its own, for its feedback to follow."""
    grace_ends = item.published + rules.horizon + rules.grace
    item.step = "close"
    item.due = grace_ends if now + _least_wait(rules) <= grace_ends else min(now + rules.grace, leaves_at(item, rules))


def came_too_late(item: Item, rules: Rules) -> bool:
    """Whether it must leave the window while its feedback may still be on the way."""
    return item.arrived + _least_wait(rules) > leaves_at(item, rules)


def _least_wait(rules: Rules) -> int:
    """How long an old item's feedback may take to follow it, as when a recording is published: 1 h by default."""
    return rules.grace // 6


def plan_leave(item: Item, rules: Rules) -> None:
    item.step, item.due = "leave", leaves_at(item, rules)


def leaves_at(item: Item | News, rules: Rules) -> int:
    return item.published + rules.window


def hotness(score: float, published: int, rules: Rules) -> float:
    return log2(1 + score) + published / rules.half_life
