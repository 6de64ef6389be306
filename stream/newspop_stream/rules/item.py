"""An item's document, and what news events do to it: publish it, edit it (rule 6), and give it links."""

from datetime import datetime
from math import log2
from typing import Literal

from msgspec import Struct, field

from newspop_models.data.ages import Trail
from newspop_stream.errors import BadEvent
from newspop_stream.events import MAX_LINKS, MAX_TOPICS, News
from newspop_stream.rules.counting.counts import Tally
from newspop_stream.rules.settings import Rules
from newspop_stream.times import SECOND, to_datetime

State = Literal["predicted", "forecast", "observed", "unobserved"]
Timer = Literal["forecast", "settle", "close", "leave"]

PastEstimate = tuple[int, float, float, float, float]
"""An age in seconds (0 or a forecast age), and the score, low, high and chance of a hit that the item had then."""

KEPT_HEADLINE_CHARS = 1000


class Item(Struct, omit_defaults=True, gc=False):
    """The document at `newspop:item:<id>`. The reference lists its public fields. One at its default is left out."""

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
    """When its first event arrived."""
    edited: int
    """When the event that gave the text arrived."""
    due: int
    links: list[str]
    """Every canonical URL that it has had: feedback for an old one still counts."""
    timer: Timer = field(default="settle", name="step")
    """What happens at `due`: see `timers`."""
    updated: int | None = None
    """The `updated_at` of the event that gave the text."""
    tallies: dict[str, Tally] = {}
    """By platform."""
    early: int | None = None
    """Its share in the cold start's typical counts."""
    trail: Trail = []
    """Its count over time, up to the horizon."""
    past_estimates: list[PastEstimate] = field(default_factory=list, name="held")
    """What accuracy is judged on."""
    revised: int = 0
    """The arrival of the latest edit that changed its prediction, topics or links."""
    next_hour: float | None = None
    """Its expected gain in the next hour. None if it has never had one, and so is not on the rising board."""
    same_title: tuple[str, int] | None = None
    """For paper 2's model: the name of its title's counter, and how many items had that title when it arrived."""
    aliases: list[str] = []
    keys: list[str] | None = None
    """The keys of its links and aliases. None stands for the usual case, in which they equal `links`."""
    is_miscounted: bool = False
    """It was crowded out of a link, or has had the feedback of a link that was not its own."""
    was_too_old: bool = False
    """It first came with a date from before the window."""


def publish(news: News, predicted: float, rules: Rules) -> Item:
    # By position, since Python builds a dict for a call with this many keywords, and this runs for every new item.
    return Item(
        news.id,
        news.title,
        news.headline and news.headline[:KEPT_HEADLINE_CHARS],
        news.topics,
        news.source,
        news.url,
        to_datetime(news.published),
        "predicted",  # state
        None,  # score
        None,  # low
        None,  # high
        None,  # p_hit
        predicted,
        None,  # count
        False,  # partial
        0,  # version
        published=news.published,
        arrived=news.arrival,
        edited=news.arrival,
        due=news.published + rules.horizon,
        links=[],
        updated=news.updated,
    )


def edit(item: Item, news: News, predicted: float) -> None:
    """Apply another event for the same id. `predicted` is the prediction from that event's text."""
    if news.updated == item.updated:
        # Among equals the topics add up, and the later arrival gives the text.
        topics = sorted({*item.topics, *news.topics})
        if len(topics) > MAX_TOPICS:
            raise BadEvent(f"topic: an item has at most {MAX_TOPICS} topics")
        item.topics = topics
        if news.arrival < item.edited:
            return
    elif news.updated is None or (item.updated is not None and news.updated < item.updated):
        return
    else:
        item.topics = news.topics
        item.updated = news.updated
    item.edited = news.arrival
    headline = news.headline and news.headline[:KEPT_HEADLINE_CHARS]
    if (news.title, headline, news.source, news.url) == (item.title, item.headline, item.source, item.url):
        return
    item.title = news.title
    item.headline = headline
    item.source = news.source
    item.url = news.url
    if not is_settled(item):
        item.predicted = predicted


def redate(item: Item, news: News, rules: Rules) -> bool:
    """Take the event's time if it arrived before the one that made the item. Says whether it did.

    The first event to arrive fixes the time, even if its partition is read after a later event's. Feedback is read
    behind the news, so there is none yet that a new horizon would spoil.
    """
    is_too_old = leaves_at(news, rules) < news.arrival
    if news.arrival >= item.arrived or item.tallies or is_settled(item) or is_too_old:
        return False
    item.arrived = news.arrival
    item.published = news.published
    item.published_at = to_datetime(news.published)
    return True


def link_keys(item: Item) -> list[str]:
    return item.links if item.keys is None else item.keys


def set_link_keys(item: Item, keys: list[str]) -> None:
    item.keys = None if keys == item.links else keys


def add_link(item: Item, link: str, key: str, is_alias: bool = False) -> bool:
    """Give the item a link, whose key is `key`. Says whether that key is new to it."""
    known = item.aliases if is_alias else item.links
    if link in known or len(known) >= MAX_LINKS:
        return False
    if item.keys is None and not is_alias and (key == link or not known):
        # The usual cases: its keys still equal its links, or this is its first.
        item.keys = None if key == link else [key]
        known.append(link)
        return True
    keys = link_keys(item)
    is_new = key not in keys
    keys = [*keys, key] if is_new else keys.copy()
    known.append(link)
    set_link_keys(item, keys)
    return is_new


def is_settled(item: Item) -> bool:
    return item.state in ("observed", "unobserved")


def age_at(item: Item, time: int) -> int:
    """In whole seconds, rounded up."""
    return -((item.published - time) // SECOND) if time > item.published else 0


def add_past_estimate(item: Item, age: int, score: float, low: float, high: float, p_hit: float) -> None:
    """It replaces an earlier one for the same age."""
    estimates = item.past_estimates
    if estimates and estimates[-1][0] == age:
        estimates.pop()
    # Four decimals. `round(score, 4)` is several times slower.
    estimates.append((age, round(score * 1e4) / 1e4, low, high, p_hit))


def leaves_at(item: Item | News, rules: Rules) -> int:
    return item.published + rules.window


def hotness(score: float, published: int, rules: Rules) -> float:
    """The score on the hot board. It ranks as a score that halves every half-life would, but never needs updating."""
    return log2(1 + score) + published / rules.half_life
