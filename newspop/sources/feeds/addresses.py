"""Tell public addresses from private ones, so that a remote feed cannot lead us into the private network."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from aiohttp.abc import AbstractResolver, ResolveResult
from yarl import URL

from newspop.sources.feeds.settings import FeedError

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
_PROTOCOL_ASSIGNMENTS = ip_network("192.0.0.0/24")


class Refused(FeedError):
    def __init__(self) -> None:
        super().__init__("it leads to a private address; if you trust that, give it as a feed of its own")


def is_public(text: str) -> bool:
    """Whether an IP address is on the public internet. Odd spellings, like 127.1, count as private.

    >>> is_public("93.184.216.34"), is_public("::ffff:10.0.0.1"), is_public("2130706433")
    (True, False, False)
    """
    try:
        address = ip_address(text)
    except ValueError:
        return False
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        inner = address.ipv4_mapped or address.sixtofour or translated
        if inner:
            return is_public(str(inner))
        return address.is_global and address in _GLOBAL_UNICAST
    return address.is_global and not address.is_multicast and address not in _PROTOCOL_ASSIGNMENTS


def is_literal(host: str) -> bool:
    """Whether aiohttp would connect to it without asking the resolver."""
    return ":" in host or host.replace(".", "").isdigit()


def is_same_server(first: URL, second: URL) -> bool:
    """A move from plain HTTP to HTTPS, on the usual ports, stays on it."""
    return first.host == second.host and (first.port == second.port or (first.port, second.port) == (80, 443))


class FilteringResolver(AbstractResolver):
    """Gives only public addresses, or only private ones. The connection goes to the very answer that was checked."""

    def __init__(self, resolver: AbstractResolver, *, public: bool) -> None:
        self._resolver = resolver
        self._public = public

    async def resolve(
        self, host: str, port: int = 0, family: socket.AddressFamily = socket.AF_INET
    ) -> list[ResolveResult]:
        answers = await self._resolver.resolve(host, port, family)
        allowed = [answer for answer in answers if is_public(answer["host"]) == self._public]
        if not allowed:
            raise Refused
        return allowed

    async def close(self) -> None:
        pass
