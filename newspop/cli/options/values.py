"""From an option's text to its value."""

import math
import re
from contextlib import suppress
from datetime import tzinfo
from pathlib import Path
from typing import Any

import click

from newspop_stream.errors import NewspopError
from newspop_stream.events import MAX_NAME_CHARS
from newspop_stream.rules.identity import canonical_url
from newspop_stream.times import parse_duration, to_millis, wall_time


class Number(click.FloatRange):
    """click's own lets `nan` into any range."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def existing_file(text: str) -> Path:
    path = Path(text)
    if not path.exists() or path.is_dir():
        raise NewspopError(f"{text}: {'is a folder, not a file' if path.exists() else 'no such file'}")
    return path


def read_moment(text: str | None, option: str, zone: tzinfo) -> int | None:
    """A time, or `now`, or a duration for that long ago."""
    from newspop_models.data.spellings import read_time

    if text is None:
        return None
    with suppress(ValueError):
        return wall_time() - parse_duration("0s" if text == "now" else text)
    try:
        return to_millis(read_time(text), zone)
    except ValueError as error:
        raise click.BadParameter(f"{text!r} {error}", param_hint=option) from None


def kafka_name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9._-]{1,200}", text):
        raise ValueError(f"{text!r} cannot be in a topic's name: use letters, digits, '.', '_' and '-'")
    return text


def topic_name(text: str) -> str:
    if not 0 < len(text.strip()) <= MAX_NAME_CHARS:
        raise ValueError(f"a topic has 1 to {MAX_NAME_CHARS} characters")
    return text.strip()


def keyword(text: str) -> tuple[str, str]:
    topic, _, phrase = text.partition("=")
    if not phrase.strip("* "):
        raise ValueError(f"{text!r} is not TOPIC=WORDS")
    return topic_name(topic), phrase


def listen_address(text: str) -> tuple[str, int]:
    """
    >>> listen_address("8000"), listen_address("[::1]:80")
    (('127.0.0.1', 8000), ('::1', 80))
    """
    host, _, port = text.rpartition(":")
    if not port.isdecimal() or not 0 < int(port) < 2**16:
        raise ValueError(f"{text!r} is not [HOST:]PORT")
    return host.strip("[]") or "127.0.0.1", int(port)


def platform_weight(text: str) -> tuple[str, float]:
    platform, _, number = text.rpartition("=")
    if not platform.strip() or not re.fullmatch(r"\d*\.?\d+", number.strip()) or not math.isfinite(float(number)):
        raise ValueError(f"{text!r} is not PLATFORM=WEIGHT, with a weight of 0 or more")
    return platform.strip().casefold(), float(number)


def site_name(text: str) -> str:
    """
    >>> site_name("https://www.Example.org/")
    'example.org'
    """
    host = canonical_url(text.strip())
    if not re.fullmatch(r"[\w-]+(\.[\w-]+)*", host):
        raise ValueError(f"{text!r} is not a site: write a host alone, like example.org")
    return host


def link_parameter(text: str) -> tuple[str, str]:
    """The host, or nothing for all sites, and the name."""
    host, _, name = text.strip().rpartition(":")
    if not re.fullmatch(r"[^\s=&?#/]+", name):
        raise ValueError(f"{text!r} is not a parameter: write its name, like ref or example.org:ref")
    return site_name(host) if host else "", name


def same_site(text: str) -> tuple[str, str]:
    one, equals, other = text.partition("=")
    if not equals:
        raise ValueError(f"{text!r} is not HOST=HOST")
    return site_name(one), site_name(other)


def model_names(text: str) -> tuple[str, ...]:
    """
    >>> model_names("RF, svm,rf")
    ('rf', 'svm')
    """
    return tuple(dict.fromkeys(name.strip().lower() for name in text.split(","))) if text else ()
