import json
import os
from datetime import UTC, datetime
from pathlib import Path

import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from newspop_stream.errors import NewspopError
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.times import format_time
from tests.in_process import refusal, run
from tests.newspop.files.conftest import reusing_files


def table(column, cells, delimiter=";"):
    other = "count" if column == "observed_at" else "position"
    rows = [("id", other, column), *((number, 1, f'"{cell}"') for number, cell in enumerate(cells))]
    return "".join(delimiter.join(map(str, row)) + "\n" for row in rows)


def in_file_order(files, text):
    return sorted(files.read(text), key=lambda event: event.origin.offset)


def values(files, cells, delimiter=";"):
    return [event.value for event in in_file_order(files, table("delta", cells, delimiter))]


def days(files, cells):
    return [format_time(event.observed)[:10] for event in in_file_order(files, table("observed_at", cells))]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01/02/2021", "2021-03-04", "13/02/2021"], ["2021-02-01", "2021-03-04", "2021-02-13"]),
        (["2/13/21 1:05 PM", "1/2/21 1:05 PM"], ["2021-02-13", "2021-01-02"]),
        (["10:00 01.02.2021", "10:00 28.02.2021"], ["2021-02-01", "2021-02-28"]),
        (["13/02/2021", "02/13/2021", "02/02/2021"], ["2021-02-13", "2021-02-13", "2021-02-02"]),
    ],
)
def test_other_rows_settle_the_order_of_a_date(files, cells, expected):
    assert days(files, cells) == expected
    assert files.reports == []


@pytest.mark.parametrize("delimiter", [",", ";"])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234", "7", "1,234,567"], [1234, 7, 1234567]),
        (["1,234", "2,5"], [1.234, 2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.234", "1.234.567"], [1234, 1234567]),
        (["2.5", "1.234", "1,234"], [2.5, 1.234, 1234]),
        (["-1.234", "1.234,5"], [-1234, 1234.5]),
        (["1,234", "0,125"], [1.234, 0.125]),
        (["9,876", "15.5K"], [9876, 15500]),
        (["9.876", "1,234 Mio.", "15,5 Tsd."], [9876, 1234000, 15500]),
    ],
)
def test_other_rows_settle_the_decimal_mark(files, cells, expected, delimiter):
    assert values(files, cells, delimiter) == expected


def test_with_no_evidence_a_point_is_decimal_only_where_commas_part_the_cells(files):
    assert values(files, ["2.056", "7"], ",") == [2.056, 7]
    with pytest.raises(NewspopError, match=r"file0: '2\.056' on line 2 .* no other row .*--decimal-mark"):
        values(files, ["2.056", "7"])


def test_a_file_that_nothing_settles_stops(files):
    with pytest.raises(NewspopError, match=r"'01/02/2021' on line 3 could be day/month .*--date-order"):
        days(files, ["2021-01-20", "01/02/2021", "03/03/2021", "13 Feb 2021", "31/02/2021"])


@pytest.mark.parametrize("place", range(3))
def test_a_file_that_contradicts_itself_stops_wherever_the_doubt_is(files, place):
    cells = ["13/02/2021", "02/14/2021"]
    cells.insert(place, "01/02/2021")
    with pytest.raises(NewspopError, match=r"'01/02/2021' .* both ways, in '13/02/2021' .* and '02/14/2021'"):
        days(files, cells)


def test_two_doubts_and_a_bad_row_between_are_each_met_once(files):
    rows = "a;1;01/02/2021\nb;many;\nc;1,234;\nd;1;13/02/2021\ne;1.234;\nf;2,5;\n"
    events = in_file_order(files, "id;count;observed_at\n" + rows)
    assert [(event.target, event.value) for event in events] == [
        ("a", 1),
        ("c", 1.234),
        ("d", 1),
        ("e", 1234),
        ("f", 2.5),
    ]
    assert files.bad_lines() == [3]


def test_a_row_may_settle_itself(files):
    (event,) = files.read("id,title,topic,published_at,updated_at\na,Title,news,01/02/2021,13/02/2021\n")
    assert format_time(event.published) == "2021-02-01T00:00:00Z"


