import asyncio
from types import SimpleNamespace

import pytest

from newspop import tasks
from newspop.query import duplicates
from newspop.query.duplicates import MAX_LISTED_COPIES, DuplicateFinder
from newspop_stream.errors import StoreUnavailable
from tests.stream.conftest import connect, redis_store, run, s, scenario_with, store  # noqa: F401
from tests.stream.scenario import HOUR, WINDOW

STORM = "Storm closes the port of Bergen for a second day"


def item(id, title=STORM, **fields):
    return {"id": id, "title": title, "source": id, "published_at": "2024-01-01T00:00:00Z", "score": 1} | fields


def ids(items):
    return [copy["id"] for copy in items]


def test_a_story_takes_the_place_of_its_strongest_copy():
    stories = DuplicateFinder().fold([item("a"), item("b", "Something else"), item("c")])
    assert [(lead["id"], ids(copies)) for lead, copies in stories] == [("a", ["c"]), ("b", [])]


@pytest.mark.parametrize(
    ("one", "other", "stories"),
    [("https://www.example.com/1?utm_source=x", "http://example.com/1/", 1), ("https://example.com/",) * 2 + (2,)],
)
def test_an_article_s_url_folds_and_a_front_page_s_does_not(one, other, stories):
    assert len(DuplicateFinder().fold([item("a", "One", url=one), item("b", "Another", url=other)])) == stories


def test_any_number_of_copies_is_one_entry_with_a_bounded_list():
    folder = DuplicateFinder()
    assert len(folder.fold([item(str(number), score=number) for number in range(300)])) == 1
    scores = [copy["score"] for copy in folder.copies_of(item("new"))]
    assert len(scores) == MAX_LISTED_COPIES
    assert scores == sorted(scores, reverse=True)


def test_sweeps_follow_arrivals_edits_deletions_and_expiry(s):  # noqa: F811
    folder = DuplicateFinder()

    def copies():
        lead = s.item("lead")
        s.run(folder.sweep(s.store))
        return sorted(ids(folder.copies_of(lead)))

    for name in "abc":
        s.news(name, title=STORM, source=name, topic=name)
    s.news("lead", at=HOUR, title=STORM, source="lead").feedback("lead", at=HOUR, count=5)
    assert copies() == ["a", "b", "c"]
    s.news("a", at=2 * HOUR, title="Another matter altogether").news("b", at=2 * HOUR, deleted=True)
    assert copies() == ["c"]
    s.until(WINDOW + 1)
    assert copies() == []


def test_watching_outlasts_an_outage(s, monkeypatch):  # noqa: F811
    s.news("a", title=STORM, source="a").news("b", title=STORM, source="b")
    lead, folder, topics = s.item("a"), DuplicateFinder(), s.store.topics

    async def fail_once():
        monkeypatch.setattr(s.store, "topics", topics)
        raise StoreUnavailable("away")

    async def watch_until_found():
        watching = asyncio.create_task(folder.watch(s.store))
        while not (folder.copies_of(lead) or watching.done()):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        watching.cancel()

    monkeypatch.setattr(s.store, "topics", fail_once)
    monkeypatch.setattr(duplicates, "_PAUSE_SECONDS", 0.01)
    s.run(asyncio.wait_for(watch_until_found(), 60))
    assert ids(folder.copies_of(lead)) == ["b"]


def test_a_sweep_gives_way_between_items_that_are_slow_to_index(s, monkeypatch):  # noqa: F811
    indexed, between_rests, wording = [], [], duplicates.wording

    async def rest(seconds):
        between_rests.append(len(indexed) - sum(between_rests))

    for number in range(20):
        s.news(str(number), title=f"Story {number}")
    assert s.item("0")
    monkeypatch.setattr(duplicates, "wording", lambda *text: indexed.append(text) or wording(*text))
    monkeypatch.setattr(tasks, "time", SimpleNamespace(thread_time=lambda: len(indexed) * 0.0001))
    monkeypatch.setattr(tasks, "asyncio", SimpleNamespace(sleep=rest))
    s.run(DuplicateFinder().sweep(s.store))
    assert (sum(between_rests), max(between_rests)) == (20, 3)
