"""Which entries are one item, and whose text, topics and aliases it gets."""

import asyncio
import json
import random

import pytest

from newspop.sources.feeds.items.identity import assign_ids
from newspop.sources.feeds.items.memory import Memory, digest
from newspop.sources.feeds.outbox import CHECKPOINT, Change, Outbox
from newspop.sources.feeds.parsing.entries import read_page
from newspop.sources.feeds.settings import Parsing
from newspop_stream.errors import SinkUnavailable
from newspop_stream.messages.schema import decode_news
from newspop_stream.rules.item import edit, publish
from newspop_stream.rules.settings import Rules
from newspop_stream.times import HOUR, format_time, wall_time
from tests.services.feeds import item, rss
from tests.services.sinks import ListSink

PAPER, OTHER, GOOGLE = "https://paper.example/rss", "https://other.example/rss", "https://news.google.com/rss/search"
ARTICLE = "https://paper.example/old-bridge-reopens-after-repairs"
START = 1_668_500_000_000


class Collector:
    def __init__(self, restarts=False):
        self.sink, self.memory, self.restarts = ListSink(), Memory(), restarts
        self.outbox = Outbox(self.sink, self.memory, once=True)

    def poll(self, *items, feed=PAPER, site=None, topics=()):
        """Gives the entries' ids."""
        if self.restarts:
            self.memory = Memory(self.sink.checkpoints.get(CHECKPOINT))
            self.outbox = Outbox(self.sink, self.memory, once=True)
        body = rss(*items).replace("https://paper.example/<", f"{site or feed.rpartition('/')[0]}/<", 1)

        async def send():
            entries = read_page(body.encode(), None, feed, topics, Parsing()).entries
            assigned = await assign_ids(feed, entries, self.memory)
            await self.outbox.send(feed, [Change(item_id, entry, None) for item_id, entry in assigned])
            await self.outbox.finish()
            return [item_id for item_id, _ in assigned]

        return asyncio.run(send())

    def items(self):
        """As the engine's rules make them."""
        items = {}
        for arrival, message in enumerate(self.sink.messages, wall_time()):
            news = decode_news(None, json.dumps(message).encode(), arrival, None)
            edit(items.setdefault(news.id, publish(news, 0, Rules())), news, 0)
        return list(items.values())

    def titles(self):
        return [each.title for each in self.items()]

    def aliases(self):
        return list({message["id"]: message.get("aliases", []) for message in self.sink.messages}.values())


@pytest.fixture(params=[False, True], ids=["running", "restarting"])
def collector(request):
    return Collector(restarts=request.param)


def entry(title, link="https://paper.example/weather", guid="", hour=0, **elements):
    date = "" if hour is None else format_time(START + hour * HOUR)
    return item("", title=title, link=link, guid=guid, pubDate=date, **elements)


def test_ids_need_no_memory_where_guids_are_missing_repeated_or_changed():
    for first, second in [("", ""), ("1", "1"), ("x", "y"), ("y", "x")]:
        found = Collector().poll(item("a?utm_source=rss", guid=first), item("b", guid=second))
        assert found == ["paper.example/a", "paper.example/b"]


def test_entries_with_no_link_of_their_own_stay_apart():
    for link in ("", "https://paper.example/", "https://paper.example/all"):
        items = [item(name, link=link, guid=guid) for name, guid in zip("abcd", ["1", "2", "2", ""], strict=True)]
        found = Collector().poll(*items)
        assert len(set(found)) == 4
        assert found == Collector().poll(*items)
        assert not set(found) & set(Collector().poll(*items, feed=OTHER))


def test_an_entry_that_is_listed_twice_is_one_item():
    again = item("a", link="https://www.google.com/url?q=https://paper.example/a")
    assert Collector().poll(item("a"), again) == ["paper.example/a"] * 2


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([item("a", guid="g")], [item("new-slug", guid="g")]),
        ([item("a", link="", guid="g")], [item("a", link="", guid="changed")]),
        ([item("a", link="")], [item("edited", link="")]),
        ([item("a")], [item("a"), item("b", link="https://paper.example/a#update")]),
    ],
)
def test_an_id_outlasts_a_change_and_a_restart_with_only_the_pins(before, after):
    running, restarted = Collector(), Collector(restarts=True)
    (first,) = running.poll(*before)
    later = running.poll(*after)
    assert (later[0], len(set(later))) == (first, len(after))
    restarted.sink.checkpoints[CHECKPOINT] = running.memory.pins
    assert restarted.poll(*after) == later


