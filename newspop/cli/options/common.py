"""Options for files, Redis, models, boards and the ranking rules."""

from collections.abc import Mapping
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from newspop.cli.options.building import Command, Decorator, option, section, setting, stacked
from newspop.cli.options.values import (
    existing_file,
    kafka_name,
    link_parameter,
    platform_weight,
    same_site,
)
from newspop.query.stores import LOCAL_REDIS, Location
from newspop_stream.rules.links import LinkRules
from newspop_stream.rules.settings import Rules
from newspop_stream.stores.keys import BOARDS
from newspop_stream.times import parse_duration

if TYPE_CHECKING:
    from newspop_stream.learning.model_files import ModelFile, PostScorer

_DEFAULTS = Rules().durations()


def read_model(path: Path | None, horizon: int) -> "ModelFile | None":
    from newspop_stream.learning.model_files import ModelFile, open_scorer

    if path is None:
        return None
    data = path.read_bytes()
    return ModelFile(data, open_scorer(data, str(path), horizon))


def _post_model(text: str) -> "PostScorer":
    from newspop_stream.learning.model_files import open_post_model

    return open_post_model(existing_file(text).read_bytes(), text)


def _duration(name: str, help_text: str) -> Decorator:
    default = _DEFAULTS[name[2:].replace("-", "_")]
    return setting(name, type=parse_duration, default=default, metavar="DURATION", help=help_text)


def as_json(help_text: str) -> Decorator:
    return option("--json", "as_json", is_flag=True, help=help_text)


files = click.argument("files", nargs=-1, required=True, type=existing_file, metavar="FILE...")
strict = setting("--strict", is_flag=True, help="Stop at the first bad row, instead of skipping it.")
prefix = setting("--prefix", type=kafka_name, default="newspop", metavar="NAME", help="Starts keys' and topics' names.")
# The default is spelled out, since one from newspop.toml may hold a password.
redis = setting("--redis", default=LOCAL_REDIS, show_default=LOCAL_REDIS, metavar="URL", help="Where the boards are.")
log_format = setting("--log-format", type=click.Choice(["text", "json"]), default="text", help="For standard error.")
group = setting("--group", metavar="NAME", help="The consumer group.  [default: the prefix]")
freeze = setting("--freeze", is_flag=True, help="Do not learn.")
post_model = setting(
    "--posts-model", "post_model", type=_post_model, metavar="FILE", help="Score posts by this, from `newspop train`."
)
report = option("--report", type=click.Path(path_type=Path), metavar="DIR", help="Write a page with tables and plots.")
horizon = _duration("--horizon", "The age at which an item's count is taken.")
grace = _duration("--grace", "How long after the horizon a total may be observed.")
window = _duration("--window", "The age at which an item leaves.")

board = stacked(
    option(
        "--board",
        type=click.Choice([*BOARDS, "posts"]),
        default="top",
        show_default=True,
        help="top ranks by score; hot also favours what is new; rising goes by the next hour's gain; "
        "posts are the most newsworthy of the last day.",
    ),
    option("-k", type=click.IntRange(1, 2**31), default=10, metavar="N", help="Items per topic.  [default: 10]"),
    as_json('Print {"<topic>": [item, ...]}, best first.'),
)


def model(help_text: str, *, required: bool = False) -> Decorator:
    return setting("--model", "model_file", type=existing_file, metavar="FILE", required=required, help=help_text)


def location(command: Command) -> Command:
    """--redis and --prefix, or --data, passed on as `location`."""

    @wraps(command)
    def with_location(redis: str, prefix: str, data: Path | None, **arguments: Any) -> Any:
        source_of = click.get_current_context().get_parameter_source
        names_redis = source_of("redis") != ParameterSource.DEFAULT
        # As for `run`, a configured Redis takes the place of a configured folder.
        if names_redis and source_of("data") != ParameterSource.COMMANDLINE:
            data = None
        return command(location=Location(redis, prefix, data), **arguments)

    data = setting("--data", type=Path, metavar="DIR", help="The folder of a `newspop run`, in place of Redis.")
    return stacked(redis, prefix, data)(with_location)


def out(help_text: str) -> Decorator:
    return option("--out", type=click.Path(path_type=Path), metavar="FILE", required=True, help=help_text)


_PARAMETERS: dict[str, Any] = {"type": link_parameter, "multiple": True, "metavar": "[HOST:]NAME"}
_LINK_SETTINGS = ("ignore_param", "keep_param", "same_site")
links = section(
    "Matching links",
    setting("--ignore-param", help="A parameter that never tells articles apart. Repeatable.", **_PARAMETERS),
    setting("--keep-param", help="A parameter that does tell articles apart. Repeatable.", **_PARAMETERS),
    setting(
        "--same-site", type=same_site, multiple=True, metavar="HOST=HOST", help="Two hosts of one site. Repeatable."
    ),
)


def link_rules(arguments: Mapping[str, Any]) -> LinkRules:
    """From the values of the `links` options."""
    return LinkRules.of(*(arguments[name] for name in _LINK_SETTINGS))


def matching(command: Command) -> Command:
    """The `links` options, passed on as `links`."""

    @wraps(command)
    def with_links(**arguments: Any) -> Any:
        chosen = link_rules({name: arguments.pop(name) for name in _LINK_SETTINGS})
        return command(links=chosen, **arguments)

    return links(with_links)


def rules(command: Command) -> Command:
    """The ranking rules' settings, passed on as `rules`."""

    @wraps(command)
    def with_rules(
        weight: tuple[tuple[str, float], ...],
        missing_feedback: str,
        no_forecast: bool,
        links: LinkRules,
        **arguments: Any,
    ) -> Any:
        durations = {name: arguments.pop(name) for name in _DEFAULTS}
        chosen = Rules(
            **durations,
            weights=dict(weight),
            missing_is_zero=missing_feedback == "zero",
            forecast=not no_forecast,
            links=links,
        )
        return command(rules=chosen, **arguments)

    return section(
        "Ranking rules",
        horizon,
        grace,
        window,
        _duration("--half-life", "On the hot board, this much age halves a score."),
        setting(
            "--weight",
            type=platform_weight,
            multiple=True,
            metavar="PLATFORM=N",
            help="Weigh a platform. Repeatable.",
        ),
        setting(
            "--missing-feedback",
            type=click.Choice(["unknown", "zero"]),
            default="unknown",
            help="What it means when an item has no total at the horizon.",
        ),
        setting(
            "--no-forecast",
            is_flag=True,
            help="Keep the prediction until the horizon, whatever the feedback.",
        ),
        matching,
    )(with_rules)
