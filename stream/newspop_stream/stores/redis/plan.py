"""A commit, spelled out as the Redis commands that commit.lua runs."""

import os
from collections.abc import Mapping
from itertools import chain
from typing import Any

import msgspec

from newspop_stream.stores import keys
from newspop_stream.stores.protocol import MAX_OUTBOX_BYTES, MAX_QUEUED_EXAMPLES, Commit
from newspop_stream.times import format_time

_TURN_MILLISECONDS = 1000
Command = tuple[str, str | bool, list[str]]
"""A name, a key (False where the arguments are the keys) and arguments."""


def encode_plan(commit: Commit, prefix: str, writer: str, insist: bool) -> bytes:
    """`prefix` ends in a colon. Everything goes as text: Redis's Lua has no MessagePack binary type."""
    plan: dict[str, Any] = {
        "starts": {
            update.partition: "" if update.start is None else str(update.start) for update in commit.offset_updates
        },
        "last_write": commit.last_write,
        "this_write": os.urandom(8).hex(),
        "writer": writer,
        "insist": insist,
        "turn_ms": _TURN_MILLISECONDS,
        "clock": str(commit.clock),
        "clock_read": str(commit.clock_read),
        "max_outbox_bytes": MAX_OUTBOX_BYTES,
        "clock_text": format_time(commit.clock),
        "since": str(commit.since),
        "commands": [command for command in _commands(commit, prefix) if command[2]],
        "typical": {name: str(amount) for name, amount in commit.typical.items()},
        "earliest": [(prefix + keys.day_key(day), name, str(time)) for (day, name), time in commit.earliest.items()],
        "topics": {topic: prefix + keys.board_key(keys.TOP, topic) for _, topic in commit.boards},
    }
    return msgspec.msgpack.encode(plan)


def encode_expected(commit: Commit, prefix: str) -> bytes:
    values = [False if value is None else value.decode() for value in commit.expected.values()]
    return msgspec.msgpack.encode([[prefix + key for key in commit.expected], values])


def _commands(commit: Commit, prefix: str) -> list[Command]:
    written: list[str] = []
    for key, value in commit.records.items():
        if value is not None:
            written += (prefix + key, value.decode())
    heard = {f"{hour} {int(is_total)} {platform}": hour for platform, is_total, hour in commit.heard}
    offsets = {update.partition: str(update.end) for update in commit.offset_updates}
    times = {update.partition: str(update.time) for update in commit.offset_updates}
    last_records = {
        update.partition: " ".join(str(part) for part in update.last_record if part is not None)
        for update in commit.offset_updates
        if update.last_record
    }
    commands: list[Command] = [
        ("HSET", prefix + keys.OFFSETS, list(chain(*offsets.items()))),
        ("HSET", prefix + keys.TIMES, list(chain(*times.items()))),
        ("HSET", prefix + keys.LAST_RECORDS, list(chain(*last_records.items()))),
        ("HSET", prefix + keys.STATS, list(chain(*commit.gauges.items()))),
        ("MSET", False, written),
        ("DEL", False, [prefix + key for key, value in commit.records.items() if value is None]),
        *_sorted_set(prefix + keys.DUE, commit.due),
        *_sorted_set(prefix + keys.HEARD, heard),
        ("ZREMRANGEBYSCORE", prefix + keys.HEARD, ["-inf", f"({commit.oldest_hour}"]),
    ]
    for (board, topic), scores in commit.boards.items():
        commands += _sorted_set(prefix + keys.board_key(board, topic), scores)
    commands += [("HINCRBY", prefix + keys.STATS, [name, str(amount)]) for name, amount in commit.stats.items()]
    for (day, name), gain in commit.daily.items():
        commands.append(("HINCRBYFLOAT", prefix + keys.day_key(day), [name, f"{gain:.6f}"]))
    days: dict[str, float | None] = {str(day): day for day, _ in chain(commit.daily, commit.earliest)}
    commands += _sorted_set(prefix + keys.DAYS, days | dict.fromkeys(map(str, commit.forgotten_days)))
    commands.append(("DEL", False, [prefix + keys.day_key(day) for day in commit.forgotten_days]))
    trim = ["MAXLEN", "~", str(MAX_QUEUED_EXAMPLES), "*", "example"]
    commands += [("XADD", prefix + keys.EXAMPLES, [*trim, example.decode()]) for example in commit.examples]
    return commands


def _sorted_set(key: str, scores: Mapping[str, float | None]) -> list[Command]:
    gone = []
    if None in scores.values():
        gone = [member for member, score in scores.items() if score is None]
        scores = {member: score for member, score in scores.items() if score is not None}
    # A JSON encoder prints a list of floats exactly, and several times faster than repr or Lua.
    printed = msgspec.json.encode(list(scores.values()))[1:-1].decode().split(",") if scores else []
    pairs = printed * 2  # Score, member, score, member, ...
    pairs[::2] = printed
    pairs[1::2] = scores
    return [("ZREM", key, gone), ("ZADD", key, pairs)]