def test_an_older_versions_pin_gives_the_id_but_no_say_over_another_sites_text():
    collector = Collector(restarts=True)
    pin = digest(OTHER, "other.example/x", "Taken", format_time(START))
    collector.sink.checkpoints[CHECKPOINT] = {pin: "paper.example/a"}
    collector.poll(item("a"))
    assert collector.poll(entry("Taken", "https://other.example/x"), feed=OTHER) == ["paper.example/a"]
    assert collector.titles() == ["Story a"]


NEW_ITEMS = {
    "bulletins": [entry(title, guid=f"b-{n}", hour=n) for n, title in enumerate(["Frost", "Storm", "Sun"])],
    "bulletins at a long link": [entry("Frost", ARTICLE, "b-1"), entry("Storm", ARTICLE, "b-2", 80)],
    "undated bulletins": [entry("Frost", guid="b-1", hour=None), entry("Storm", guid="b-2", hour=None)],
    "daily bulletins with no guid": [entry("Frost"), entry("Storm", hour=24)],
    "daily bulletins with one guid": [entry("Frost", guid="w"), entry("Storm", guid="w", hour=24)],
    "daily bulletins with one title": [entry("Weather", guid=f"b-{n}", hour=24 * n) for n in range(3)],
    "a place in the list": [entry(f"Vote on plan {n}", f"{ARTICLE}-{n}", "1", n) for n in range(3)],
    "a place in the list and no link": [entry("Frost", "", "1"), entry("Storm", "", "1", 1)],
    "a guid that names a slot": [entry("Frost", guid="latest"), entry("Bridge", ARTICLE, "latest", 1)],
    "a guid that comes round": [entry("Frost", guid="n-41"), entry("Bridge", ARTICLE, "n-41", 200)],
    "one title and two ids": [entry("Notice", f"https://paper.example/?p={n}") for n in (1, 2)],
}
EDITS = {
    "the title": [entry("Frost", guid="b-1"), entry("Storm", guid="b-1")],
    "the title and the date": [entry("Frost"), entry("Storm", hour=2)],
    "an article days later": [entry("Frost", ARTICLE), entry("Storm", ARTICLE, hour=50)],
    "a counter in the guid": [entry(f"Take {n}", ARTICLE, f"{ARTICLE}#{n}", n) for n in range(3)],
    "the guid and the title": [entry("Frost", guid="x1"), entry("Storm", guid="x2")],
    "guids and dates at each poll": [entry(title, guid=f"x{n}", hour=n) for n, title in enumerate("AABC")],
    "all but the guid": [entry("Frost", guid="post-41"), entry("Bridge", ARTICLE, "post-41", 1)],
    "the site, then the title": [
        entry("Frost", guid="g"),
        *(entry(title, "https://new.example/a", "g") for title in ("Frost", "Storm")),
    ],
    "all but a number": [entry("Frost", guid="41"), entry("Bridge", ARTICLE, "41", 1)],
    "a word days later": [entry("It opens on Sunday", guid="p7"), entry("It opens on Monday", ARTICLE, "p7", 50)],
    "a session id": [entry(f"Take {n}", f"https://paper.example/r?PHPSESSID={n}", hour=n) for n in range(3)],
    "a session id in the path": [entry("A", f"https://paper.example/r;jsessionid={n}?id=7") for n in range(3)],
    "an unknown parameter": [entry("A", f"https://paper.example/r?zq={n}") for n in range(3)],
    "a parameter and the title": [entry(f"Take {n}", f"{ARTICLE}?zq={n}") for n in range(3)],
    "a parameter beside an id": [entry(f"Take {n}", f"https://paper.example/r?id=7&zq={n}") for n in range(3)],
}


@pytest.mark.parametrize("case", NEW_ITEMS)
def test_what_makes_a_new_item(collector, case):
    versions = NEW_ITEMS[case]
    ids = [collector.poll(version)[0] for version in versions]
    assert len(set(ids)) == len(versions)
    # A cache serves older copies.
    assert [collector.poll(version)[0] for version in versions] == ids


@pytest.mark.parametrize("case", EDITS)
def test_what_is_an_edit(collector, case):
    ids = {collector.poll(version)[0] for version in EDITS[case]}
    assert len(ids) == 1
    assert f"<title>{collector.titles()[0]}</title>" in EDITS[case][-1]


def test_a_bulletin_in_two_feeds_is_one_item(collector):
    for version in NEW_ITEMS["bulletins"]:
        assert collector.poll(version) == collector.poll(version, feed=f"{PAPER}2")
    assert collector.titles() == ["Frost", "Storm", "Sun"]