def test_each_file_has_its_own_style(files):
    events = files.read(table("delta", ["1,234", "2,5"]), table("delta", ["1,234", "2.5"]))
    assert [event.value for event in events] == [1.234, 2.5, 1234, 2.5]


def test_a_pipe_is_settled_too(files):
    read, write = os.pipe()
    with open(read), open(write, "w") as pipe:  # noqa: PTH123
        pipe.write(table("delta", ["1.234", "2,5"]))
        pipe.close()
        assert [event.value for event in files.reader.events(Path(f"/dev/fd/{read}"))] == [1234, 2.5]


def test_recorded_messages_are_read_alone_as_the_workers_read_them(files):
    recorded = {"id": "a", "received_at": "2024-01-01", "newspop_format": 1}
    rows = [recorded | {"count": count} for count in ("1,234", "2,5", "1.234")]
    assert [event.value for event in files.read(rows)] == [2.5, 1.234]
    assert files.bad_lines() == [1]
    files.reader.mapping = FieldMapping(style={"decimal-mark": "point"})
    assert files.read(rows)[0].value == 1234


def test_options_say_what_the_file_does_not():
    Path("history.csv").write_text('id,title,topic,published_at,count\na,Title,news,01/02/2021,"1,234"\n')
    assert "--date-order" in refusal("replay", "history.csv")
    assert "--decimal-mark" in refusal("replay", "history.csv", "--date-order", "mdy")
    Path("newspop.toml").write_text('decimal-mark = "point"')
    (item,) = json.loads(run("replay", "history.csv", "--date-order", "mdy", "--json").stdout)["news"]
    assert (item["published_at"], item["score"]) == ("2021-01-02T00:00:00Z", 1234)


@reusing_files
@given(
    st.lists(st.datetimes(datetime(2000, 1, 1), datetime(2023, 1, 1), timezones=st.just(UTC)), max_size=5),  # noqa: DTZ001
    st.sampled_from(["%d/%m/%Y %H:%M", "%m/%d/%Y %I:%M %p", "%d.%m.%y", "%m-%d-%Y", "%d %b %Y", "%Y/%m/%d"]),
)
def test_any_dates_in_one_style_read_back(files, moments, spelling):
    moments = [*moments, datetime(2021, 2, 13, tzinfo=UTC)]
    assert days(files, [moment.strftime(spelling) for moment in moments]) == [str(m.date()) for m in moments]


@reusing_files
@given(
    st.lists(st.tuples(st.integers(-(10**10), 10**10), st.integers(0, 4)), max_size=5),
    st.sampled_from([",.", ".,", " ,", "\u00a0,", "'."]),
)
def test_any_numbers_in_one_style_read_back(files, numbers, marks):
    written = [f"{digits / 10**places:,.{places}f}" for digits, places in [*numbers, (25, 1)]]
    cells = [text.translate(str.maketrans(",.", marks)) for text in written]
    assert values(files, cells) == [float(text.replace(",", "")) for text in written]


@pytest.mark.parametrize("form", ["{} {}", "{},{}", "{}; {}", "{}|{}", "{} | {}", "['{}','{}']", '["{}", "{}"]'])
def test_aliases_in_one_cell(files, form):
    cell = form.format("https://example.org/a,1.html", "https://example.org/b")
    [event] = files.read(f"id\ttitle\ttopic\taliases\n1\tBridge\ttown\t{cell}\n")
    assert event.aliases == ["example.org/a,1.html", "example.org/b"]


@pytest.mark.parametrize("kind", [int, float, str])
def test_compact_times_and_abbreviated_numbers_in_parquet(files, tmp_path, kind):
    columns = {"id": ["a", "b"], "count": ["15.5K", "1.2M"], "observed_at": [kind(2021010516), kind(202101051630)]}
    parquet.write_table(pyarrow.table(columns), tmp_path / "counts")
    events = files.read((tmp_path / "counts").read_bytes())
    assert [(event.value, format_time(event.observed)) for event in events] == [
        (15_500, "2021-01-05T16:00:00Z"),
        (1_200_000, "2021-01-05T16:30:00Z"),
    ]
