import base64
import json
import re

import pytest

from tests.in_process import refusal, run
from tests.synthetic_news import HOUR, START, iso, news, write_history

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

QUICK = "--jobs", 1, "--repeats", 5
PREDICTION_METRICS = {"rmse", "rmse_phi", "precision_phi", "recall_phi", "f1_phi", "flagged", "recall", "mcc"}
RANKING_METRICS = {"map10", "mrr", "ndcg5", "ndcg10"}


def rows(kind, path, models, *arguments):
    printed = run("experiment", kind, path, "--models", models, "--json", *QUICK, *arguments).stdout
    return {(row["model"], row["topic"]): row for row in json.loads(printed, parse_constant=pytest.fail)}


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    return write_history(tmp_path_factory.mktemp("history") / "history.csv", news(240))


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Every six hours, a page shows the twelve newest items: none stays on it past the horizon."""
    table = news(240)
    events = [{name: table[name][row] for name in table if name != "count"} for row in range(240)]
    for row, (item, count) in enumerate(zip(table["id"], table["count"], strict=True)):
        events.append({"id": item, "count": count, "observed_at": iso(START + (row + 48) * HOUR)})
        for hour in range(row, row + 12):
            if hour % 6 == 0:
                at = iso(START + hour * HOUR + 60)
                events.append({"id": item, "count": 0, "position": hour - row + 1, "observed_at": at})
    path = tmp_path_factory.mktemp("recording") / "recording.jsonl"
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def test_prediction_gives_a_row_for_each_model_and_topic(tmp_path):
    path = write_history(tmp_path / "two.csv", news(240), news(240, "politics", "Committee"))
    found = rows("prediction", path, "time, Source,mars+under")
    assert list(found) == [(m, t) for t in ("politics", "world") for m in ("time", "source", "mars+under")]
    for topic in ("politics", "world"):
        mars, source, time = (found[model, topic] for model in ("mars+under", "source", "time"))
        assert all(isinstance(mars[metric], float) for metric in PREDICTION_METRICS)
        assert all(time[metric] is None for metric in PREDICTION_METRICS)
        assert mars["rmse"] < source["rmse"] / 2
        assert (mars["repeats"], mars["beats"], mars["lexicon"]) == (5, ["source"], "TextBlob en-sentiment")


@pytest.mark.parametrize("arguments", [[], ["--threshold", 0.99], ["--control-points", "0:0,300:1"]])
def test_the_constant_flags_every_item_and_so_finds_nothing(history, arguments):
    constant, mars = rows("prediction", history, "constant,mars", *arguments).values()
    assert (constant["flagged"], constant["recall"], constant["mcc"]) == (1, 1, 0)
    assert constant["precision"] < mars["precision"]
    assert (constant["beats_mcc"], mars["beats_mcc"]) == ([], ["constant"])


def test_the_text_and_the_report_show_the_share_flagged(history, tmp_path):
    printed = run("experiment", "prediction", history, "--models", "constant", "--report", tmp_path, *QUICK).stdout
    page = re.sub("<[^>]+>", " ", (tmp_path / "index.html").read_text())
    for text in (printed.replace("|", " "), page):
        assert re.search(r"flagged\s+precision\s+recall\s+mcc\s+beats_mcc[\s-]+constant\s+1\.000", text)
        assert "Matthews" in text


def test_the_constant_cannot_be_trained(history, tmp_path):
    assert "choose from time, source" in refusal("train", history, "--recipe", "constant", "--out", tmp_path / "model")


def test_ranking_compares_any_models(history):
    found = rows("ranking", history, "time,mars,default")
    assert all(0 < row[metric] <= 1 for row in found.values() for metric in RANKING_METRICS)
    assert found["mars", "world"]["beats"][0] == found["default", "world"]["beats"][0] == "time"


def test_a_models_row_depends_on_the_seed_and_not_on_the_other_models(history):
    alone, together, reseeded = (
        rows("ranking", history, *arguments)["source", "world"]["ndcg10"]
        for arguments in (["source"], ["time,source"], ["source", "--seed", 1])
    )
    assert alone == together != reseeded


def test_pools_come_from_positions_if_there_are_any(recording, history):
    by_default, by_choice, without = (
        rows("pool", path, "time", "--step", "6h", *arguments)["time", "world"]
        for path, *arguments in ([recording], [recording, "--pool", "window"], [history])
    )
    assert (by_default["pool"], by_choice["pool"], without["pool"]) == ("positions", "window", "window")
    assert by_choice == without
    # Ten of twelve are relevant on the page, and far fewer in the window.
    assert by_default["map10"] > 0.6 > 0.3 > by_choice["map10"]


def test_tables_and_the_report_keep_a_hostile_topic_as_text(tmp_path):
    topic = "<script>x</script>[bold]{{7*7}}$\\x$"
    path = write_history(tmp_path / "hostile.csv", news(240, topic))
    arguments = "--models", "time,mars,mars+over", "--report", tmp_path / "new/report"
    printed = run("experiment", "prediction", path, *QUICK, *arguments).stdout

    assert f"{topic}: 240 items, means of 5 repeats" in printed
    assert re.search(r"\| mars\+over +(\| +[\d.]+ ){6}\|", printed)
    assert "lexicon: TextBlob" in printed
    page = (tmp_path / "new/report/index.html").read_text()
    assert "<script" not in page
    assert "<h2>&lt;script&gt;x&lt;/script&gt;[bold]{{7*7}}$\\x$</h2>" in page
    assert page.count("<table>") == 4
    images = re.findall(r'src="data:image/svg\+xml;base64,([^"]+)"', page)
    assert [b"<svg" in base64.b64decode(image) for image in images] == [True] * 5


@pytest.mark.parametrize(("kind", "metric", "plots"), [("prediction", "f1_phi", 2), ("ranking", "ndcg10", 1)])
def test_counts_that_are_all_zero_leave_the_metrics_undefined(tmp_path, kind, metric, plots):
    path = write_history(tmp_path / "zeros.csv", news(240) | {"count": [0] * 240})
    found = rows(kind, path, "constant,svm,mars+smoter", "--report", tmp_path, "--repeats", 1)
    assert [row[metric] for row in found.values()] == [None, None, None]
    assert (tmp_path / "index.html").read_text().count("<img") == plots


def test_the_report_leaves_out_the_relevance_plots_if_every_count_is_rare(history, tmp_path):
    rows("prediction", history, "source", "--control-points=-5:0,0:0.9", "--report", tmp_path)
    assert (tmp_path / "index.html").read_text().count("<img") == 2


def test_a_small_topic_is_left_out_with_a_remark(tmp_path):
    path = write_history(tmp_path / "two.csv", news(240), news(5, "tiny", seed=1))
    result = run("experiment", "ranking", path, "--models", "time", "--json", *QUICK)
    assert [row["topic"] for row in json.loads(result.stdout)] == ["world"]
    assert result.stderr.startswith("left out the topic tiny")


@pytest.mark.parametrize("kind", ["prediction", "ranking", "pool"])
@pytest.mark.parametrize(
    "table",
    [news(1), news(60), news(200) | {"count": [""] * 200}, news(200) | {"published_at": [iso(START)] * 200}],
    ids=["one item", "few items", "no counts", "one moment"],
)
def test_too_little_data_is_refused_in_one_line(tmp_path, kind, table):
    cause = "no item has a count" if table["count"][0] == "" else "too few items"
    assert cause in refusal("experiment", kind, write_history(tmp_path / "small.csv", table), *QUICK)


def test_thin_days_are_named_as_a_reason_for_having_no_ranking(tmp_path):
    table = news(200) | {"published_at": [iso(START + number * 6 * HOUR) for number in range(200)]}
    assert "11 items" in refusal("experiment", "ranking", write_history(tmp_path / "thin.csv", table), *QUICK)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["prediction", "--models", "mars,xgboost"], "no model named 'xgboost'"),
        (["prediction", "--control-points", "0:1,9:0"], "control_points"),
        (["prediction", "--models", "mars", "--search", "--horizon", "66h"], "to search"),
        (["ranking", "--lexicon", "no-such-folder"], "positive-words.txt"),
        (["pool", "--pool", "positions"], "--pool window"),
    ],
)
def test_bad_settings_are_refused_in_one_line(history, arguments, message):
    assert message in refusal("experiment", *arguments, history, *QUICK)


def test_a_report_that_cannot_be_written_is_refused_before_the_trials(history):
    assert "cannot write" in refusal("experiment", "ranking", history, "--models", "time", "--report", history, *QUICK)
