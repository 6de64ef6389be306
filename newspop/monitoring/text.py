"""A status as the lines that `newspop status` prints."""

from collections.abc import Iterator

from newspop.monitoring.checks import tally
from newspop.monitoring.facts import Facts
from newspop.monitoring.times import is_ahead, to_the_second
from newspop.monitoring.verdict import judge
from newspop.monitoring.warnings import find_warnings
from newspop_stream.times import HOUR, SECOND

_METHODS = ("newspop", "source-average", "count-so-far", "szabo-huberman", "newest-first")
_CHECKS_LISTED = 20


def text_lines(facts: Facts) -> Iterator[str]:
    yield str(judge(facts))
    yield from (f"warning   {warning}" for warning in find_warnings(facts))
    if facts.clock is not None:
        side = "ahead" if is_ahead(facts.clock, facts.now) else "behind"
        distance = facts.clock - facts.now if side == "ahead" else facts.delay or 0
        yield f"clock     {facts.stats.get('clock')}, {distance / SECOND:,.1f} s {side}"
    yield "counts    " + _listed(facts, "news", "feedback", "rejected", "expired", "deleted", "waiting", "orphaned")
    yield "settled   " + _listed(facts, "examples", "partial", "unobserved")
    yield "items     " + ", ".join(f"{number:,} {state}" for state, number in facts.items.items())
    posts = f"{facts.number('posts'):,} read"
    yield f"posts     {posts if facts.scores_posts else 'posts are not being scored: no worker has --posts-model'}"
    if gap := facts.stats.get("input_gap_at"):
        yield f"gaps      {_listed(facts, 'offsets_lost', 'partitions_recreated')}, the latest at {gap}"
    if misdated := facts.number("misdated"):
        yield f"misdated  {misdated:,} records, the latest at {facts.stats.get('misdated_at')}"
    yield from _matching_lines(facts)
    yield f"output    {facts.unsent_batches:,} unsent batches"
    yield from _model_lines(facts)
    yield from _worker_lines(facts)
    yield from (f"refused   {reason}" for reason in facts.refusals)
    if facts.unauthorized:
        yield f"access    {sum(facts.unauthorized.values()):,} writes lacked the right token"
    yield from _check_lines(facts)


def _listed(facts: Facts, *names: str) -> str:
    return ", ".join(f"{facts.number(name):,} {name.replace('_', ' ')}" for name in names)


def _model_lines(facts: Facts) -> Iterator[str]:
    if facts.is_model_missing:
        yield "model     lost"
    elif (age := facts.model_age) is not None:
        model = facts.section("model:")
        drift = f"drift at {model['drift_at']}" if "drift_at" in model else "no drift seen"
        yield f"model     version {model['version']}, made at {model['made_at']}, {age / HOUR:,.1f} h old, {drift}"
    elif warm_up := facts.warm_up():
        yield f"model     {warm_up}"
    accuracy = facts.accuracy
    for held_at in ("0h", "1h", "3h"):
        figures = {method: accuracy.get(f"{held_at}:{method}:ndcg10") for method in _METHODS}
        if known := [f"{method} {value:.2f}" for method, value in figures.items() if value is not None]:
            yield f"NDCG@10   at {held_at}: {', '.join(known)}"


def _worker_lines(facts: Facts) -> Iterator[str]:
    for name, beat in sorted(facts.workers.items()):
        latency = "".join(f", {rank} {millis:,} ms" for rank, millis in beat.latency_ms.items())
        work = f"{beat.events_per_second:,.0f} events/s, {len(beat.lag)} partitions, lag {sum(beat.lag.values()):,}"
        yield f"worker    {name}: {work}{latency}"
        if behind := [f"{lag:,} on {partition}" for partition, lag in sorted(beat.lag.items()) if lag]:
            yield f"lag       {', '.join(behind)}"
        yield from (f"rejected  {reason}" for reason in dict.fromkeys(beat.rejections))


def _matching_lines(facts: Facts) -> Iterator[str]:
    matching = facts.matching
    if matching.readings:
        yield f"feedback  {facts.unmatched_share:.0%} of the latest {matching.readings:,} readings match no item"
    yield from (f"unmatched {readings:,} for {link}" for link, readings in matching.commonest.items())


def _check_lines(facts: Facts) -> Iterator[str]:
    for kind, checks in facts.checks.items():
        for check in checks[:_CHECKS_LISTED]:
            line = f"{kind:<9} {check.name}: {check.state}, last success {to_the_second(check.last_success) or 'never'}"
            yield f"{line}: {check.failure}" if check.failure else line
        if len(checks) > _CHECKS_LISTED:
            states = ", ".join(f"{number:,} {state}" for state, number in tally(checks).items() if number)
            yield f"{kind + 's':<9} {states}: --json lists them all"
