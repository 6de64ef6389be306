"""Options that say where events come from, which `collect` and `run` share."""

import os
import re
from collections.abc import Callable
from functools import partial, wraps
from typing import TYPE_CHECKING, Any

from newspop.cli.options.building import Command, section, setting
from newspop.cli.options.common import link_rules
from newspop.cli.options.other_sources import other_sources
from newspop.cli.options.values import keyword, topic_name
from newspop_stream.times import SECOND, parse_duration

if TYPE_CHECKING:
    from newspop.sources.protocol import Source

Sources = Callable[[], list["Source"]]
_WithTopic = tuple[tuple[str, ...], str]

_FEED_SETTINGS = ("feed", "google_news", "google_news_edition", "google_news_url", "topic", "keywords", "every")


def sources(command: Command) -> Command:
    """Add the options of feeds and of all other sources. The command gets `sources`, a function that builds them.

    The command must have `--timezone`, `--date-order` and the options for matching links.
    """
    command = other_sources(command)

    @wraps(command)
    def with_sources(**arguments: Any) -> Any:
        settings = {name: arguments.pop(name) for name in _FEED_SETTINGS}
        parsing = {"zone": arguments["timezone"], "date_order": arguments["date_order"], "links": link_rules(arguments)}
        build = partial(_feeds, **parsing, **settings)
        return command(sources=build, **arguments)

    return _feed_options(with_sources)


def _feeds(
    feed: tuple[_WithTopic, ...],
    google_news: tuple[_WithTopic, ...],
    google_news_edition: str,
    google_news_url: str,
    topic: tuple[str, ...],
    every: int,
    **parsing: Any,
) -> list["Source"]:
    if not feed and not google_news:
        return []
    from newspop.sources.feeds.collector import Feeds
    from newspop.sources.feeds.google_news import search
    from newspop.sources.feeds.settings import Parsing, Subscription

    subscriptions = [Subscription(address, topics) for topics, address in feed]
    for query_topics, query in google_news:
        subscriptions.append(search(query, query_topics or topic, google_news_edition, google_news_url))
    return [Feeds(subscriptions, every / SECOND, topic, Parsing(**parsing))]


def _with_topic(text: str) -> _WithTopic:
    """
    >>> _with_topic("tech=https://a.example/?f=rss"), _with_topic("https://a.example/?f=rss")
    ((('tech',), 'https://a.example/?f=rss'), ((), 'https://a.example/?f=rss'))
    """
    topic, equals, rest = text.partition("=")
    if not equals or "://" in topic or "?" in topic or (os.path.lexists(text)):
        topics, rest = [], text
    else:
        topics = [topic_name(topic)]
    if not rest.strip():
        raise ValueError("it is empty")
    return tuple(topics), rest.strip()


def _edition(text: str) -> str:
    if not re.fullmatch(r"[A-Z]{2}:[a-z]{2,3}(-\w+)?", text):
        raise ValueError(f"{text!r} is not COUNTRY:language, like GB:en")
    return text


def _interval(text: str) -> int:
    if not (interval := parse_duration(text)):
        raise ValueError("it must be more than 0")
    return interval


_REPEATABLE: dict[str, Any] = {"multiple": True, "show_default": False}
_feed_options = section(
    "Feeds",
    setting(
        "--feed",
        type=_with_topic,
        metavar="[TOPIC=]URL_OR_FILE",
        help="RSS, Atom, JSON Feed, or an OPML list of them. Repeatable.",
        **_REPEATABLE,
    ),
    setting(
        "--google-news",
        type=_with_topic,
        metavar="[TOPIC=]QUERY",
        help="Follow this search. Repeatable.",
        **_REPEATABLE,
    ),
    setting(
        "--google-news-edition",
        type=_edition,
        default="US:en",
        metavar="COUNTRY:language",
        help="The edition that is searched.",
    ),
    setting("--google-news-url", default="https://news.google.com/rss", metavar="URL", help="Where its feeds are."),
    setting(
        "--topic", type=topic_name, metavar="TOPIC", help="For feeds that are given none. Repeatable.", **_REPEATABLE
    ),
    setting(
        "--keywords",
        type=keyword,
        metavar="TOPIC=WORDS",
        help="Add the topic where a title or lead has these words. Repeatable.",
        **_REPEATABLE,
    ),
    setting("--every", type=_interval, default="5m", metavar="DURATION", help="How often a feed is polled."),
)