def test_a_bulletin_that_moves_to_the_archive_keeps_its_id(collector):
    collector.poll(entry("Frost", guid="b-101"))
    collector.poll(entry("Storm", guid="b-102", hour=1), entry("Frost", "https://paper.example/101", "b-101"))
    assert collector.titles() == ["Frost", "Storm"]


@pytest.mark.parametrize("guid", ["{}", "item-{}", "slot-7{}"])
@pytest.mark.parametrize("step", [1, 3])
def test_guids_that_stay_in_place_while_entries_move_on(collector, guid, step):
    names = ["Frost", "Bridge", "Ferry", "Vote", "Opera", "Rates"]
    for start in (0, step):
        listed = reversed(list(enumerate(names))[start : start + 3])
        links = [(name, f"https://paper.example/{name}", hour) for hour, name in listed]
        collector.poll(*(entry(name, link, guid.format(n), hour) for n, (name, link, hour) in enumerate(links)))
    assert sorted(collector.titles()) == sorted(names[: 3 + step])


def test_a_session_id_is_not_passed_on_and_does_not_part_two_feeds(collector):
    collector.poll(entry("A", "https://paper.example/r?id=7&PHPSESSID=1"))
    collector.poll(entry("A", "https://paper.example/r?id=7&PHPSESSID=2"), feed=f"{PAPER}2")
    assert [each.url for each in collector.items()] == ["https://paper.example/r?id=7"]
    assert collector.memory.pins == {}


@pytest.mark.parametrize("hour", [0, None])
@pytest.mark.parametrize("updated", [{}, {"atom:updated": "2022-12-01T00:00:00Z"}])
def test_a_replaced_category_leaves_its_board_but_no_other_feeds(collector, hour, updated):
    collector.poll(entry("A", category="Sport", hour=hour, **updated))
    collector.poll(entry("A", hour=hour), feed=OTHER, topics=["picks"])
    for category in ("Politics", "World"):
        collector.poll(entry("A", category=category, hour=hour, **updated))
    collector.poll(entry("B", category="World", hour=hour, **updated))
    assert [(each.title, each.topics) for each in collector.items()] == [("B", ["picks", "world"])]


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("own", "claim"),
    [(PAPER, None), (PAPER, "https://paper.example"), ("https://feeds.cdn.example/paper", None)],
    ids=["plain", "false claim", "hosted elsewhere"],
)
def test_the_publisher_gives_the_text_and_every_feed_its_topics(collector, order, own, claim):
    def publisher(title):
        collector.poll(entry(title, ARTICLE), feed=own, site="https://paper.example", topics=["own"])

    def stranger(title):
        later = {"atom:updated": "2023-01-01T00:00:00Z"}
        collector.poll(entry(title, ARTICLE, description="Theirs", **later), feed=OTHER, site=claim, topics=["picks"])

    for title in ("First", "Second"):
        for poll, text in [(publisher, title), (stranger, f"Not the {title}")][::order]:
            poll(text)
        assert [(each.title, each.headline, each.topics) for each in collector.items()] == [
            (title, None, ["own", "picks"])
        ]


def test_of_two_feeds_that_claim_a_site_the_first_gives_the_text(collector):
    for feed, title in [("paper", "Own"), ("other", "Taken")]:
        collector.poll(entry(title, ARTICLE), feed=f"https://feeds.feedburner.com/{feed}", site="https://paper.example")
    assert collector.titles() == ["Own"]


@pytest.mark.parametrize(
    "versions",
    [
        [entry("Taken", ARTICLE, "g-41"), entry("Taken", "https://other.example/x", "g-41")],
        [entry("Taken", "https://other.example/x", "g-41"), entry("Taken", ARTICLE, "g-41")],
        [entry("Taken", "https://other.example/x", ARTICLE)],
        [entry("Taken", "", ARTICLE)],
        [entry("Taken", ARTICLE.replace("//", "//m."))],
        [entry("Taken", f"{ARTICLE}?PHPSESSID=1")],
        [entry("Taken", ARTICLE, "g-41"), entry("Taken again", ARTICLE, "g-42", 30)],
    ],
)
@pytest.mark.parametrize("is_first", [False, True])
def test_no_guid_or_spelling_takes_over_another_sites_item(collector, versions, is_first):
    polls = [(version, OTHER) for version in versions]
    polls.insert(len(polls) if is_first else 0, (entry("Own", ARTICLE), PAPER))
    for version, feed in polls:
        collector.poll(version, feed=feed)
    (own,) = [each for each in collector.items() if each.id == ARTICLE.removeprefix("https://")]
    assert (own.title, own.url, any(collector.aliases())) == ("Own", ARTICLE, False)


