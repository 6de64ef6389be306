import json

import pytest

from tests.in_process import refusal, rows_of, run

NEWS = """\
"IDLink","Title","Headline","Source","Topic","PublishDate","SentimentTitle","SentimentHeadline","Facebook","GooglePlus","LinkedIn"
1e+05,"Salt &amp; pepper, &quot;dearer&quot;","It&#39;s up","AT&T News","economy","2016-02-28 14:03:00",0,-0.05,1e+03,20,3
7,"-5% on the day","",,"economy","2016-02-27 09:00:00",0.1,0,-1,4,-1
8,"Never counted","Lead","Daily","obama","2016-02-28 10:00:00",0,0,-1,-1,-1
"""  # noqa: E501


def slices(path, **totals):
    """Each item's last total runs on to the last slice."""
    lines = [",".join(['"IDLink"', *(f'"TS{number}"' for number in range(1, 145))])]
    lines += [",".join(map(str, [item, *row, *row[-1:] * (144 - len(row))])) for item, row in totals.items()]
    path.write_text("\n".join(lines) + "\n")
    return path


def boards(path, until):
    printed = json.loads(run("replay", path, "--json", "--strict", "--until", until).stdout)
    return {
        topic: [(i["id"], i["score"]) for i in items if i["state"] == "observed"] for topic, items in printed.items()
    }


@pytest.fixture
def news(tmp_path):
    (tmp_path / "News_Final.csv").write_text(NEWS)
    return tmp_path / "News_Final.csv"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out.csv"


def test_the_news_alone_give_a_history(newspop, news, out):
    assert newspop("import", "uci", news, "--out", out).stderr == f"wrote a history to {out}\n"
    first, *others = rows_of(out)
    assert [first[name] for name in ("id", "title", "headline", "source", "published_at", "count")] == [
        "100000",
        'Salt & pepper, "dearer"',
        "It's up",
        "AT&T News",
        "2016-02-28T14:03:00Z",
        "1023",
    ]
    assert [(row["source"], row["count"]) for row in others] == [("", "4"), ("Daily", "")]
    assert boards(out, "2016-03-01T15:00:00Z")["economy"][0] == ("100000", 1023)


def test_a_title_that_looks_like_a_formula_replays_as_it_was(news, out):
    run("import", "uci", news, "--out", out)
    (item,) = json.loads(run("replay", out, "--json", "--until", "2016-02-27T10:00:00Z").stdout)["economy"]
    assert item["title"] == "-5% on the day"


def test_platforms_can_be_chosen(news, out):
    run("import", "uci", news, "--out", out, "--platform", "Facebook", "--platform", "linkedin")
    assert [row["count"] for row in rows_of(out)] == ["1003", "", ""]


def test_time_slices_give_a_recording(news, out, tmp_path):
    facebook = slices(tmp_path / "Facebook_Economy.csv", **{"1e+05": [-1, -1, 5, 9], "7": [-1]})
    linkedin = slices(tmp_path / "LinkedIn_Economy.csv", **{"100000": [0] * 143 + [2]})
    run("import", "uci", news, facebook, linkedin, "--out", out)

    rows = rows_of(out)
    readings = [(r["platform"], r["observed_at"], r["count"]) for r in rows if r["type"] == "feedback"]
    assert [row["count"] for row in rows if row["type"] == "news"] == [""] * 3
    assert len(readings) == 142 + 144
    assert readings[0] == ("facebook", "2016-02-28T15:03:00Z", "5")
    assert readings[-1] == ("linkedin", "2016-03-01T14:03:00Z", "2")
    assert boards(out, "2016-03-01T15:00:00Z")["economy"] == [("100000", 11)]


def test_an_item_listed_under_two_topics_is_in_both(news, out):
    news.write_text(NEWS + '8,"Never counted","Lead","Daily","economy","2016-02-28 10:00:00",0,0,-1,-1,-1\n')
    run("import", "uci", news, "--out", out)
    printed = json.loads(run("replay", out, "--json", "--strict", "--until", "2016-02-28T11:00:00Z").stdout)
    assert {topic for topic, items in printed.items() if any(i["id"] == "8" for i in items)} == {"economy", "obama"}


def test_bad_rows_are_named_and_skipped_or_stop_a_strict_import(news, out, tmp_path):
    news.write_text(NEWS + '9,"T","H","S","obama","someday",0,0,1,1,1\n10,,"H","S","obama","2016-02-28",0,0,1,1,1\n')
    facebook = slices(tmp_path / "Facebook_Obama.csv", **{"9": [1], "8": [1.5]})

    assert f"{news}:5: publishdate" in refusal("import", "uci", news, "--out", out, "--strict")
    assert not out.exists()
    remarks = run("import", "uci", news, facebook, "--out", out).stderr
    for expected in (":6: title is required", ":2: IDLink 9 is not among", ":3: ts1: '1.5'", "skipped 4 bad rows"):
        assert expected in remarks
    assert len(rows_of(out)) == 3


def test_files_in_the_wrong_place_are_refused_in_one_line(news, out, tmp_path):
    facebook = slices(tmp_path / "Facebook_Economy.csv", **{"7": [1]})
    misnamed = tmp_path / "Facebook_News.csv"
    misnamed.write_text(NEWS)
    assert "put News_Final.csv first" in refusal("import", "uci", facebook, "--out", out)
    assert "must start with Facebook_" in refusal("import", "uci", news, news, "--out", out)
    assert "no time slices" in refusal("import", "uci", news, misnamed, "--out", out)
    assert "no time-slice file" in refusal("import", "uci", news, facebook, "--platform", "linkedin", "--out", out)
    news.write_text(NEWS.splitlines()[0])
    assert "no usable row" in refusal("import", "uci", news, "--out", out)
    assert not out.exists()
