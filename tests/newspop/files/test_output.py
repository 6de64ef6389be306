import gzip

import pytest

from newspop.files.output import csv_rows, replacing
from newspop_stream.errors import NewspopError


def test_a_failed_run_leaves_the_old_file_as_it_was(tmp_path):
    path = tmp_path / "scores.csv"
    path.write_text("old")

    def fail_midway():
        with csv_rows(path, ["id"]) as write:
            write([["a"]])
            raise NewspopError("stopped")

    with pytest.raises(NewspopError, match="stopped"):
        fail_midway()
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_a_name_ending_in_gz_is_compressed(tmp_path):
    with csv_rows(tmp_path / "scores.csv.gz", ["id", "score"]) as write:
        write([("a,é", None)])
    assert gzip.decompress((tmp_path / "scores.csv.gz").read_bytes()).decode() == 'id,score\r\n"a,é",\r\n'


def test_a_missing_folder_is_named(tmp_path):
    with (
        pytest.raises(NewspopError, match=r"cannot write .*missing/out"),
        replacing(tmp_path / "missing/out"),
    ):
        pass
