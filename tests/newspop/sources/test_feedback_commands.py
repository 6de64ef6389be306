import asyncio
import json
import re
import shlex
from collections import Counter
from pathlib import Path

import pytest
from aiohttp import web

from newspop_stream.kafka.client.cluster import Cluster
from newspop_stream.kafka.client.topic_reader import open_topic_reader
from tests import in_process
from tests.kafka_client import Kafka
from tests.servers import ROOT, newspop_command, running, wait_for
from tests.services.hacker_news import LocalHackerNews
from tests.services.jetstream import LocalJetstream, card, deletion, now_us, post, repost
from tests.services.local import LocalService


def rows_of(path):
    lines = path.read_text().splitlines(keepends=True) if path.exists() else []
    return [json.loads(line) for line in lines if line.endswith("\n")]


@pytest.fixture(params=["file", "kafka"])
def destination(request, prefix):
    """The options that name it, and a function that reads it."""
    if request.param == "file":
        return ["--out", "out.jsonl"], lambda: rows_of(Path("out.jsonl"))
    kafka = Kafka(request.getfixturevalue("kafka"), prefix)

    async def committed():
        async with open_topic_reader(Cluster(kafka.address), list(kafka.topics[:2])) as browser:
            return [json.loads(record.value) async for records in browser.everything() for record in records]

    return ["--kafka", kafka.address, "--prefix", prefix], lambda: asyncio.run(committed())


def test_counts_are_exact_through_kills(destination):
    where, read = destination
    shared = Counter()

    def counted():
        return Counter(row["url"] for row in read() if row.get("delta"))

    def share(url, times):
        jetstream.share(url, times, time_us=now_us())
        jetstream.share("https://else.example/", times)
        shared[url] += times

    with LocalJetstream() as jetstream, LocalHackerNews() as site:
        site.submit(1, url="https://paper.example/1")
        sources = ["--bluesky", "--jetstream", jetstream.url, "--bluesky-site", "example.org"]
        command = newspop_command("collect", *where, *sources, "--hacker-news", "--hacker-news-url", site.url)
        for life in range(3):
            with running(command, "log"):
                wait_for(lambda: any(row.get("title") for row in read()))
                jetstream.wait_for_subscriber()
                share("https://paper.example/1", 500)
                wait_for(lambda: counted().total() >= shared.total())
                if life == 2:
                    break
                before = shared.total()
                share(f"https://example.org/{life}", 6000)
                wait_for(lambda before=before: counted().total() > before, every=0.01)
            wait_for(lambda: not jetstream.subscribers)
            site.new, site.broken = [], {1: {"status": 500}}
            share("https://paper.example/1", 7)
        assert site.polls_of(1) > 1
    assert counted() == shared
    assert "Traceback" not in Path("log").read_text()


def test_who_shared_a_link_is_known_after_a_kill(destination):
    where, read = destination
    url, end = "https://example.org/a", "https://example.org/end"

    def total(link):
        return sum(row["delta"] for row in read() if row.get("url") == link)

    first, second, regretted = (post(by=name, embed=card(url)) for name in ("ann", "ann", "bob"))
    lives = [([first, regretted], 2), ([second, repost(first), deletion(first)], 3), ([deletion(regretted)], 2)]
    with LocalJetstream() as jetstream:
        command = newspop_command("collect", *where, "--bluesky", "--jetstream", jetstream.url)
        for life, (events, count) in enumerate(lives, 1):
            with running(command, "log"):
                jetstream.wait_for_subscriber()
                jetstream.add(*(event | {"time_us": now_us()} for event in [*events, post(embed=card(end))]))
                wait_for(lambda life=life: total(end) == life)
                assert total(url) == count
            wait_for(lambda: not jetstream.subscribers)


def test_the_sites_of_feeds_are_followed():
    entry = {"id": "1", "title": "Rates rise", "url": "https://blog.example/1"}
    Path("feed.json").write_text(json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [entry]}))
    out = Path("out.jsonl")
    with LocalJetstream() as jetstream:
        sources = ["--feed", "feed.json", "--topic", "tech", "--bluesky", "--jetstream", jetstream.url]
        with running(newspop_command("collect", *sources, "--out", out), "log"):
            wait_for(lambda: rows_of(out))
            jetstream.wait_for_subscriber()
            for url in ("https://else.example/1", "https://blog.example/2"):
                jetstream.share(url)
            assert wait_for(lambda: [row["url"] for row in rows_of(out) if row.get("delta")]) == [url]


def test_the_example_in_the_docs_runs(newspop):
    class Views(LocalService):
        async def answer(self, request):
            return web.json_response({"https://example.org/story": 120})

    page = (ROOT / "docs/feedback-sources.md").read_text()
    Path("views.py").write_text(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    arguments = shlex.split(re.search(r"^newspop (collect --source .*)", page, re.MULTILINE)[1])
    with Views() as server:
        newspop(*arguments, env={"VIEWS_URL": f"http://127.0.0.1:{server.port}/views.json"})
    [row] = rows_of(Path("views.jsonl"))
    assert (row["url"], row["count"], row["platform"]) == ("https://example.org/story", 120, "views")


@pytest.mark.parametrize(
    ("option", "value", "complaint"),
    [
        ("--jetstream", "https://127.0.0.1/subscribe", "starts with wss://"),
        ("--hacker-news-url", "127.0.0.1/v0", "starts with https://"),
        ("--bluesky-site", "example.org/news", "write a host alone"),
    ],
)
def test_a_bad_address_is_refused(option, value, complaint):
    assert complaint in in_process.run("collect", "--out", "out.jsonl", option, value, status=2).stderr


@pytest.mark.parametrize(
    ("value", "complaint"), [("a.py", "FILE.py:CLASS"), ("b.py:A", "no such file"), ("a.py:A", "no class named A")]
)
def test_a_bad_source_is_refused(value, complaint):
    Path("a.py").write_text("A = 1")
    assert complaint in in_process.refusal("collect", "--out", "out.jsonl", "--source", value)
