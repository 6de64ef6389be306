import gzip
import json
from decimal import Decimal

import msgspec
import pandas as pd
import pytest

from newspop_stream.errors import NewspopError
from newspop_stream.messages.mapping import FieldMapping
from tests.newspop.files.conftest import NOW
from tests.stream.scenario import HORIZON, HOUR, START, iso


def row(id, **fields):
    times = {name: iso(at) for name, at in fields.items() if name.endswith("_at")}
    return {"id": id, "title": "Title", "topic": "news"} | fields | times


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
@pytest.mark.parametrize(
    "text",
    [
        '{"id": 7, "title": "Café, open", "topic": "news", "published_at": "2024-01-01"}',
        '\ufeff\r\n{"id": 7, "title": "Café, open", "topic": ["news"], "published_at": 1704067200}\r\n\r\n',
        'id,title,topic,published_at\n7,"Café, open",news,2024-01-01\n',
        "id\ttitle\ttopic\tpublished_at\turl\n7\tCafé, open\tnews\t2024-01-01\t\n",
        "\ufeffID;Title;Topic;Published At;;\r\n7;Café, open;News;2024-01-01 00:00;;\r\n;;;;;\r\n",
        'Export\n\n"id", "title", "topic", "published-at"\n7, "Café, open", "[""news""]", 1704067200',
        'id,title,topic,published_at\r7,"Café, open",news,2024-01-01\r',
    ],
    ids=["jsonl", "jsonl from Windows", "csv", "tsv", "spreadsheet", "preamble", "carriage returns"],
)
def test_files_as_people_save_them(files, text, pack):
    (event,) = files.read(pack(text.encode()))
    assert (event.id, event.title, event.topics, event.published) == ("7", "Café, open", ["news"], START)
    assert files.reports == []


def test_a_rows_kind_is_its_type_or_follows_from_its_fields(files):
    rows = [
        row("a"),
        row("a", type="opinion"),
        row("a", type="feedback", count=1),
        {"id": "a", "count": 1},
        {"url": "example.com/a", "delta": 1},
        {"id": "a", "deleted": True},
    ]
    kinds = [type(event).__name__ for event in files.read(rows)]
    assert kinds == ["News", "News", "Reading", "Reading", "Reading", "Deletion"]


def test_arrival_is_received_at_else_the_rows_own_time_else_the_previous_rows(files):
    rows = [
        row("top"),
        row("published", published_at=1),
        row("updated", published_at=1, updated_at=2),
        row("received", published_at=1, updated_at=2, received_at=3),
        {"id": "observed", "count": 1, "observed_at": iso(4)},
        row("undated"),
    ]
    expected = [
        ("top", 1),
        ("published", 1),
        ("updated", 2),
        ("received", 3),
        ("observed", 4),
        ("undated", 4),
    ]
    assert files.arrivals(rows) == expected


def test_a_file_with_no_times_arrives_now(files):
    assert files.arrivals([row("a"), row("b")]) == [("a", NOW), ("b", NOW)]


def test_files_are_merged_by_arrival_and_ties_keep_file_order(files):
    first = [row("d", published_at=2), row("z", published_at=1), row("y", published_at=1)]
    second = [row("x", published_at=1), row("a", published_at=0)]
    assert files.ids(first, second) == ["a", "z", "y", "x", "d"]


def test_a_row_that_arrives_in_the_future_is_rejected(files):
    rows = [row("now", published_at=NOW), row("future", published_at=NOW + HOUR)]
    rows.append(row("misdated", published_at=NOW + HOUR, received_at=NOW))
    assert files.ids(rows) == ["now", "misdated"]
    assert files.bad_lines() == [2]
    assert "in the future" in files.reports[0]


@pytest.mark.parametrize(
    ("published", "count", "delivered"),
    [
        (0, "12", 12),
        (0, "0", 0),
        (0, "", None),
        (0, "-1", None),
        (NOW - HORIZON, "5", 5),
        (NOW - HORIZON + 1, "5", None),
    ],
)
def test_a_history_delivers_a_known_count_at_the_horizon(files, published, count, delivered):
    _, *readings = files.read(f"id,title,topic,published_at,count\na,Title,news,{iso(published)},{count}\n")
    horizon = START + published + HORIZON
    expected = [] if delivered is None else [("a", horizon, horizon, delivered, True)]
    assert [(r.target, r.arrival, r.observed, r.value, r.is_total) for r in readings] == expected
    assert files.reports == []


