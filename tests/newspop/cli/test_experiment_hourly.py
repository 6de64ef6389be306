import csv
import json
from datetime import UTC, datetime

import numpy as np
import pytest

from newspop.experiments.paper2.link_hours import link_series
from newspop.experiments.paper2.series import hours_of_series, recorded_series
from newspop.files.recording import FileReader
from newspop_models.forecast.next_hour import BoostedGain
from newspop_models.paper2.features import HourFeatures
from newspop_stream.rules.links import LinkRules
from tests.in_process import refusal, run

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

HOUR = 3600
START = 450_000 * HOUR
HEADER = ["Line Number", "Date + Time", "Channel ID", "Section", "Subsection", "News ID", "Hits", "Title"]


def item(name, at, title="A title", **more):
    return {"id": name, "title": title, "topic": "tech", "published_at": START + at, **more}


def reading(name, at, **more):
    return {"id": name, "observed_at": START + at, **more}


def write(path, events):
    path.write_text("".join(json.dumps(event) + "\n" for event in events))
    return path


def hours_in(tmp_path, events, platform=None):
    with FileReader(48 * HOUR * 1000, pytest.fail).merged([write(tmp_path / "events.jsonl", events)]) as merged:
        return hours_of_series(list(recorded_series(merged, platform, LinkRules())))


