"""Input past each limit, and bombs, in a process that has little memory and processor time to spare."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.in_process import run

# The caps are set once the libraries are loaded, so they measure the reading alone.
CAPPED = """
import resource, sys
import psutil, pyarrow.compute
import newspop.offline.checking, newspop.files.parquet
from newspop.cli import main

resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + 500_000_000,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))
main()
"""
GOOD = {"id": "good", "title": "Title", "topic": "news"}
BOMB = "like a compression bomb"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the memory cap is Linux's")


@pytest.fixture(autouse=True)
def _no_memory_reserved_ahead(monkeypatch):
    monkeypatch.setenv("ARROW_DEFAULT_MEMORY_POOL", "system")


def check(content):
    Path("input").write_bytes(content)
    command = [sys.executable, "-c", CAPPED, "check", "input", "--sample", str(10**9)]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode in (0, 1)
    assert "Traceback" not in result.stderr, result.stderr
    return result.stdout


def gzip_bomb(start, repeated):
    """Ten gigabytes. Gzip files may be joined, so it is packed only once."""
    return gzip.compress(start) + gzip.compress(repeated * (10_000_000 // len(repeated))) * 1000


def as_parquet(columns, groups=1, **options):
    table, out = pa.table(columns), pa.BufferOutputStream()
    with parquet.ParquetWriter(out, table.schema, compression="zstd", store_schema=False, **options) as writer:
        for _ in range(groups):
            writer.write_table(table)
    return out.getvalue().to_pybytes()


def repeated(text, times):
    return pa.DictionaryArray.from_arrays(np.zeros(times, "int32"), [text])


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (GOOD | {"title": "x" * 1_000_000}, "over 1 MB"),
        (GOOD | {"id": "x" * 2049}, "at most 2048 characters"),
        (GOOD | {"topic": "x" * 201}, "over 200 characters"),
        (GOOD | {"topic": list(map(str, range(100_000)))}, "at most 100 topics"),
        ({"id": "a", "count": -1}, "cannot be negative"),
        ({"id": "a", "count": 10**15 + 1}, "less than or equal to 1000000000000000"),
        ({"id": "a", "delta": float("inf")}, "delta: "),
        ({"id": "a", "count": "1" + ",000" * 200_000}, "count: "),
        (GOOD | {"published_at": "1 " * 400_000}, "is not a time"),
        (GOOD | {"topic": "['a'" + " " * 900_000}, "a list must look like"),
        ('{"id": "a", "count": ' + "9" * 900_000 + "}", "number out of range"),
        ('{"id": "a", "x": ' + "[" * 400_000 + "]" * 400_000 + "}", "recursion limit"),
        ('{"a":' * 150_000 + "1" + "}" * 150_000, "recursion limit"),
    ],
    ids=lambda value: value if len(str(value)) < 50 else "",
)
def test_a_row_past_a_limit_is_refused_alone(row, reason):
    report = check(f"{row if isinstance(row, str) else json.dumps(row)}\n{json.dumps(GOOD)}\n".encode())
    assert "news: 1 event" in report
    assert "bad: 1\n  input:1: " in report
    assert reason in report


@pytest.mark.parametrize(
    ("start", "repeated", "reason"),
    [
        (b'{"id": "', b"x", BOMB),
        (b"id,count\na,", b"1", BOMB),
        (json.dumps(GOOD).encode(), b"\n", BOMB),
        (b"id,count\na,1", b"\r", BOMB),
        (b"id,count\n", b'"a\n",', "over 1 MB"),
        (b"id,count,note\n", b"a,1," + b"x" * 900_000 + b"\n", BOMB),
        (b"PAR1", b"\0", BOMB),
    ],
    ids=["one JSON line", "one table line", "blank JSON lines", "blank table lines", "one row", "fat rows", "Parquet"],
)
def test_a_gzip_bomb_is_refused(start, repeated, reason):
    assert reason in check(gzip_bomb(start, repeated))


@pytest.mark.parametrize(
    "bomb",
    [
        lambda: as_parquet({"id": ["a"], "title": ["x" * 150_000_000]}, write_statistics=False),
        lambda: as_parquet({"id": repeated("x" * 900_000, 100_000)}),
        lambda: as_parquet({"id": repeated("x" * 50_000_000, 1000)}),
        lambda: as_parquet({"id": np.zeros(1_000_000, "int8")}, groups=30),
        lambda: as_parquet({"id": pa.ListArray.from_arrays([0, 20_000_000], np.zeros(20_000_000, "int8"))}),
        lambda: as_parquet({"topic": pa.ListArray.from_arrays([0, 100_000], repeated("x" * 900_000, 100_000))}),
    ],
    ids=["one cell", "a long cell repeated", "a huge cell repeated", "rows", "one list", "a list of long cells"],
)
def test_a_parquet_bomb_is_refused(bomb):
    assert BOMB in check(bomb())


def test_a_parquet_row_over_one_megabyte_is_refused_alone_even_if_nested():
    report = check(as_parquet({"id": [1, 2], "count": [1, 1], "notes": [["x" * 600_000] * 2, []]}))
    assert "feedback: 1 total" in report
    assert "input:1: the event is over 1 MB" in report


def test_a_header_of_a_hundred_thousand_columns_is_read():
    header = ",".join(["id", "count", *(f"c{number}" for number in range(100_000))])
    assert "feedback: 1 total" in check(f"{header}\na,1\n".encode())


def test_the_platform_past_the_limit_is_refused_alone():
    readings = [{"id": "good", "count": 1, "platform": f"p{number}"} for number in range(101)]
    Path("input").write_text("\n".join(map(json.dumps, [GOOD, *readings])))
    result = run("replay", "input", "--json")
    assert json.loads(result.stdout)["news"][0]["count"] == 100
    assert "input:102: " in result.stderr
    assert "100 platforms" in result.stderr
