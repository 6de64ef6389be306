"""Rule 7: when two URLs or titles are the same."""

import re
from zlib import crc32

from newspop_models.data.fields import BEFORE_HOST, folded

_UP_TO_PATH = re.compile(BEFORE_HOST + "(?P<host>[^/]*)", re.IGNORECASE)
_TRACKING_PREFIXES = ("utm_", "pk_", "mtm_", "ns_", "hsa_")
_TRACKING_NAMES = frozenset(
    {
        *("fbclid", "gclid", "gclsrc", "dclid", "gbraid", "wbraid", "gad_source", "srsltid", "_ga", "_gl"),
        *("msclkid", "yclid", "twclid", "ttclid", "li_fat_id", "igshid", "igsh", "mibextid"),
        *("mc_cid", "mc_eid", "mkt_tok", "_hsenc", "_hsmi", "vero_id", "oly_anon_id", "oly_enc_id"),
        *("smid", "smtyp", "cmpid", "ocid", "ncid", "xtor", "wt_mc", "wt.mc_id", "ref_src", "ref_url"),
        *("at_medium", "at_campaign", "at_campaign_type", "at_format", "at_link_id", "at_link_origin"),
    }
)


def canonical_url(url: str) -> str:
    """
    >>> canonical_url("https://WWW.Example.com/Story/?utm_source=x&b=2&a=1#top")
    'example.com/Story?a=1&b=2'
    >>> canonical_url("https://example.com/#/story/1/?utm_source=x")
    'example.com#/story/1'
    """
    base, _, fragment = url.partition("#")
    base, _, query = base.partition("?")
    start = _UP_TO_PATH.match(base)
    assert start is not None, "every part of the pattern is optional"
    host = start[1]
    path = base[start.end() :]
    if ":" in host:
        host = host.removesuffix(":80").removesuffix(":443")
    link = host.lower() + path.rstrip("/")
    if query:
        link += _canonical_query(query)
    if fragment.startswith(("/", "!")):
        link += _canonical_route(fragment)
    return link


def _canonical_query(query: str) -> str:
    kept = sorted(part for part in query.split("&") if part and not _is_tracking(part))
    return "?" + "&".join(kept) if kept else ""


def _canonical_route(fragment: str) -> str:
    """A single-page site names its articles after `#/` or `#!`."""
    path, _, query = fragment.partition("#")[0].partition("?")
    query = _canonical_query(query)
    if not query and not path.strip("!/"):
        return ""
    return f"#{path[0]}{path[1:].rstrip('/')}{query}"


def _is_tracking(parameter: str) -> bool:
    name = parameter.partition("=")[0].lower()
    return name in _TRACKING_NAMES or name.startswith(_TRACKING_PREFIXES)


def host_of(link: str) -> str | None:
    """
    >>> host_of("example.com:8080?p=1")
    'example.com'
    """
    return link.partition("/")[0].partition("?")[0].partition("#")[0].partition(":")[0] or None


def title_counter(title: str) -> str:
    """The name of the counter of the items that have this title."""
    return f"title:{crc32(folded(title).encode()):08x}"
