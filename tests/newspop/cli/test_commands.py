"""The commands, each in a process of its own."""

import csv
import json
import subprocess

import pytest

from tests import servers
from tests.stream.scenario import HORIZON, HOUR, WINDOW, iso


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def one_line(result):
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


@pytest.fixture
def nowhere():
    return f"redis://127.0.0.1:{servers.free_port()}"


@pytest.fixture
def recording(tmp_path):
    rows = [
        {"id": "a", "title": "[bold]First\x1b[2J", "topic": "Tech", "published_at": iso(0)},
        {"id": "b", "title": "Second", "topic": ["tech", "arts"], "published_at": iso(24 * HOUR)},
        {"id": "a", "count": -1},
        {"id": "b", "count": 60, "observed_at": iso(25 * HOUR)},
        {"id": "a", "count": 90, "observed_at": iso(47 * HOUR)},
    ]
    path = tmp_path / "recording.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    lines = ["id,title,topic,published_at,count", f"unknown,No count,news,{iso(0)},"]
    for hour in range(40):
        lines.append(f"hit{hour},Volcano erupts {hour},news,{iso(hour * HOUR)},500")
        lines.append(f"dud{hour},Committee meets {hour},news,{iso(hour * HOUR)},2")
    path = tmp_path_factory.mktemp("history") / "history.csv"
    path.write_text("\n".join(lines))
    return path


@pytest.fixture(scope="module")
def model(newspop, history):
    path = history.with_name("model")
    assert "fitted on 80 items" in one_line(newspop("train", history, "--out", path))
    return path


def test_demo_runs_the_whole_loop_and_says_that_it_is_synthetic(newspop, nowhere):
    shown = newspop("demo", "--seconds", 0, env={"NEWSPOP_REDIS": nowhere}).stdout
    assert "synthetic" in shown
    assert all(topic in shown for topic in ("economy", "science", "tech"))


def test_replay_prints_boards_writes_changes_and_reports_bad_rows(newspop, recording, tmp_path, nowhere):
    scores = tmp_path / "scores.csv"
    arguments = "--until", iso(WINDOW), "--json", "--scores-out", scores
    result = newspop("replay", recording, *arguments, env={"NEWSPOP_REDIS": nowhere})

    boards = {topic: [(i["id"], i["score"]) for i in items] for topic, items in json.loads(result.stdout).items()}
    assert boards == {"arts": [("b", 60)], "tech": [("b", 60)]}
    bad_row, summary = result.stderr.splitlines()
    assert bad_row.startswith(f"{recording}:3: count")
    assert summary == "skipped 1 bad row"
    changes = rows_of(scores)
    assert list(changes[0]) == ["at", "id", "score", "state"]
    assert [
        (row["at"], row["state"], row["score"] and round(float(row["score"]))) for row in changes if row["id"] == "a"
    ] == [
        (iso(0), "predicted", 0),
        (iso(47 * HOUR), "forecast", 90),
        (iso(HORIZON), "observed", 90),
        (iso(WINDOW), "expired", ""),
    ]


def test_strict_replay_stops_at_the_first_bad_row(newspop, recording):
    assert f"{recording}:3: " in one_line(newspop("replay", recording, "--strict", status=1))


def test_top_shows_what_replay_left_in_redis(newspop, recording, redis_url, prefix, client):
    place = "--redis", redis_url, "--prefix", prefix
    replayed = json.loads(newspop("replay", recording, "--json", *place).stdout)
    assert [item["id"] for item in replayed["tech"]] == ["b", "a"]
    assert replayed["tech"][0]["score"] > replayed["tech"][1]["score"]
    assert json.loads(newspop("top", "--json", *place).stdout) == replayed

    hottest = json.loads(newspop("top", " TECH", "--board", "hot", "-k", 1, "--json", *place).stdout)
    assert hottest == {"tech": [json.loads(client.get(f"{prefix}:item:b"))]}

    table = newspop("top", "tech", *place).stdout
    assert table.index("Second") < table.index("[bold]First")
    assert "\x1b[2J" not in table


def test_predict_and_replay_agree_on_a_trained_model(newspop, history, model, tmp_path):
    newspop("predict", history, "--model", model, "--out", tmp_path / "predicted.csv")
    predicted = {row["id"]: float(row["score"]) for row in rows_of(tmp_path / "predicted.csv")}
    assert len(predicted) == 81
    assert predicted["hit0"] > 5 * predicted["dud0"]

    newspop("replay", history, "--model", model, "--freeze", "--scores-out", tmp_path / "scores.csv")
    changes = rows_of(tmp_path / "scores.csv")
    assert {row["id"]: float(row["score"]) for row in changes if row["state"] == "predicted"} == predicted


def test_a_model_for_another_horizon_is_refused(newspop, history, model):
    line = one_line(newspop("replay", history, "--model", model, "--horizon", "24h", status=1))
    assert line == f"newspop: {model} predicts the count at 48h, but the horizon is 24h"


def test_training_on_nothing_settled_writes_no_model(newspop, tmp_path):
    (tmp_path / "news.csv").write_text("id,title,topic\na,Title,news\n")
    result = newspop("train", tmp_path / "news.csv", "--out", tmp_path / "model", status=1)
    assert "no item has a count" in one_line(result)
    assert [path.name for path in tmp_path.iterdir()] == ["news.csv"]


def test_a_missing_file_is_one_line(newspop, tmp_path):
    missing = tmp_path / "missing.csv"
    assert one_line(newspop("replay", missing, status=1)) == f"newspop: {missing}: no such file"


def test_an_unreachable_redis_is_one_line(newspop, nowhere):
    line = one_line(newspop("top", "--redis", nowhere, status=1))
    assert line.startswith(f"newspop: cannot use Redis at {nowhere.removeprefix('redis://')}")


def test_scores_sent_to_standard_output_do_not_replace_the_file_behind_it(recording, tmp_path):
    (tmp_path / "log").write_text("precious\n")
    with (tmp_path / "log").open("a") as log:
        subprocess.run(
            servers.newspop_command("replay", recording, "--scores-out", "/dev/stdout"), stdout=log, check=True
        )
    assert (tmp_path / "log").read_text().startswith("precious\nat,id,score,state")
