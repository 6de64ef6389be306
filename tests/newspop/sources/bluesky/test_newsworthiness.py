import json
from pathlib import Path

import pytest

from tests.in_process import refusal, run
from tests.post_samples import IDLE, NEWSWORTHY, write_rows
from tests.services.jetstream import LocalJetstream, card, now_us, post

A, B = "https://example.org/a", "https://example.org/b"
KEYWORDS = "--bluesky-keywords=Weather=flood*", "--bluesky-keywords=pets=my cat", "--bluesky-keywords=north=north"


@pytest.fixture
def jetstream():
    with LocalJetstream() as server:
        yield server


@pytest.fixture
def collect(jetstream):
    """Runs the collector over a few posts of the last second, and gives what its file then holds."""
    now = now_us()
    checkpoint = {"size": 1, "checkpoint": ["bluesky", {"time_us": now}]}
    write_rows("out.jsonl", [{"type": "feedback", "id": "start", "delta": 0, "newspop_batch": checkpoint}])

    def collecting(*options, last_after_ms=60_000):
        jetstream.add(post(now + last_after_ms * 1000))  # Being beyond the present, it ends the run.
        run("collect", "--once", "--out", "out.jsonl", "--jetstream", jetstream.url, *options)
        return list(map(json.loads, Path("out.jsonl").read_text().splitlines()))[1:]

    jetstream.add(post(now, text=NEWSWORTHY, embed=card(A)), post(now, text=IDLE, embed=card(B)))
    jetstream.add(post(now, text="my catalogue"), post(now, text={"flood": 1}, embed=card(B)))
    return collecting


def test_keywords_alone_supply_each_post_once_and_no_feedback(collect, posts_model):
    collect(*KEYWORDS, last_after_ms=1900)  # So near that the next run is sent them all again.
    flood, cat = collect(*KEYWORDS)
    assert (flood["type"], flood["text"], flood["topic"], cat["topic"]) == (
        "post",
        NEWSWORTHY,
        ["Weather", "north"],
        ["pets"],
    )
    *_, author, _, key = flood["id"].split("/")
    assert flood["url"] == f"https://bsky.app/profile/{author}/post/{key}"
    boards = json.loads(run("replay", "out.jsonl", "--posts-model", posts_model, "--board=posts", "--json").stdout)
    assert [best["id"] for best in boards["weather"]] == [flood["id"]]


@pytest.mark.parametrize(("least", "counted"), [(0, [A, B, B]), (0.8, [A]), (1, [])])
def test_only_posts_that_score_high_enough_count_as_feedback(collect, posts_model, least, counted):
    rows = collect("--bluesky", *KEYWORDS, "--posts-model", posts_model, "--min-newsworthiness", least)
    assert [row["url"] for row in rows if row.get("delta")] == counted
    assert [row["text"] for row in rows if row["type"] == "post"] == [NEWSWORTHY, IDLE]


def test_the_filter_needs_a_model_and_a_chance(jetstream):
    command = "collect", "--once", "--out", "out.jsonl", "--bluesky", "--jetstream", jetstream.url
    assert "needs --bluesky and --posts-model" in refusal(*command, "--min-newsworthiness", 0.5)
    assert "not in the range 0<=x<=1" in run(*command, "--min-newsworthiness", 50, status=2).stderr
