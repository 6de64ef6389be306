import subprocess
import sys

LONG = 200_000

READ_BESIDE_OTHER_CODE = """
import csv, sys
from pathlib import Path

csv.field_size_limit(1000)
from newspop.files.rows import read_rows

for _, row in read_rows(Path(sys.argv[1]), lambda size: None):
    print(len(row["headline"]), csv.field_size_limit())
"""


def test_a_long_cell_is_read_and_the_programs_own_limit_stays(tmp_path):
    table = tmp_path / "news.csv"
    table.write_text(f"id,headline\na,{'x' * LONG}\n")
    printed = subprocess.check_output([sys.executable, "-c", READ_BESIDE_OTHER_CODE, table], text=True)
    assert printed == f"{LONG} 1000\n"
