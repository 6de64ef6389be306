"""How well feedback finds its item, on the real links of some histories.

    python -m benchmarks.links HISTORY.csv.gz... [--show]

The other spellings are synthetic. `--show` lists the links that share a key, to judge which are different articles.
"""

import argparse
from collections import defaultdict
from urllib.parse import quote, urlsplit

from benchmarks.traffic import read_history
from newspop_stream.rules.identity import canonical_url
from newspop_stream.rules.link_patterns import SISTER_HOSTS
from newspop_stream.rules.links import LinkRules

RULES = LinkRules()
PARAMETERS = (
    *("ref=rss", "traffic_source=rss", "maca=en-rss-en-all-1573-rdf", "mod=rss_Technology", "CMP=share_btn_url"),
    *("unlocked_article_code=1.Ab4.x7Qz", "at_bbc_team=editorial", f"PHPSESSID={'3f' * 16}", "amp=1", "outputType=amp"),
    "in_no_list=7k2",
)
SISTERS = {main: sister for sister, main in SISTER_HOSTS.items()} | SISTER_HOSTS


def key(url):
    return RULES.key(canonical_url(url))


def spellings(url):
    parts = urlsplit(url)
    host, path = parts.netloc.removeprefix("www."), parts.path.rstrip("/")
    query = "?" + parts.query if parts.query else ""
    for parameter in PARAMETERS:
        yield f"https://{host}{path}{query}{'&' if query else '?'}{parameter}"
    for other in (f"m.{host}", f"mobile.{host}", f"amp.{host}", f"{host.upper()}.", SISTERS.get(host, host)):
        yield f"https://{other}{path}{query}"
    folder = path.removesuffix("/index.html")
    amp_file = path.replace(".html", ".amp.html") if path.endswith(".html") else f"{path}.amp"
    encoded = quote(path, safe="/%").replace("-", "%2d")
    for other in (f"{folder}/amp/", f"/amp{path}", amp_file, f"{folder}/index.html", f"{path};jsessionid=A1", encoded):
        yield f"https://{host}{other}{query}"
    yield f"https://www.google.com/amp/s/{host}{path}{query}"
    yield f"https://{host.replace('.', '-')}.cdn.ampproject.org/c/s/{host}{path}{query}"


def share_reached(urls):
    """Of the links, those that are reached by every one of their spellings."""
    return sum(all(key(spelling) == key(url) for spelling in spellings(url)) for url in urls) / len(urls)


def joined(rows):
    """For each key that several canonical links share, their titles."""
    by_key = defaultdict(dict)
    for row in rows:
        by_key[key(row["url"])][canonical_url(row["url"])] = row["title"]
    return [titles for titles in by_key.values() if len(titles) > 1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("histories", nargs="+")
    parser.add_argument("--show", action="store_true")
    arguments = parser.parse_args()
    for path in arguments.histories:
        rows = [row for row in read_history(path) if row.get("url")]
        links = {canonical_url(row["url"]): row["url"] for row in rows}
        groups = joined(rows)
        print(
            f"{path}: {len(links):,} links, {sum(map(len, groups)):,} joined to another, "
            f"{share_reached(links.values()):.2%} reached by every spelling"
        )
        for titles in groups if arguments.show else ():
            print(*(f"  {link} | {title}" for link, title in titles.items()), "", sep="\n")


if __name__ == "__main__":
    main()
