"""The commands on real news. These skip where the data is absent."""

import csv
import gzip
import json
from datetime import datetime, timedelta

import pytest

from benchmarks.links import share_reached

EVERYTHING = ("--json", "-k", 100_000)


def rows(path):
    with gzip.open(path, "rt", newline="") as file:
        return list(csv.DictReader(file))


def observed_counts(items):
    return {item["id"]: item["count"] for item in items if item["state"] == "observed"}


@pytest.mark.parametrize("name", ["outlets-2019", "nyt-2022", "hn-submissions-2016"])
def test_a_history_gives_the_same_boards_in_memory_and_in_redis(newspop, public_data, redis_url, prefix, name):
    history = public_data / f"{name}.csv.gz"
    in_memory = newspop("replay", history, *EVERYTHING)
    in_redis = newspop("replay", history, *EVERYTHING, "--redis", redis_url, "--prefix", prefix)
    assert in_memory.stdout == in_redis.stdout
    assert in_memory.stderr == ""
    [items] = json.loads(in_memory.stdout).values()
    given = {row["id"]: int(row["count"]) for row in rows(history)}
    assert len(items) > 50
    assert observed_counts(items) == {item["id"]: given[item["id"]] for item in items}


@pytest.mark.parametrize("name", ["outlets-2019", "nyt-2022"])
def test_real_links_are_reached_however_they_are_spelled(public_data, name):
    assert share_reached({row["url"] for row in rows(public_data / f"{name}.csv.gz")}) > 0.99


@pytest.fixture(scope="module")
def last_three_days(public_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("hacker-news")
    tables = {name: rows(public_data / f"hn-front-page-2021/{name}.csv.gz") for name in ("news", "feedback")}
    end = datetime.fromisoformat(tables["feedback"][-1]["observed_at"])
    for (name, table), time_column in zip(tables.items(), ("published_at", "observed_at"), strict=True):
        with (folder / f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, table[0])
            writer.writeheader()
            writer.writerows(r for r in table if datetime.fromisoformat(r[time_column]) > end - timedelta(days=3))
    return folder / "news.csv", folder / "feedback.csv"


def test_a_recording_gives_the_same_counts_through_kafka_as_in_replay(newspop, live, last_three_days):
    [items] = json.loads(newspop("replay", *last_three_days, *EVERYTHING).stdout).values()
    expected = observed_counts(items)
    assert len(expected) > 50

    live.start_worker()
    newspop("publish", *last_three_days, "--kafka", live.kafka.address, "--prefix", live.prefix, "--redate")
    live.wait_for(lambda: live.kafka.group_lag() == 0)
    assert observed_counts(live.items().values()) == expected
