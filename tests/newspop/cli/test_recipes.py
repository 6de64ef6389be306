"""The paper's models, trained and deployed through the command line."""

import pytest

from tests.in_process import refusal, rows_of, run
from tests.synthetic_news import news, write_history


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """What is a hit in one topic is ordinary in the other."""
    return write_history(tmp_path_factory.mktemp("history") / "h.csv", news(110), news(110, "politics", "Committee"))


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    tables = news(20, seed=2), news(20, "politics", "Committee", seed=2), news(5, "new", seed=3)
    return write_history(tmp_path_factory.mktemp("fresh") / "fresh.csv", *tables)


def predictions(history, fresh, folder, *settings):
    run("train", history, "--out", folder / "model", *settings)
    run("predict", fresh, "--model", folder / "model", "--out", folder / "predicted.csv")
    return {row["id"]: float(row["score"]) for row in rows_of(folder / "predicted.csv")}


@pytest.mark.parametrize("recipe", ["mars+under", "svm", "rf+is", "bandari", "source"])
def test_predict_and_replay_agree_per_topic(history, fresh, tmp_path, recipe):
    predicted = predictions(history, fresh, tmp_path, "--recipe", recipe)
    run("replay", fresh, "--model", tmp_path / "model", "--no-forecast", "--scores-out", tmp_path / "scores.csv")

    changes = [row for row in rows_of(tmp_path / "scores.csv") if row["state"] == "predicted"]
    assert {row["id"]: float(row["score"]) for row in changes} == pytest.approx(predicted)
    assert len(changes) == 45
    for topic in ("world", "politics"):
        items = [row for row in rows_of(fresh) if row["topic"] == topic]
        if recipe == "source":
            past = [row for row in rows_of(history) if row["topic"] == topic]
            counts = [int(row["count"]) for row in past if row["source"] == items[0]["source"]]
            assert predicted[items[0]["id"]] == pytest.approx(sum(counts) / len(counts))
        else:
            hits, duds = ([predicted[i["id"]] for i in items if (int(i["count"]) > 99) == hit] for hit in (True, False))
            assert min(hits) > max(duds)


def test_the_lexicon_is_named_and_travels_in_the_model(tmp_path):
    folder = tmp_path / "opinions"
    folder.mkdir()
    (folder / "positive-words.txt").write_text("volcano\ngeyser\n")
    (folder / "negative-words.txt").write_text("; none\n")
    history = write_history(tmp_path / "history.csv", news(60) | {"headline": ["The same lead"] * 60})
    settings = "--recipe", "mars", "--lexicon", folder, "--control-points", "20:0,400:1"
    assert "the lexicon opinions" in run("train", history, "--out", tmp_path / "model", *settings).stderr

    folder.rename(tmp_path / "gone")
    fresh = write_history(tmp_path / "fresh.csv", news(2) | {"title": ["Geyser", "Glacier"]})
    run("predict", fresh, "--model", tmp_path / "model", "--out", tmp_path / "predicted.csv")
    assert [float(row["score"]) > 300 for row in rows_of(tmp_path / "predicted.csv")] == [True, False]


def test_the_seed_decides(history, fresh, tmp_path):
    first, again, other = (predictions(history, fresh, tmp_path, "--recipe", "mars+is", "--seed", s) for s in (1, 1, 2))
    assert first == again != other


@pytest.mark.parametrize(("recipe", "message"), [("time", "predicts no count"), ("mars+", "mars+under")])
def test_a_recipe_that_cannot_be_trained_is_refused_in_one_line(history, tmp_path, recipe, message):
    assert message in refusal("train", history, "--recipe", recipe, "--out", tmp_path / "model")
    assert not (tmp_path / "model").exists()
