"""The command line in the test's own process, which saves importing scikit-learn for every command."""

import csv
import io
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess
from unittest.mock import patch

import pytest

from newspop.cli import main


def run(*arguments, status=0):
    command, out, err = ["newspop", *map(str, arguments)], io.StringIO(), io.StringIO()
    with patch("sys.argv", command), redirect_stdout(out), redirect_stderr(err), pytest.raises(SystemExit) as stop:
        main()
    code = stop.value.code
    if isinstance(code, str):
        print(code, file=err)
        code = 1
    assert code == status, err.getvalue()
    return CompletedProcess(command, code, out.getvalue(), err.getvalue())


def refusal(*arguments):
    """The one line that a failing command prints."""
    result = run(*arguments, status=1)
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    return line


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))