GOOD = b'{"id": "good", "title": "Title", "topic": "news"}'
BAD_JSON_LINES = b"\n".join(
    [b"{broken", GOOD, b"", b"[1]", b'{"id": "a", "topic": "x"}', GOOD.replace(b"Title", b"\xff"), GOOD]
)


def test_bad_json_lines_are_reported_by_number_and_skipped(files):
    assert files.ids(BAD_JSON_LINES) == ["good", "good"]
    assert (files.bad_lines(), files.reader.skipped) == ([1, 4, 5, 6], 4)


def test_bad_table_rows_are_reported_by_the_line_on_which_they_start(files):
    table = b'note\nid,title,topic\na,"Two\nlines",news\nb,"No\ntopic",\n\n'
    table += b'c,Too,many,cells\nd,\xff,news\ne,Fine,"news"'
    assert files.ids(table) == ["a", "e"]
    assert files.bad_lines() == [5, 8, 9]


@pytest.mark.parametrize("title", ["x" * 1_000_001, "x" * 2_500_000, "é" * 600_000], ids=["1 MB", "2 MB", "bytes"])
@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("\n", '{{"id": "{}", "topic": "news", "title": "{}"}}\n'),
        ("id,topic,title\n", "{},news,{}\n"),
        ("id,topic,title\n", '{},news,"{}"\n'),
    ],
    ids=["jsonl", "csv", "quoted csv"],
)
def test_a_row_over_one_megabyte_is_refused_alone(files, header, line, title):
    text = header + line.format("big", title) + line.format("next", "Title") + line.format("untitled", "")
    assert files.ids(text) == ["next"]
    assert files.bad_lines() == [2, 4]
    assert "over 1 MB" in files.reports[0]


def test_a_quote_left_open_does_not_swallow_rows_in_silence(files):
    with pytest.raises(NewspopError, match="file0:3: a quote is left open"):
        files.read('id,topic,title\na,news,Fine\nb,news,"Open\nc,news,Swallowed\n')
    assert files.ids('id,topic,title\na,news,Fine\nb,news,"Cut sho') == ["a"]
    assert files.bad_lines() == [3]


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_stray_quote_that_a_later_one_closes_does_not_either(files, delimiter):
    table = 'id,topic,title\na,news,"Open\nb,news,Swallowed\nc,news,A "real" quote\n'
    with pytest.raises(NewspopError, match="file0:2: a quote is left open"):
        files.read(table.replace(",", delimiter))


def test_ids_that_a_spreadsheet_rounded_are_not_merged(files):
    assert files.ids("id,count\n1.48E+18,1\n1477150135478071296.0,1\n1e10,1\n") == ["1e10"]
    assert ["may have been rounded" in report for report in files.reports] == [True, True]


@pytest.mark.parametrize("cell", ['["a b", "it\'s"]', "['a b', \"it's\"]", "['a b'\n \"it's\"]"], ids=repr)
def test_lists_of_topics_as_pandas_writes_them(files, cell):
    table = pd.DataFrame({"id": [1, 2], "title": "Title", "topic": [cell, "[]"]})
    assert [event.topics for event in files.read(table.to_csv())] == [["a b", "it's"]]
    assert "topic is required" in files.reports[0]


def test_ids_that_pandas_wrote_as_floats_are_integers(files):
    assert files.ids("id,count\n7.0,1\n7.5,1\n", [{"id": 8.0, "count": 1}]) == ["7", "7.5", "8"]


def test_accents_make_one_topic_however_they_are_stored(files):
    assert files.read([row("a", topic=["Caf\u00e9", "cafe\u0301"])])[0].topics == ["caf\u00e9"]


def test_a_json_array_is_named_as_the_cause(files):
    with pytest.raises(NewspopError, match="one JSON array"):
        files.read(json.dumps([row("a")], indent=2))


