"""An item and its life: published, edited (rule 6), settled at the horizon, closed after the grace, gone."""

from datetime import datetime
from math import log2
from typing import Literal

from msgspec import Struct

from newspop_stream.errors import BadEvent
from newspop_stream.events import MAX_TOPICS, News
from newspop_stream.rules.counts import Tally, total_count
from newspop_stream.rules.settings import Rules
from newspop_stream.rules.silence import Activity
from newspop_stream.times import to_datetime

State = Literal["predicted", "forecast", "observed", "unobserved"]
Step = Literal["settle", "close", "leave"]

KEPT_HEADLINE_CHARS = 1000
MAX_LINKS = 20


class Item(Struct, omit_defaults=True, gc=False):
    """The document at `newspop:item:<id>`. The fields up to `version` are public."""

    id: str
    title: str
    headline: str | None
    topics: list[str]
    source: str | None
    url: str | None
    published_at: datetime
    state: State
    score: float | None
    predicted: float
    count: float | int | None
    partial: bool
    version: int

    published: int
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
        predicted,
        None,
        False,
        0,
        news.published,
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


def is_settled(item: Item) -> bool:
    return item.state in ("observed", "unobserved")


def rescore(item: Item, now: int, rules: Rules, activity: Activity) -> None:
    """Bring the item's state, count and score up to date."""
    count = total_count(item.tallies, rules.weights) if item.tallies else None
    if now < item.published + rules.horizon and not is_settled(item):
        item.count = count
        if count is None or not rules.forecast:
            item.state, item.score = "predicted", item.predicted
        else:
            item.state, item.score = "forecast", max(item.predicted, count)
        return
    if count is None and (
        item.state == "observed" or rules.missing_is_zero or activity.silence_means_zero(item.published, now)
    ):
        count = 0
    item.state = "unobserved" if count is None else "observed"
    item.count = item.score = count
    item.partial = count is not None and activity.cut_short(item.tallies, item.published, now)


def plan_close(item: Item, now: int, rules: Rules) -> None:
    """Wait out the grace. An item that arrives after it gets one of its own, for its feedback to follow."""
    grace_ends = item.published + rules.horizon + rules.grace
    item.step = "close"
    item.due = grace_ends if now <= grace_ends else min(now + rules.grace, leaves_at(item, rules))


def plan_leave(item: Item, rules: Rules) -> None:
    item.step, item.due = "leave", leaves_at(item, rules)


def leaves_at(item: Item | News, rules: Rules) -> int:
    return item.published + rules.window


def hotness(score: float, published: int, rules: Rules) -> float:
    return log2(1 + score) + published / rules.half_life
