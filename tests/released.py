"""The code of another commit, to make data with or to measure against."""

import subprocess

from tests.servers import ROOT

RELEASED = "c5a9994"
"""It writes format 1 of everything."""


def environment_of(commit, folder):
    """Unpacks the commit. In this environment, `python -m newspop` is its code, anywhere but at our own root."""
    folder.mkdir(parents=True, exist_ok=True)
    archive = subprocess.run(["git", "-C", ROOT, "archive", commit], capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return {"PYTHONPATH": ":".join(str(folder / package) for package in (".", "stream", "models"))}