def test_a_link_cannot_pass_for_a_hashed_id(collector):
    (own,) = collector.poll(entry("Own", ""))
    assert collector.poll(entry("Taken", f"https://{own}"), feed=OTHER) != [own]


def test_a_permalink_and_feedburners_link_are_aliases():
    collector, short, redirect = Collector(), "https://paper.example/?p=7", "http://feedproxy.google.com/~r/p/~3/x/"
    original = f'<feedburner:origLink xmlns:feedburner="http://rssnamespace.org/feedburner/ext/1.0">{ARTICLE}'
    collector.poll(entry("A", redirect, short).replace("</item>", f"{original}</feedburner:origLink></item>"))
    assert (collector.items()[0].url, collector.aliases()) == (ARTICLE, [[short, redirect]])


@pytest.mark.parametrize(
    "entries",
    [
        [item("a", guid="https://paper.example/")],
        [item("a", guid="https://paper.example/index.html")],
        [item("a", guid=PAPER)],
        [item("a", guid="http://paper.example/a#1")],
        [item("a", guid="https://other.example/a")],
        [item("a", guid="https://paper.example/7").replace("<guid>", "<guid isPermaLink='false'>")],
        [item(name, guid="https://paper.example/all") for name in "ab"],
        [item("a", guid="https://paper.example/b"), item("b")],
    ],
)
def test_guids_that_are_no_alias(entries):
    collector = Collector()
    collector.poll(*entries)
    assert collector.aliases() == [[]] * len(entries)


def in_google_news(title, site="https://www.paper.example", hour=0):
    found = entry(f"{title} - Paper", "https://news.google.com/rss/articles/CBMiQUFV", hour=hour, source="Paper")
    return found.replace("<source>", f'<source url="{site}">')


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("found", "feed", "aliases"),
    [
        (in_google_news("‘Bridge’ reopens", hour=1), PAPER, [ARTICLE]),
        (in_google_news("Bridge closes"), PAPER, []),
        (in_google_news("Bridge reopens", "https://other.example"), PAPER, []),
        (in_google_news("Bridge reopens", hour=24), PAPER, []),
        (in_google_news("Bridge reopens"), OTHER, []),
    ],
    ids=["same story", "another title", "another site", "another day", "not the publisher's feed"],
)
def test_an_opaque_link_gets_the_publishers_as_an_alias(order, found, feed, aliases):
    collector = Collector()
    for version, source in [(found, GOOGLE), (entry("'Bridge' Reopens", ARTICLE), feed)][::order]:
        collector.poll(version, feed=source)
    assert collector.aliases()[::order] == [aliases, []]


def test_the_memory_and_its_checkpoint_are_bounded_and_fair(monkeypatch):
    monkeypatch.setattr("newspop.sources.feeds.items.memory._MOST_DEPARTED", 50)
    monkeypatch.setattr("newspop.sources.feeds.items.memory._SAVED_BYTES", 10_000)
    collector, rng = Collector(), random.Random(0)
    collector.poll(entry("Frost", guid="b-1"))
    for _ in range(4):
        collector.poll(*(item(rng.random()) for _ in range(200)), feed=OTHER)
    assert len(collector.memory.items) == 251
    assert len(json.dumps(collector.sink.checkpoints)) < 10_100
    collector.restarts = True
    collector.poll(entry("Storm", guid="b-2", hour=1))
    assert {"Frost", "Storm"} <= set(collector.titles())


def test_checkpoints_that_can_wait_keep_to_a_budget_and_never_hold_up_events(monkeypatch):
    class Fenced(ListSink):
        refused = 0

        async def send(self, messages, checkpoint=None):
            if checkpoint:
                self.refused += 1
                raise SinkUnavailable("fenced")
            await super().send(messages)

    monkeypatch.setattr("newspop.sources.feeds.outbox._CHECKPOINT_BURST_SECONDS", 0)
    monkeypatch.setattr("newspop.sources.feeds.outbox._CHECKPOINT_BYTES_PER_SECOND", 1)
    collector, sink = Collector(), Fenced()
    collector.outbox = Outbox(sink, collector.memory, once=False)
    for name in "abc":
        collector.poll(item(name))
    assert (len(sink.messages), sink.refused) == (3, 1)
