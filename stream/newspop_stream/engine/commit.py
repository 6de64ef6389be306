"""Turn a decided working set into one atomic write: the changed records, and the timers, boards and counters."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import msgspec

from newspop_stream.engine.batch import Advance, Batch
from newspop_stream.engine.outputs import Outcome, encode_outbox
from newspop_stream.engine.working_set import Increment, WorkingSet, decode_target, decode_top_posts
from newspop_stream.events import Deletion, News, Post, Reading
from newspop_stream.rules.counting.silence import oldest_hour_kept
from newspop_stream.rules.item import Item, hotness
from newspop_stream.rules.settings import Rules
from newspop_stream.rules.targets import TargetRecord
from newspop_stream.rules.top_posts import TopPosts
from newspop_stream.stores.keys import BOARDS, POST_TOPICS, POSTS
from newspop_stream.stores.protocol import Commit

_encode_into = msgspec.json.Encoder().encode_into

_ItemChange = tuple[Item | None, Item | None]
"""An item as it was loaded and as it is now. None where it did not exist, or no longer does."""
_Scores = dict[str, float | None]
"""What to write to one board, by id. None removes."""


def outcome_of(batch: Batch, working_set: WorkingSet, due: int) -> Outcome:
    return Outcome(
        changes=working_set.changes,
        examples=working_set.examples,
        rejections=[*batch.rejections, *(rejection for _, rejection in working_set.rejections)],
        due=due,
        unmatched=[key.partition(":")[2] for key in working_set.unmatched],
    )


def build_commit(
    batch: Batch, advance: Advance, working_set: WorkingSet, outcome: Outcome, rules: Rules, *, outbox: bool
) -> Commit:
    commit = Commit(
        clock=advance.clock,
        since=advance.activity.since,
        offset_updates=advance.offset_updates,
        expected=working_set.loaded,
        last_write=advance.before.last_write,
        clock_read=advance.before.clock,
        gauges=batch.gauges,
        typical=_sums(Counter(), working_set.typical),
        examples=list(map(msgspec.json.encode, outcome.examples)),
        outbox=encode_outbox(outcome.changes, outcome.rejections) if outbox else None,
    )
    changed_items = _add_records(commit, working_set)
    _add_boards(commit, changed_items, rules)
    _add_activity(commit, advance, rules)
    commit.stats = _sums(_counts(batch, outcome, changed_items), working_set.stats)
    return commit


def _add_records(commit: Commit, working_set: WorkingSet) -> list[_ItemChange]:
    """Add each record that differs from what was loaded, with its timer. Returns the items among them."""
    changed_items: list[_ItemChange] = []
    buffer = bytearray()  # Growing a new one for each record would cost as much as filling it.
    touched = working_set.touched
    # In the order of loading, which is that of the objects in memory.
    for key, stored in working_set.loaded.items():
        if key not in touched:
            continue
        item = working_set.items.get(key)
        new = item or working_set.targets.get(key) or working_set.top_posts.get(key)
        value = None
        if new:
            _encode_into(new, buffer)
            value = bytes(buffer)
        if value == stored:
            continue
        commit.records[key] = value

        old_item = working_set.before.get(key)
        old: Item | TargetRecord | TopPosts | None = old_item
        if item or old_item:
            changed_items.append((old_item, item))
        elif key.startswith(POSTS):
            old = decode_top_posts(stored) if stored else None
            best_score = new.posts[0].score if isinstance(new, TopPosts) else None
            commit.boards.setdefault(POST_TOPICS, {})[key.removeprefix(POSTS)] = best_score
        elif stored:
            old = decode_target(stored)
        due = new.due if new else None
        if due != (old.due if old else None):
            commit.due[key] = due
    return changed_items


def _add_boards(commit: Commit, changed_items: list[_ItemChange], rules: Rules) -> None:
    """Only items with a score are on the boards. An entry that stays the same is not written."""
    by_topic: dict[str, list[_Scores]] = defaultdict(lambda: [{} for _ in BOARDS])
    for old, new in changed_items:
        if old and (old.score is None or not new or new.score is None or old.topics != new.topics):
            # Take it off all its boards. If it has a score, it is then added as a new item would be.
            for topic in old.topics:
                for scores in by_topic[topic]:
                    scores[old.id] = None
            old = None
        if new and new.score is not None:
            for topic in new.topics:
                top, hot, rising = by_topic[topic]
                if not old or old.score != new.score or old.published != new.published:
                    top[new.id] = new.score
                    hot[new.id] = hotness(new.score, new.published, rules)
                if not old or old.next_hour != new.next_hour:
                    rising[new.id] = new.next_hour
    for topic, boards in by_topic.items():
        for board, scores in zip(BOARDS, boards, strict=True):
            if scores:
                commit.boards[board, topic] = scores


def _add_activity(commit: Commit, advance: Advance, rules: Rules) -> None:
    """Add what rule 2 remembers of the platforms, and drop what is too old for it."""
    commit.heard = list(advance.activity.newly_heard)
    commit.oldest_hour = oldest_hour_kept(advance.clock, rules)
    traffic = advance.activity.traffic
    oldest_day = traffic.oldest_day(advance.clock)
    commit.daily = {(day, name): gain for (day, name), gain in traffic.gains.items() if day >= oldest_day}
    commit.earliest = {(day, name): time for (day, name), time in traffic.earliest.items() if day >= oldest_day}
    commit.forgotten_days = [day for day in advance.before.days if day < oldest_day]


def _counts(batch: Batch, outcome: Outcome, changed_items: list[_ItemChange]) -> Counter[str]:
    """What the batch adds to the stats."""
    kinds = Counter(map(type, batch.events))
    counts = Counter(batch.counts)
    counts["news"] += kinds[News] + kinds[Deletion]
    counts["feedback"] += kinds[Reading]
    counts["posts"] += kinds[Post]
    if kinds[Reading]:
        counts["zeros"] += sum(isinstance(event, Reading) and not event.is_evidence for event in batch.events)
    counts["rejected"] += len(outcome.rejections)
    counts["unmatched"] += len(outcome.unmatched)
    counts["examples"] += len(outcome.examples)
    states = Counter([new.state for _, new in changed_items if new])
    states.subtract(Counter([old.state for old, _ in changed_items if old]))
    counts.update({f"items:{state}": amount for state, amount in states.items()})
    return counts


def _sums(counters: Counter[str], increments: Iterable[Increment]) -> dict[str, int]:
    for _, name, amount in increments:
        counters[name] += amount
    return {name: amount for name, amount in counters.items() if amount}
