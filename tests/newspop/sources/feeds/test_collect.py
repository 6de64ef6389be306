import json
from pathlib import Path

import pytest

from tests import in_process
from tests.services.feeds import LocalFeeds, item, rss


def rows(path="out.jsonl"):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def test_settings_from_a_file_and_out_before_a_kafka_there(newspop):
    Path("lists").mkdir()
    Path("lists/all.opml").write_text('<opml><outline text="Sport"><outline xmlUrl="b.xml"/></outline></opml>')
    Path("lists/b.xml").write_text(rss(item("b", pubDate="")))
    with LocalFeeds() as site:
        site.pages["/rss/search"] = rss(item("first"), item("second"))
        tech = site.url("/a", rss(item("a", title="Inflation bites")), "localhost")
        Path("newspop.toml").write_text(f"""
            kafka = "127.0.0.1:{site.port}"
            google-news = ["solar power"]
            google-news-url = "{site.url("/rss")}"
            feed = [{{tech = "{tech}?x=1"}}, "lists/all.opml"]
            [keywords]
            economy = ["inflation"]
        """)
        newspop("collect", "--once", "--out", "out.jsonl")
    assert [dict(url.query) for _, url in site.requests if url.path == "/rss/search"] == [
        {"q": "solar power", "hl": "en-US", "gl": "US", "ceid": "US:en"}
    ]
    assert {row["id"]: (row["topic"], row.get("position"), "received_at" in row) for row in rows()} == {
        "paper.example/a": (["tech", "economy"], None, False),
        "paper.example/b": (["sport"], None, True),
        "paper.example/first": (["solar power"], 1, False),
        "paper.example/second": (["solar power"], 2, False),
    }


def test_the_exit_status_says_whether_any_feed_worked_and_old_entries_replay(newspop):
    Path("a=1.xml").write_text(rss(item("a")))
    collect = ["collect", "--once", "--out", "out.jsonl", "--topic", "World", "--feed", "missing.xml"]
    assert "no feed could be read" in newspop(*collect, status=1).stderr
    assert "feed 1 (missing.xml): No such file" in newspop(*collect, "--feed", "a=1.xml").stderr
    boards = json.loads(in_process.run("replay", "out.jsonl", "--json").stdout)
    assert [entry["title"] for entry in boards["world"]] == ["Story a"]


def test_into_kafka(newspop, kafka, prefix):
    Path("a.xml").write_text(rss(item("a"), item("b")))
    newspop("collect", "--feed", "a.xml", "--once", "--kafka", kafka, "--prefix", prefix)
    newspop("record", "--kafka", kafka, "--prefix", prefix, "--until", "now", "--out", "out.jsonl")
    assert sorted(row["title"] for row in rows()) == ["Story a", "Story b"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--out", "o"], "nothing to collect"),
        (["--feed", "f"], "--out FILE or --kafka"),
        (["--feed", "f", "--out", "o", "--kafka", "k:1"], "not both"),
    ],
)
def test_refusals(arguments, cause):
    assert cause in in_process.refusal("collect", *arguments)


def test_single_passes_remember_bulletins_and_categories(newspop):
    versions = [
        ("Frost", "b-1", "10:00", "Weather"),
        ("Storm", "b-2", "11:00", "Weather"),
        ("Gale", "b-2", "11:00", "Sea"),
    ]
    for title, guid, time, category in versions:
        Path("a.xml").write_text(
            rss(item("a", title=title, guid=guid, pubDate=f"2022-11-15 {time}", category=category))
        )
        newspop("collect", "--feed", "a.xml", "--once", "--out", "out.jsonl")
    boards = json.loads(in_process.run("replay", "out.jsonl", "--json").stdout)
    titles = {topic: [entry["title"] for entry in board] for topic, board in boards.items()}
    assert titles == {"weather": ["Frost"], "sea": ["Gale"]}
