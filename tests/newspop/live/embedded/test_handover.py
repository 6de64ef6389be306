import json
from pathlib import Path

from tests.servers import free_port, newspop_command, running, wait_for
from tests.services.feeds import item, rss
from tests.services.jetstream import LocalJetstream, card, deletion, post, repost

URL = "https://paper.example/a"


def test_a_move_to_kafka_keeps_the_model_and_counts_each_share_once(newspop, kafka, redis_url, client, prefix):
    rows = (f"{n},Report {n} on item {n % 7},tech,2020-01-{n % 28 + 1:02},{n % 7 * 10}" for n in range(100))
    Path("history.csv").write_text("\n".join(["id,title,topic,published_at,count", *rows]))
    newspop("train", "history.csv", "--out", "model")
    Path("feed.xml").write_text(rss(item("a", pubDate=None)))
    servers = "--kafka", kafka, "--prefix", prefix

    def journalled():
        return sum(path.read_text().count('"delta":1') for path in Path("newspop-data").glob("journal/*"))

    def count():
        return json.loads(client.get(f"{prefix}:item:paper.example/a") or "{}").get("count") or 0

    with LocalJetstream() as jetstream:
        sources = "--feed", "feed.xml", "--bluesky", "--bluesky-site", "paper.example", "--jetstream", jetstream.url
        run = newspop_command("run", *sources, "--listen", free_port())
        with running([*run, "--model", "model"], "alone.log"):
            jetstream.wait_for_subscriber()
            posts = [post(embed=card(URL)) for _ in range(3)]
            jetstream.add(*posts)
            wait_for(lambda: journalled() == 3)
        jetstream.add(deletion(posts[0]), *(repost(posts[1]) for _ in range(5)))
        newspop("publish", *Path("newspop-data").glob("journal/*"), *servers)
        with running([*run, *servers, "--redis", redis_url, "--moved-from", "newspop-data"], "moved.log"):
            wait_for(lambda: count() >= 7)
            assert count() == 7
            assert client.hget(f"{prefix}:stats", "model:version") == "1"
        jetstream.add(deletion(posts[2]))
        with running([*run, *servers, "--redis", redis_url], "later.log"):
            wait_for(lambda: count() == 6)


def test_a_folder_that_run_did_not_make_is_refused(newspop):
    servers = "--kafka", f"127.0.0.1:{free_port()}", "--redis", f"redis://127.0.0.1:{free_port()}"
    assert "typo has no journal" in newspop("run", *servers, "--moved-from", "typo", status=1).stderr
    assert not Path("typo").exists()
