"""What every store must do."""

import asyncio
import random

import pytest

from newspop_stream.errors import Fenced
from newspop_stream.stores.protocol import Commit, OffsetUpdate, StreamState


def everything(**changes):
    """A commit that writes something of every kind."""
    parts = {
        "clock": 5000,
        "since": 1000,
        "offset_updates": [OffsetUpdate("p", None, 3, 6000)],
        "expected": {"item:a": None},
        "records": {"item:a": b'{"id":"a"}'},
        "due": {"item:a": 7000},
        "boards": {("top", "x"): {"a": 1.5}, ("hot", "x"): {"a": 2.5}},
        "stats": {"waiting": 2},
        "typical": {"items:topic:x": 1},
        "heard": [("a platform", True, 9)],
        "examples": [b"{}"],
    }
    return Commit(**parts | changes)


@pytest.fixture
def contents(store, run):
    return lambda: {
        "progress": run(store.progress())._replace(last_write=""),
        "records": run(store.records(["item:a", "item:b"])),
        "due": run(store.due(10**13, None)),
        "boards": [run(store.ranked(board, ["x"], 10)) for board in ("top", "hot")],
        "topics": run(store.topics()),
        "stats": run(store.stats()),
        "typical": run(store.typical(["items:topic:x", "unknown"])),
        "examples": run(store.examples(100_000))[1],
    }


def test_a_new_store_is_empty(contents):
    assert contents() == {
        "progress": StreamState(0, None, {}, {}, [], 0, []),
        "records": [None, None],
        "due": [],
        "boards": [[], []],
        "topics": [],
        "stats": {},
        "typical": {},
        "examples": [],
    }


def test_a_commit_writes_everything(store, run, contents):
    assert run(store.commit(everything())) == []
    assert contents() == {
        "progress": StreamState(5000, 1000, {"p": 3}, {"p": 6000}, [("a platform", True, 9)], 2, []),
        "records": [b'{"id":"a"}', None],
        "due": ["item:a"],
        "boards": [["a"], ["a"]],
        "topics": ["x"],
        "stats": {"waiting": "2", "clock": "1970-01-01T00:00:05Z"},
        "typical": {"items:topic:x": 1},
        "examples": [b"{}"],
    }


@pytest.mark.parametrize("insist", [False, True])
def test_a_conflict_names_the_changed_records_and_writes_nothing(store, run, contents, insist):
    run(store.commit(Commit(1, 1, records={"new": b"1", "changed": b"2", "same": b"3"})))
    before = contents()
    expected = {"new": None, "changed": b"1", "same": b"3", "gone": b"4", "absent": None}
    assert run(store.commit(everything(expected=expected), insist=insist)) == ["new", "changed", "gone"]
    assert contents() == before


@pytest.mark.parametrize(("partition", "start"), [("q", None), ("q", 2), ("q", 4), ("unread", 0)])
def test_a_move_from_the_wrong_offset_is_fenced_and_writes_nothing(store, run, contents, partition, start):
    run(store.commit(Commit(1, 1, [OffsetUpdate("q", None, 3, 1)])))
    before = contents()
    with pytest.raises(Fenced, match=partition):
        run(
            store.commit(
                everything(offset_updates=[OffsetUpdate("p", None, 1, 2), OffsetUpdate(partition, start, 9, 2)])
            )
        )
    assert contents() == before


def test_offsets_are_exact_beyond_the_precision_of_a_float(store, run):
    run(store.commit(Commit(1, 1, [OffsetUpdate("p", None, 2**60 + 1, 1)])))
    with pytest.raises(Fenced):
        run(store.commit(Commit(1, 1, [OffsetUpdate("p", 2**60, 0, 1)])))
    assert run(store.progress()).offsets == {"p": 2**60 + 1}


def test_the_clock_only_rises_and_the_start_only_falls(store, run):
    for clock, since in [(5, 3), (9, 4), (7, 2), (8, 6)]:
        run(store.commit(Commit(clock, since)))
    assert run(store.progress())[:2] == (9, 2)


def test_a_commit_removes_what_it_sets_to_none_or_zero(store, run, contents):
    run(store.commit(everything()))
    boards = {("top", "x"): {"a": None}, ("hot", "x"): {"a": None}}
    removal = Commit(1, 1, records={"item:a": None}, due={"item:a": None}, boards=boards, oldest_hour=10)
    removal.typical = {"items:topic:x": -1}
    run(store.commit(removal))
    left = contents()
    assert (left["records"], left["boards"]) == ([None, None], [[], []])
    assert (left["due"], left["topics"], left["typical"], left["progress"].heard) == ([], [], {}, [])


