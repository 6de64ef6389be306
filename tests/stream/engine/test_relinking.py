"""Stored items follow a change in the link rules."""

from dataclasses import replace

import pytest

from newspop_stream.engine import engine
from newspop_stream.rules.links import LinkRules
from tests.stream.scenario import HORIZON, HOUR, TOMBSTONE_LIFE, WINDOW

ONE_SITE = LinkRules.of(same_sites=[("a.example", "b.example"), ("b.example", "c.example")])


def restart(s, links):
    s.changes()
    s.engine.rules = replace(s.engine.rules, links=links)
    s.run(s.engine.relink())
    return s


@pytest.mark.parametrize("at_once", [1, 1000])
def test_links_that_become_one_share_their_readings_once(s, monkeypatch, at_once):
    monkeypatch.setattr(engine, "_RELINKED_AT_ONCE", at_once)
    s.news("a", url="a.example/x").news("b", url="b.example/x").news("both", url="b.example/x", aliases="a.example/x")
    for host, delta in (("a", 1), ("b", 10), ("c", 100)):
        s.feedback(url=f"{host}.example/x", at=1, delta=delta).feedback(url=f"{host}.example/later", at=1, delta=delta)
    restart(restart(s, ONE_SITE), replace(ONE_SITE, ignored=("unused",)))
    assert [(s.item(id)["count"], s.item(id)["score"]) for id in ("a", "b", "both")] == [(111, 111)] * 3
    s.feedback(url="c.example/x", at=2, delta=1000).news("later", at=3, url="c.example/later")
    assert [s.item(id)["count"] for id in ("a", "b", "both", "later")] == [1111, 1111, 1111, 111]
    assert (s.stat("waiting"), s.until(WINDOW + TOMBSTONE_LIFE + HOUR).stat("orphaned")) == (0, 0)
    assert s.run(s.store.records([f"url:{host}.example/x" for host in "abc"])) == [None] * 3


def test_a_deleted_link_stays_deleted_and_no_other(s):
    s.news(None, url="b.example/x", deleted=True).feedback(url="b.example/x", at=1, delta=3)
    restart(s, ONE_SITE).news("a", at=2, url="a.example/x").news("b", at=2, url="b.example/x")
    assert (s.board(), s.item("a")["count"]) == (["a"], 3)


def test_an_item_whose_link_is_split_goes_its_own_way_and_is_partial(s):
    link = "a.example/the-one-long-story?part="
    s.news("a", url=link + "a").news("b", url=link + "b").feedback(url=link + "a", at=1, delta=1)
    restart(s, LinkRules.of(kept=[("", "part")])).feedback(url=link + "b", at=2, delta=10).until(HORIZON)
    assert [(s.item(id)["count"], s.item(id)["partial"]) for id in "ab"] == [(1, True), (11, True)]
    assert [restart(s, LinkRules()).item(id)["count"] for id in "ab"] == [1, 11]
