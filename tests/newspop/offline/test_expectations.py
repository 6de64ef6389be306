import asyncio
import json
from pathlib import Path

import pytest

import newspop
from newspop_stream.errors import NewspopError
from tests.in_process import refusal, run

HISTORY = "id,title,topic,published_at,count\na,First,tech,2024-01-01,1234567\nb,Second,tech,2024-01-01,7\n"
CHECK = ("replay", "history.csv", "--expect", "boards.txt")


@pytest.fixture(autouse=True)
def _history():
    Path("history.csv").write_text(HISTORY)


def test_expected_boards_are_written_matched_and_diffed():
    assert "--update writes it" in refusal(*CHECK)
    run(*CHECK, "--update")
    assert "match" in run(*CHECK).stderr

    Path("history.csv").write_text(HISTORY.replace("1234567", "1234568"))
    changed = [line.split() for line in run(*CHECK, status=1).stdout.splitlines()[2:] if line[0] in "+-"]
    assert changed == [["-", "1234567", "observed", "a", "First"], ["+", "1234568", "observed", "a", "First"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_that_was_saved_on_windows_still_matches(encoding):
    run(*CHECK, "--update")
    Path("boards.txt").write_bytes((Path("boards.txt").read_text() + "\n").replace("\n", "\r\n").encode(encoding))
    assert "match" in run(*CHECK).stderr


def test_update_does_not_replace_a_recording_named_by_mistake():
    assert "other than boards" in refusal("replay", "history.csv", "--expect", "history.csv", "--update")
    assert Path("history.csv").read_text() == HISTORY


@pytest.mark.parametrize(("arguments", "message"), [({"k": 0}, "at least 1"), ({"until": "soon"}, "until: 'soon'")])
def test_python_names_a_bad_argument(arguments, message):
    with pytest.raises(ValueError, match=message):
        newspop.replay("history.csv", **arguments)


def test_a_diff_prints_whatever_the_locale(newspop):
    Path("boards.txt").write_text("[café]", "utf-8")
    assert "-[café]" in newspop(*CHECK, status=1, env={"PYTHONIOENCODING": "ascii"}).stdout


def test_python_gives_what_the_command_prints():
    printed = json.loads(run("replay", "history.csv", "--json", "--until", "2024-01-02", "-k", 1).stdout)
    assert newspop.replay("history.csv", until="2024-01-02", k=1) == printed
    assert [item["state"] for item in printed["tech"]] == ["predicted"]


def test_python_stops_at_a_bad_row():
    Path("history.csv").write_text(HISTORY + "c,,tech,2024-01-01,1\n")
    with pytest.raises(NewspopError, match=r"history\.csv:4: title is required"):
        newspop.replay("history.csv")


def test_python_works_inside_an_event_loop_as_in_a_notebook():
    async def cell():
        return newspop.replay("history.csv")

    assert asyncio.run(cell()) == newspop.replay("history.csv")
