import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from newspop.files.output import as_text, csv_rows
from newspop.files.rows import read_rows
from newspop_stream.errors import NewspopError
from newspop_stream.messages.mapping import FieldMapping
from tests.newspop.files.conftest import reusing_files

cells = st.text("ab é催=-'\",;\t|\r\n{", min_size=1).filter(lambda cell: cell[0] not in " '")
tables = st.lists(st.builds(lambda id, title: {"id": id, "title": title}, cells, cells), min_size=1, max_size=4)
HISTORY = pd.DataFrame(
    {"id": [1, 2], "title": ['A "b"', "c\nd"], "topic": "x", "published_at": "13/2/21", "count": 1.5}
)


def rows_in(path):
    return [row for _, row in read_rows(path, lambda size: None)]


@reusing_files
@given(tables, st.sampled_from(",;\t|"), st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]), st.booleans())
def test_any_table_reads_back(tmp_path, rows, delimiter, encoding, packed):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([rows[0], *(row.values() for row in rows)])
    (tmp_path / "table").write_bytes((gzip.compress if packed else bytes)(text.getvalue().encode(encoding)))
    assert rows_in(tmp_path / "table") == rows


@reusing_files
@given(tables)
def test_what_we_write_reads_back(tmp_path, rows):
    with csv_rows(tmp_path / "table", ["id", "title"]) as write:
        write([as_text(cell) for cell in row.values()] for row in rows)
    assert rows_in(tmp_path / "table") == rows


@reusing_files
@given(st.lists(st.fixed_dictionaries({"id": st.integers(0, 2**62), "title": st.text(min_size=1)}), min_size=1))
def test_json_lines_and_parquet_read_back(tmp_path, rows):
    (tmp_path / "lines").write_bytes("\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode())
    pd.DataFrame(rows).to_parquet(tmp_path / "parquet")
    assert rows_in(tmp_path / "lines") == rows_in(tmp_path / "parquet") == rows


@reusing_files
@given(st.lists(st.text("ab ,'\\[]é", min_size=1).map(lambda name: f"a{name}b"), min_size=1, unique=True))
def test_any_list_of_topics_that_pandas_writes_reads_back(files, topics):
    (event,) = files.read(pd.DataFrame({"id": [1], "title": "Title", "topic": [topics]}).to_csv())
    assert sorted(event.topics) == sorted(topics)


@pytest.mark.parametrize(
    "whole",
    [
        HISTORY.to_csv().encode(),
        HISTORY.to_csv(sep="\t").encode("utf-16"),
        HISTORY.to_json(orient="records", lines=True).encode(),
        gzip.compress(HISTORY.to_csv().encode(), mtime=0),
        HISTORY.to_parquet(compression=None, store_schema=False),
    ],
    ids=["csv", "utf-16", "jsonl", "gzip", "parquet"],
)
@reusing_files
@given(place=st.floats(0, 1), cut=st.integers(0, 3), added=st.binary(max_size=3))
def test_a_damaged_file_gives_events_or_an_error_that_names_it(files, whole, place, cut, added):
    start = int(place * len(whole))
    try:
        answer = files.read(whole[:start] + added + whole[start + cut :])[0].origin.topic
    except NewspopError as error:
        answer = str(error)
    assert answer.startswith(str(files.folder / "file0"))


@given(st.lists(st.sampled_from(["a", "Story", 0, 2]), max_size=4), st.integers())
def test_any_path_finds_its_value(steps, value):
    nested = value
    for step in reversed(steps):
        nested = {step: nested} if isinstance(step, str) else [None] * step + [nested]
    path = ".".join(map(str, ["top", *steps]))
    assert FieldMapping({"count": [f"{path}.deeper", path]}).renamed({"top": nested})["count"] == value