def test_due_records_come_soonest_first_and_stay_until_they_are_moved(store, run):
    run(store.commit(Commit(1, 1, due={"c": 10, "b": 20, "a": 20, "moved": 5, "later": 30})))
    run(store.commit(Commit(1, 1, due={"moved": 25})))
    assert run(store.due(10, None)) == []
    assert run(store.due(30, 2)) == ["c", "a"]
    assert run(store.due(30, None)) == ["c", "a", "b", "moved"]


def test_scores_keep_every_digit(store, run):
    scores = {"a": 0.1 + 0.2, "b": 0.3, "c": 1e15, "d": 1e15 - 0.125, "e": 1e-300, "f": 0}
    run(store.commit(Commit(1, 1, boards={("top", "x"): scores})))
    assert "".join(run(store.ranked("top", ["x"], 10))) == "cdabef"
    assert "".join(run(store.ranked("top", ["x"], 2))) == "cd"


def test_names_and_values_may_hold_any_text(store, run):
    odd = 'ñ:\x00 "*\r\n😀'
    run(store.commit(Commit(1, 1, records={f"item:{odd}": odd.encode()}, boards={("top", odd): {odd: 1}})))
    assert (run(store.topics()), run(store.ranked("top", [odd], 1))) == ([odd], [odd])
    assert run(store.records([f"item:{odd}"])) == [odd.encode()]
    assert run(store.commit(Commit(1, 1, expected={f"item:{odd}": odd.encode()}))) == []


def test_a_large_commit_is_checked_and_written_whole(store, run):
    size = 10_001
    records = {f"item:{number}": b"%d" % number for number in range(size)}
    board = {("top", "x"): {str(number): number for number in range(size)}}
    due = {key: number for number, key in enumerate(records)}
    assert run(store.commit(Commit(1, 1, (), dict.fromkeys(records), records, due, board))) == []
    assert run(store.records(list(records))) == list(records.values())
    assert run(store.ranked("top", ["x"], size + 1)) == list(board["top", "x"])[::-1]
    assert run(store.due(size, None)) == list(records)

    stale = [f"item:{number}" for number in (0, 3999, 4000, size - 1)]
    assert run(store.commit(Commit(1, 1, expected=records | dict.fromkeys(stale, b"stale")))) == stale

    nothing, no_board = dict.fromkeys(records), {("top", "x"): dict.fromkeys(board["top", "x"])}
    assert run(store.commit(Commit(1, 1, (), records, nothing, nothing, no_board))) == []
    assert set(run(store.records(list(records)))) == {None}
    assert (run(store.due(size, None)), run(store.topics())) == ([], [])


def test_boards_merge_in_the_order_of_zrevrange_and_follow_changes(store, run):
    def change(x, y):
        run(store.commit(Commit(5000, 1000, boards={("top", "x"): x, ("top", "y"): y})))
        return run(store.ranked("top", ["x", "y", "unknown"], 4)), run(store.board_sizes())

    assert change({"a": 3, "é": 2, "b": 1, "c": 0}, {"a": 3, "z": 2}) == (["a", "é", "z", "b"], {"x": 4, "y": 2})
    assert change({"a": None, "c": 9}, {"a": None, "z": None}) == (["c", "é", "b"], {"x": 3})
    assert change({}, {"new": 5}) == (["c", "new", "é", "b"], {"x": 3, "y": 1})
    assert run(store.ranked("top", [], 4)) == []


@pytest.mark.parametrize("k", [1, 7, 60, 1000])
def test_many_boards_merge_exactly(store, run, k):
    rng = random.Random(k)
    scores = {str(number): rng.randrange(40) / 3 for number in range(300)}
    boards = {("hot", f"t{number}"): dict(rng.sample(sorted(scores.items()), 20)) for number in range(30)}
    run(store.commit(Commit(5000, 1000, boards=boards)))
    expected = sorted(set().union(*boards.values()), key=lambda item_id: (scores[item_id], item_id), reverse=True)
    assert run(store.ranked("hot", [topic for _, topic in boards], k)) == expected[:k]


def test_hundreds_can_read_at_once(store, run):
    async def crowd():
        return await asyncio.gather(*(store.topics() for _ in range(300)))

    assert run(crowd()) == [[]] * 300


def test_ranked_ids_gives_a_whole_board_in_steps(store, run):
    async def steps(topic):
        return [ids async for ids in store.ranked_ids(topic, 50)]

    board = {str(number): float(number) for number in range(1000)}
    run(store.commit(everything(boards={("top", "x"): board})))
    found = run(steps("x"))
    assert {item_id for ids in found for item_id in ids} == set(board)
    assert len(found) > 1
    assert not any(run(steps("unknown")))
