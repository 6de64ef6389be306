"""The commands around a learning model: evaluate, explain and model."""

import json

import pytest

import newspop
from tests import audience
from tests.in_process import refusal, rows_of, run
from tests.stream.scenario import DAY, iso


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return audience.write_recording(tmp_path_factory.mktemp("audience") / "recording.jsonl", 700)


@pytest.fixture
def place(recording, redis_url, prefix):
    """A Redis in which a replay has learned for eight days."""
    options = ("--redis", redis_url, "--prefix", prefix)
    run("replay", recording, "--until", iso(8 * DAY), *options)
    return options


def versions(place):
    return json.loads(run("model", "list", "--json", *place).stdout)


def serving(place):
    return next(row["version"] for row in versions(place) if row["serving"])


def test_evaluate_shows_learning_beside_the_baselines(recording, tmp_path):
    def at_publication(*options):
        figures = json.loads(run("evaluate", recording, "--json", *options).stdout)
        return {row["method"]: row["ndcg10"] for row in figures["by_age"] if row["age"] == 0}

    learning = at_publication("--report", tmp_path)
    assert learning["newspop"] > 0.3 + max(learning["source average"], at_publication("--freeze")["newspop"])
    assert (tmp_path / "index.html").read_text().count("<img") == 5
    table = run("evaluate", recording, "--freeze").stdout
    assert all(name in table for name in ("Szabo-Huberman", "Hacker News formula", "count so far", "coverage"))


def test_explain_names_the_word_and_the_feedback_that_made_a_hit(place, redis_url, prefix):
    items = json.loads(run("top", "--json", "-k", 1000, *place).stdout)["news"]
    hit = next(item for item in items if item["state"] == "forecast" and item["title"].startswith("Volcano"))
    effects = newspop.explain(hit["id"], redis_url, prefix).effects
    strongest = next(effect for effect in effects if effect.kind == "word")
    assert (strongest.what, strongest.factor > 1.5) == ("volcano", True)
    assert {"feedback", "source"} <= {effect.kind for effect in effects}
    assert json.loads(run("explain", hit["id"], "--json", *place).stdout)["effects"] == [e._asdict() for e in effects]
    assert "80% between" in run("explain", hit["id"], *place).stdout
    assert "no item" in refusal("explain", "unknown", *place)


def test_versions_are_exported_imported_and_rolled_back(place, recording, tmp_path):
    latest = serving(place)
    run("model", "export", "--out", tmp_path / "model", *place)
    run("predict", recording, "--model", tmp_path / "model", "--out", tmp_path / "scores.csv")
    assert all(float(r["low"]) <= float(r["score"]) <= float(r["high"]) for r in rows_of(tmp_path / "scores.csv"))

    run("model", "rollback", *place)
    assert serving(place) == latest - 1
    run("model", "import", tmp_path / "model", *place)
    assert (serving(place), versions(place)[-1]["origin"]) == (latest + 1, "imported")
    run("model", "rollback", *place)
    assert serving(place) == latest - 1
    assert "there is no version 999" in refusal("model", "rollback", 999, *place)
    assert "not a newspop model" in refusal("model", "import", recording, *place)
