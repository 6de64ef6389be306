"""Whether a feed speaks for the site that an entry links to."""

import re
from enum import IntEnum
from typing import NamedTuple

from newspop_stream.rules.links import is_opaque

_FEED_LABEL = re.compile(r"^(?:feeds?|rss\w*|xml|syndication)\.")


class Authority(IntEnum):
    NONE = 0
    CLAIMED = 1
    """The feed names the site as its own, as any feed can."""
    PROVEN = 2
    """The site served the feed."""


class Publisher(NamedTuple):
    """Who is behind a feed. Both hosts are as `LinkRules.site` gives them, or empty."""

    host: str
    claimed_site: str

    def authority_over(self, site: str) -> Authority:
        """An entry with no link has no site, and is the feed's own.

        >>> feed = Publisher("rss.paper.example", "weekly.example")
        >>> [feed.authority_over(site).name for site in ("paper.example", "blog.weekly.example", "other.example")]
        ['PROVEN', 'CLAIMED', 'NONE']
        """
        if not site or site in (self.host, _FEED_LABEL.sub("", self.host)):
            return Authority.PROVEN
        if are_related(site, self.claimed_site) or are_related(site, self.host):
            return Authority.CLAIMED
        return Authority.NONE

    @property
    def is_local(self) -> bool:
        """A file, or a server without a domain."""
        return not re.search(r"\.\D[^.]*$", self.host)

    def shares_host(self, host: str) -> bool:
        """Whether a feed from that host is surely by the same publisher, which on FeedBurner it is not."""
        return host == self.host and not self.is_local and not is_opaque(host)


def are_related(site: str, other: str) -> bool:
    """Whether they are one, or one is a subdomain of the other."""
    shorter, longer = sorted((site, other), key=len)
    return "." in shorter and f".{longer}".endswith(f".{shorter}")