def synthetic_recording(size):
    rng, events = np.random.default_rng(0), []
    for name in range(size):
        at, pace, count = name * 1000, rng.lognormal(3, 1), 1
        events.append(item(name, at, f"Story {'abc'[name % 3] * 4}"))
        for _ in range(12):
            events.append(reading(name, at, count=count, position=int(rng.integers(1, 30))))
            events.append(reading(name, at, count=count // 2, platform="other") if name % 2 else events[-1])
            gap = int(rng.integers(1500, 2500))
            at, count, pace = at + gap, count + int(rng.poisson(pace * gap / HOUR)), pace * 0.9
    return events


def link_rows(size):
    for line in range(size):
        name, age = divmod(line, 5)
        time = datetime.fromtimestamp(START + (name + age) * HOUR, UTC).strftime("%Y-%m-%d %H:%M:%S")
        place = "manchete" if name % 2 else "footer"
        yield [line + 1, time, name % 3, "geral", place, name, 400 if name % 2 else 7, f"Notícia, número {name}"]


def write_table(path, rows, delimiter=","):
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    return path


def rows(*arguments):
    printed = run("experiment", "hourly", *arguments, "--json", "--jobs", 1).stdout
    return json.loads(printed, parse_constant=pytest.fail)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write(tmp_path_factory.mktemp("hourly") / "recording.jsonl", synthetic_recording(200))


def test_gains_are_interpolated_but_what_is_known_is_not(tmp_path):
    counts = {0.5: 10, 1.5: 30, 1.75: 0, 2.5: 70, 3.5: 80}
    hours = hours_in(tmp_path, [item("a", 0), *(reading("a", at * HOUR, count=count) for at, count in counts.items())])
    assert hours.gains.tolist() == [30, 25]
    assert hours.trails.counts().tolist() == [10, 30]
    assert hours.last_hour == pytest.approx([np.nan, 20], nan_ok=True)
    assert ((hours.known - START) / HOUR).tolist() == [2.5, 3.5]


def test_an_hour_that_starts_in_a_gap_of_over_two_hours_is_left_out(tmp_path):
    times = (0.5, 2.5, 5.5, 6, 9, 10)
    hours = hours_in(tmp_path, [item("a", 0), *(reading("a", at * HOUR, count=10 * at) for at in times)])
    assert ((hours.starts - START) / HOUR).tolist() == [1, 2, 9]
    assert hours.gains.tolist() == [10, 10, 10]


def test_the_last_hour_is_scaled_by_the_factor_of_the_training_hours(tmp_path):
    """Gains halve each hour in training, and from the test on they stay level."""
    events = []
    for name in range(40):
        counts = [0, 64, 96, 112, 120] if name < 20 else [0, 10, 20, 30, 40]
        events.append(item(name, name * 5 * HOUR))
        events += [reading(name, (name * 5 + age) * HOUR, count=count) for age, count in enumerate(counts)]
    plain, scaled = rows(write(tmp_path / "events.jsonl", events), "--models", "last-hour,scaled-last-hour")
    assert (plain["mae"], scaled["mae"]) == pytest.approx((54 / 4, (54 + 3 * 5) / 4))


def test_m5p_does_better_when_it_also_sees_the_pace(recording):
    papers, with_pace = rows(recording, "--models", "m5p,m5p-with-pace")
    assert with_pace["mae"] < 0.6 * papers["mae"]


def test_no_feature_changes_with_anything_that_came_after_the_hour_began(tmp_path):
    cut, events = 8 * HOUR, synthetic_recording(60)
    changed = [
        event | {"count": 3 * event["count"] + 5, "position": 77}
        if event.get("observed_at", 0) > START + cut
        else event
        for event in events
    ]
    changed += [item(name, 0, "Story aaaa", received_at=START + cut + 1) for name in (1, 20, "new")]
    changed += [reading(25, cut - 1, count=9000, received_at=START + cut + 1)]
    first, second = hours_in(tmp_path, events), hours_in(tmp_path, changed)
    default = BoostedGain().fit(first.trails, None, first.gains)
    features = HourFeatures().fit((first.trails, first.context), first.gains)

    def inputs(hours, rows):
        part = hours.take(np.flatnonzero(rows(hours.starts - START)))
        paper = features.transform((part.trails, part.context))
        trails = [part.trails.points[a:b].tolist() for a, b in zip(*part.trails[1:3], strict=True)]
        return paper.tolist(), trails, default.predict(part.trails).tolist(), np.nan_to_num(part.last_hour).tolist()

    assert inputs(first, lambda at: at <= cut) == inputs(second, lambda at: at <= cut)
    after = (inputs(hours, lambda at: at == cut + HOUR) for hours in (first, second))
    assert all(ours != theirs for ours, theirs in zip(*after, strict=True))
    assert (first.gains[first.starts == START + cut] != second.gains[second.starts == START + cut]).all()


def test_training_has_only_gains_that_were_known_when_the_test_began(tmp_path):
    hours = hours_in(tmp_path, synthetic_recording(60))
    train, test = hours.split_in_time(0.5)
    assert hours.known[train].max() <= hours.starts[test].min()
    assert len(train) + len(test) < len(hours)


def test_increments_links_other_platforms_and_repeated_titles(tmp_path):
    events = [item("a", 0, url="https://x.org/a"), item("b", 1.5 * HOUR, " a TITLE")]
    events += [{"url": "http://x.org/a/", "observed_at": START + at * HOUR, "delta": at} for at in range(1, 5)]
    events += [reading("a", at * HOUR, count=100 * at, platform="Mastodon") for at in (2, 3)]
    hours = hours_in(tmp_path, events)
    assert hours.gains.tolist() == [2, 3, 4]
    assert hours.context.same_title.tolist() == [1, 2, 2]
    assert hours.context.other_platforms.tolist() == [0, 200, 300]
    assert hours_in(tmp_path, events, "mastodon").gains.tolist() == [100]


def test_models_gives_one_row_for_each_name_and_the_default_is_best(recording):
    found = rows(recording, "--models", "last-hour, Default,m5p,m5p,linear+raw+clip")
    assert [row["model"] for row in found] == ["last-hour", "default", "m5p", "linear+raw+clip"]
    for metric in ("mae", "mre"):
        assert min(found, key=lambda row: row[metric])["model"] == "default"
    assert found[0]["cae"] == pytest.approx(found[0]["mae"] * found[0]["hours"])


def test_ten_folds_put_an_item_on_both_sides_which_flatters_a_model(tmp_path):
    table = [[*row[:2], row[5], "geral", "footer", row[5], 2 ** (row[5] * 5 % 7), "T"] for row in link_rows(400)]
    path = write_table(tmp_path / "links.csv", [HEADER, *table])
    (folds,), (time,) = (rows(path, "--models", "m5p", "--split", split) for split in ("10-fold", "time"))
    assert (folds["table"], time["table"]) == (1, 3)
    assert folds["mae"] < 0.8 * time["mae"]


def test_the_three_tables_and_the_report(tmp_path):
    path = write_table(tmp_path / "links.csv", [HEADER, *link_rows(120)])
    printed = run("experiment", "hourly", path, "--jobs", 1, "--report", tmp_path / "report").stdout
    page = (tmp_path / "report/index.html").read_text()
    for text in ("Table 1", "reptree+raw", "Table 2", "base+f1+f2+f3+f4+f5", "Table 3", "ar+bag+m5p+ln", "default"):
        assert text in printed
        assert text in page
    assert page.count("data:image/svg") == 2


def test_link_hours_read_the_same_in_every_form(tmp_path):
    table = list(link_rows(100))
    brackets = tmp_path / "links.txt"
    brackets.write_text("".join(" ".join(f"[{cell}]" for cell in row) + "\n" for row in table))
    forms = [
        brackets,
        write_table(tmp_path / "named.csv", [HEADER, *table]),
        write_table(tmp_path / "bare.csv", table),
        write_table(tmp_path / "bare.tsv", table[::-1], "\t"),
        write(tmp_path / "links.jsonl", (dict(zip(HEADER, row, strict=True)) for row in table)),
    ]
    first, *others = ([row["mae"] for row in rows(path, "--models", "last-hour,linear")] for path in forms)
    assert first[1] < first[0]
    assert others == [pytest.approx(first)] * 4


def test_a_link_hour_knows_its_place_and_only_earlier_clicks(tmp_path):
    table = [
        [1, "2011-03-08 20:00:00", 2, "geral", "footer", 9, 10, "T"],
        [2, "2011-03-08 20:00:00", 2, "geral", "headlines", 9, 30, "T"],
        [3, "2011-03-08 21:00:00", 2, "geral", "manchete", 9, 7, "T"],
        [4, "2011-03-08 23:00:00", 2, "geral", "null", 9, 5, "T"],
    ]
    hours = hours_of_series(list(link_series([write_table(tmp_path / "a.csv", table)], FileReader(1, pytest.fail))))
    assert hours.gains.tolist() == [40, 7, 5]
    assert hours.trails.points[hours.trails.ends - 1].tolist() == [[0, 0, 2], [HOUR, 40, 1], [3 * HOUR, 47, 5]]
    assert hours.last_hour[1:].tolist() == [40, 0]


@pytest.mark.parametrize(
    ("column", "cell", "reason"), [(6, "-1", "clicks"), (6, "nan", "clicks"), (1, "soon", "time"), (5, "", "news_id")]
)
def test_a_bad_link_hour_is_reported_with_its_line(tmp_path, column, cell, reason):
    table = [HEADER, *link_rows(100)]
    table[3][column] = cell
    arguments = "experiment", "hourly", write_table(tmp_path / "links.csv", table), "--models", "last-hour"
    assert f"links.csv:4: {reason}" in run(*arguments).stderr
    assert f"links.csv:4: {reason}" in refusal(*arguments, "--strict")


def test_link_hours_are_known_past_a_bad_first_row(tmp_path):
    table = [HEADER, *link_rows(100)]
    table[1][6] = ""
    path = write_table(tmp_path / "links.csv", table)
    assert "links.csv:2: clicks" in run("experiment", "hourly", path, "--models", "last-hour").stderr


def test_a_link_hours_point_is_not_taken_for_a_decimal_and_case_is_ignored(tmp_path):
    path = write_table(tmp_path / "links.csv", [HEADER, [1, "2011-03-08 20:00", 2, "GERAL", "footer", 9, "2.336", "T"]])
    assert "--decimal-mark" in refusal("experiment", "hourly", path)
    with path.open("a") as file:
        file.write("2,2011-03-08 21:00,2,geral,footer,9,1.000.000,T\n")
    (series,) = link_series([path], FileReader(1, pytest.fail))
    assert ([hour.gain for hour in series.hours], series.news.topics) == ([2336, 1_000_000], ["geral"])


def test_refusals_name_their_cause(recording, tmp_path):
    def refused(*arguments):
        return refusal("experiment", "hourly", *arguments)

    links = write_table(tmp_path / "links.csv", [HEADER, *link_rows(10)])
    assert "no model 'm6p'" in refused(recording, "--models", "default,m6p")
    assert "no reading is from 'x'" in refused(recording, "--platform", "x")
    assert "too few hours" in refused(links)
    assert "link-hour rows" in refused(links, recording)
    assert "no item has a whole hour" in refused(write(tmp_path / "history.jsonl", [item("a", 0, count=5)]))
