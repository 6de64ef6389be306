"""Options for Bluesky, Hacker News and the user's own sources."""

from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from newspop.cli.options.building import Command, option, section, setting
from newspop.cli.options.common import link_rules
from newspop.cli.options.values import Number, existing_file, keyword, site_name
from newspop_stream.errors import NewspopError

if TYPE_CHECKING:
    from newspop.sources.protocol import Source

# Bluesky recommends its v2 instances, which come first. They too serve the first version's /subscribe.
_JETSTREAMS = [
    f"wss://{name}.bsky.network/subscribe"
    for name in ("jetstream.us-east", "jetstream.us-west", "jetstream2.us-east", "jetstream1.us-west")
]
_HACKER_NEWS = "https://hacker-news.firebaseio.com/v0"


def _url(scheme: str) -> Callable[[str], str]:
    def url(text: str) -> str:
        parts = urlsplit(text)
        if parts.scheme not in (scheme, f"{scheme}s") or not parts.hostname or parts.port == 0:
            raise ValueError(f"{text!r} is not a URL that starts with {scheme}s:// or {scheme}://")
        return text

    return url


def _own_source(spelled: str) -> "Source":
    from newspop.sources.own import load_source

    file, _, name = spelled.rpartition(":")
    if not file:
        raise NewspopError(f"--source {spelled}: write FILE.py:CLASS")
    return load_source(existing_file(file), name)


def other_sources(command: Command) -> Command:
    """Adds them to its `sources`. The command must take --horizon, --grace, --posts-model and the options for links."""

    @wraps(command)
    def with_other_sources(
        sources: Callable[[], list["Source"]],
        bluesky: bool,
        bluesky_site: tuple[str, ...],
        bluesky_keywords: tuple[tuple[str, str], ...],
        min_newsworthiness: float | None,
        jetstream: tuple[str, ...],
        hacker_news: bool,
        hacker_news_topic: tuple[str, ...],
        hacker_news_url: str,
        own_sources: tuple[str, ...],
        **arguments: Any,
    ) -> Any:
        def build() -> list["Source"]:
            from newspop.sources.bluesky.jetstream import Jetstream
            from newspop.sources.bluesky.sites import Followed
            from newspop.sources.bluesky.source import Bar, Bluesky
            from newspop.sources.hacker_news import HackerNews

            others = [*sources(), *map(_own_source, own_sources)]
            if hacker_news:
                others.append(HackerNews(hacker_news_url, hacker_news_topic, arguments["horizon"], arguments["grace"]))
            model = arguments["post_model"]
            if min_newsworthiness is not None and not (bluesky and model):
                raise NewspopError("--min-newsworthiness needs --bluesky and --posts-model")
            if not bluesky:
                return [*others, Bluesky(Jetstream(*jetstream), None, bluesky_keywords)] if bluesky_keywords else others
            bar = Bar(model, min_newsworthiness) if min_newsworthiness else None
            followed = Followed(bluesky_site, arguments["horizon"], link_rules(arguments))
            return [
                *map(followed.learning_from, others),
                Bluesky(Jetstream(*jetstream), followed, bluesky_keywords, bar),
            ]

        return command(sources=build, **arguments)

    return section(
        "Bluesky, Hacker News and your own sources",
        setting("--bluesky", is_flag=True, help="Count the accounts on Bluesky that share a link."),
        setting(
            "--bluesky-site",
            type=site_name,
            multiple=True,
            metavar="HOST",
            help="Count links to this site, besides those of the collected news. Repeatable.",
        ),
        setting(
            "--bluesky-keywords",
            type=keyword,
            multiple=True,
            metavar="TOPIC=WORDS",
            help="Send on the posts that have these words, to be scored. Repeatable.",
        ),
        setting(
            "--min-newsworthiness",
            type=Number(0, 1),
            metavar="P",
            help="Count only the posts that --posts-model scores this high.",
        ),
        setting(
            "--jetstream",
            type=_url("ws"),
            multiple=True,
            default=_JETSTREAMS,
            show_default="Bluesky's public instances",
            metavar="URL",
            help="Where Bluesky's posts are read. Repeatable: the next is used when one fails.",
        ),
        setting("--hacker-news", is_flag=True, help="Collect the stories of Hacker News, and their points."),
        setting(
            "--hacker-news-topic",
            multiple=True,
            default=["hacker-news"],
            metavar="TOPIC",
            help="The topic that its stories get. Repeatable.",
        ),
        setting("--hacker-news-url", type=_url("http"), default=_HACKER_NEWS, metavar="URL", help="Where its API is."),
        # Not a setting, so that a newspop.toml that lies in the current folder can never run code.
        option(
            "--source", "own_sources", multiple=True, metavar="FILE.py:CLASS", help="A source of your own. Repeatable."
        ),
    )(with_other_sources)
