import json
import re

import numpy as np
import pytest

from newspop.experiments import paper3
from newspop_models.paper3 import classifiers
from tests.in_process import refusal, run
from tests.synthetic_labels import labelled, write_labelled

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

COMMAND = "experiment", "newsworthiness", "--jobs", 1, "--folds", 2
METRICS = {"accuracy", "precision", "recall", "f1", "ap", "auc"}


@pytest.fixture(autouse=True)
def no_tagger(monkeypatch):
    monkeypatch.setattr(paper3, "has_tagger", lambda: False)


@pytest.fixture(autouse=True)
def small_forests(monkeypatch):
    forest = classifiers.RandomForestClassifier
    monkeypatch.setattr(classifiers, "RandomForestClassifier", lambda **settings: forest(10, **settings))
    monkeypatch.setattr("newspop_models.newsworthiness.model._FOREST_TREES", 10)


@pytest.fixture
def posts(tmp_path):
    return write_labelled(tmp_path / "posts.csv", *labelled(80))


@pytest.mark.parametrize("is_shuffled", [False, True])
def test_the_models_learn_real_labels_and_nothing_from_shuffled_ones(tmp_path, is_shuffled):
    texts, relevant, criteria = labelled(400)
    texts = np.random.default_rng(0).permutation(texts) if is_shuffled else texts
    path = write_labelled(tmp_path / "posts.csv", texts, relevant, criteria)
    result = run(*COMMAND, path, "--models", "two-layer, Default,char-logistic", "--json")
    rows = json.loads(result.stdout, parse_constant=pytest.fail)
    assert [(row["model"], row["tagger"]) for row in rows] == [
        ("two-layer", None),
        ("default", None),
        ("char-logistic", None),
    ]
    assert all(row.keys() > METRICS and row["sd"].keys() == METRICS for row in rows)
    assert [row["auc"] for row in rows] == pytest.approx([0.5 if is_shuffled else 1] * 3, abs=0.08)
    assert "without the tagger" in result.stderr


def test_tables_8_to_17_are_printed_and_reported(tmp_path):
    texts, relevant, criteria = labelled(60)
    path = write_labelled(tmp_path / "posts.csv", texts, relevant, {"<b>": criteria["scope"]})
    printed = run(*COMMAND, path, "--report", tmp_path / "report").stdout
    page = (tmp_path / "report/index.html").read_text()
    for output in (printed, page):
        assert re.findall(r"Table (\d+):", output) == list(map(str, range(8, 18)))
        assert "without the tagger" in output
        assert "rf@lda" in output
        assert "rf@pos" not in output
    assert "criteria: &lt;b&gt;" in page


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--models", "svm+pca+std"], "is not a pipeline"),
        (["--models", "svm@verbs"], "is not a group of features"),
        (["--models", "svm@pos"], "svm@pos needs the tagger: install the nlp extra"),
        (["--folds", 60], "at least 60 different relevant posts"),
        (["--lexicon", "nowhere"], "positive-words.txt: No such file"),
    ],
)
def test_what_cannot_run_is_explained(posts, arguments, reason):
    assert reason in run(*COMMAND, posts, *arguments, status=1).stderr.splitlines()[-1]


def test_two_layer_needs_criteria(tmp_path):
    path = write_labelled(tmp_path / "posts.csv", *labelled(40)[:2], {})
    assert "two-layer needs criteria" in refusal(*COMMAND, path, "--models", "two-layer")
