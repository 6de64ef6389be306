"""From a ledger to a commit: the records that changed, and what follows for the indexes and counters."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import msgspec

from newspop_stream.engine.working_set import POSTS, Note, WorkingSet, decode_target, decode_top_posts
from newspop_stream.rules.item import Item, hotness
from newspop_stream.rules.settings import Rules
from newspop_stream.rules.targets import TargetRecord
from newspop_stream.rules.top_posts import TopPosts
from newspop_stream.stores.protocol import BOARDS, POST_TOPICS, Commit

_encode_into = msgspec.json.Encoder().encode_into


def write_effects(commit: Commit, working_set: WorkingSet, rules: Rules, stats: Counter[str]) -> None:
    """Fill in the commit. `stats` holds the batch's own counts, and gains the ledger's."""
    moved: list[tuple[Item | None, Item | None]] = []
    post_topics: dict[str, float | None] = {}
    buffer = bytearray()  # Growing a new one for each record would cost as much as filling it.
    # In the order of reading, which is that of the objects in memory.
    for key in filter(working_set.touched.__contains__, working_set.loaded):
        stored, item, old_item = working_set.loaded[key], working_set.items.get(key), working_set.before.get(key)
        old: Item | TargetRecord | TopPosts | None = old_item
        if new := item or working_set.addresses.get(key) or working_set.shelves.get(key):
            _encode_into(new, buffer)
        if (value := bytes(buffer) if new else None) == stored:
            continue
        commit.records[key] = value
        if item or old_item:
            moved.append((old_item, item))
        elif key.startswith(POSTS):
            post_topics[key.removeprefix(POSTS)] = new.posts[0].score if isinstance(new, TopPosts) else None
            old = decode_top_posts(stored) if stored else None
        elif stored:
            old = decode_target(stored)
        if (due := new.due if new else None) != (old.due if old else None):
            commit.due[key] = due
    states = Counter([new.state for _, new in moved if new])
    states.subtract(Counter([old.state for old, _ in moved if old]))
    stats.update({f"items:{state}": amount for state, amount in states.items()})
    stats["unmatched"] += len(working_set.unmatched)
    stats["examples"] += len(working_set.examples)
    commit.expected = working_set.loaded
    commit.boards = _boards(moved, rules) | ({POST_TOPICS: post_topics} if post_topics else {})
    commit.stats = _sums(stats, working_set.stats)
    commit.typical = _sums(Counter(), working_set.typical)
    commit.examples = list(map(msgspec.json.encode, working_set.examples))


def _boards(
    moved: list[tuple[Item | None, Item | None]], rules: Rules
) -> dict[tuple[str, str], dict[str, float | None]]:
    """From items as they were and as they are. A place that stays the same is not written."""
    by_topic: dict[str, tuple[dict[str, float | None], ...]] = defaultdict(lambda: ({}, {}, {}))
    for old, new in moved:
        if old and (old.score is None or not new or new.score is None or old.topics != new.topics):
            for topic in old.topics:
                for board in by_topic[topic]:
                    board[old.id] = None
            old = None
        if new and new.score is not None:
            for topic in new.topics:
                top, hot, rising = by_topic[topic]
                if not old or old.score != new.score or old.published != new.published:
                    top[new.id], hot[new.id] = new.score, hotness(new.score, new.published, rules)
                if not old or old.next_hour != new.next_hour:
                    rising[new.id] = new.next_hour
    named = ((topic, zip(BOARDS, boards, strict=True)) for topic, boards in by_topic.items())
    return {(name, topic): places for topic, boards in named for name, places in boards if places}


def _sums(counters: Counter[str], notes: Iterable[Note]) -> dict[str, int]:
    for _, name, amount in notes:
        counters[name] += amount
    return {name: amount for name, amount in counters.items() if amount}