def test_strict_stops_at_the_first_bad_row(files):
    files.reader.strict = True
    with pytest.raises(NewspopError, match="file0:1: not a JSON object"):
        files.read(BAD_JSON_LINES)


@pytest.mark.parametrize(
    "bad", [{"id": "untitled", "topic": "news"}, row("a", count="many")], ids=["incomplete", "unreadable"]
)
def test_bad_rows_are_met_in_the_order_of_the_file(files, bad):
    files.read([bad, {"id": "b", "count": "many"}, row("good")])
    assert files.bad_lines() == [1, 2]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no usable row"),
        ("id,title,topic\n", "no usable row"),
        ("id,title,topic\na,,news\n", "no usable row"),
        ("name,score\na,1\n", "a column named id or url"),
        (b"\x89PNG\r\n\x1a\n\x00\x00", "expected JSON Lines"),
        (b"PK\x03\x04\x14\x00", "save the sheet as CSV"),
        ("id,title,Title\n", "two columns named title"),
        (gzip.compress(GOOD * 50, mtime=0)[:-12], "ended before"),
        ([row("a", newspop_format=2)], "format 2.*upgrade newspop"),
    ],
    ids=["empty", "header", "bad rows", "other table", "image", "xlsx", "column twice", "cut gzip", "newer format"],
)
def test_a_file_that_cannot_be_used_is_an_error_that_names_it(files, content, message):
    with pytest.raises(NewspopError, match=f"file1: .*{message}"):
        files.read([row("fine", newspop_format=1)], content)


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_parquet_and_unicode_text_give_what_a_clean_csv_does(files, pack):
    table = pd.DataFrame(
        {
            "ID": [1, 2],
            "Topic": "news",
            "Title": ["Café", "Two"],
            "Published at": pd.to_datetime([iso(0), iso(HOUR)]),
            "Count": [5, None],
        }
    )

    def read(content):
        return [msgspec.structs.replace(event, origin=None) for event in files.read(pack(content))]

    clean = read(table.to_csv(index=False).encode())
    assert len(clean) == 3
    assert read(table.to_parquet()) == clean
    assert read(table.to_csv(index=False, sep="\t", lineterminator="\r\n").encode("utf-16")) == clean


def test_a_parquet_file_that_is_cut_short_is_one_line(files):
    with pytest.raises(NewspopError, match=r"file0: .*Parquet"):
        files.read(pd.DataFrame({"id": [1]}).to_parquet()[:-20])


def test_parquet_types_that_data_frames_write(files):
    moment = pd.Timestamp(iso(0)).tz_convert("Asia/Kolkata") + pd.Timedelta(7, "ns")
    table = {
        "Story": [{"guid": "a", "at": moment}],
        "title": [b"Caf\xc3\xa9"],
        "topic": [["tech", "news"]],
        "source": pd.Categorical(["Gazette"]),
        "count": [Decimal("1.234")],
    }
    files.reader.mapping = FieldMapping({"id": ["Story.guid"], "published_at": ["Story.at"]})
    news, reading = files.read(pd.DataFrame(table).to_parquet())
    assert (news.id, news.title, news.source, news.published, reading.value) == ("a", "Café", "Gazette", START, 1.234)
    assert sorted(news.topics) == ["news", "tech"]


def test_a_row_in_a_legacy_encoding_says_how_to_save_it(files):
    assert files.ids("id,title,topic\na,Café,news\nb,Plain,news\n".encode("cp1252")) == ["b"]
    assert "save as CSV UTF-8" in files.reports[0]


def test_a_history_with_other_names_for_title_and_topic_is_not_taken_for_feedback(files):
    with pytest.raises(NewspopError, match="no usable row"):
        files.read("id,name,section,published_at,count\na,Title,news,2024-01-01,5\n")
    assert "title is required" in files.reports[0]


def test_a_parquet_list_in_the_delta_encoding(files):
    table = pd.DataFrame({"id": [1], "title": "Title", "topic": [["news"]]})
    content = table.to_parquet(use_dictionary=False, column_encoding={"topic.list.element": "DELTA_BYTE_ARRAY"})
    assert files.read(content)[0].topics == ["news"]
