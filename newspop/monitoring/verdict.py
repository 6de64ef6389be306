"""Name the state that the system is in, and say whether that is healthy."""

from typing import Any, NamedTuple

from newspop.monitoring.checks import all_fail
from newspop.monitoring.facts import Facts
from newspop.monitoring.times import is_ahead, to_the_second
from newspop_stream.times import MINUTE

VERDICTS = ("working", "idle", "catching up", "starting", "sources failing", "stuck", "paused", "clock ahead", "dead")

_STUCK_AFTER = MINUTE


class Verdict(NamedTuple):
    state: str
    is_healthy: bool
    cause: str

    def as_json(self) -> dict[str, Any]:
        return {"healthy": self.is_healthy, "state": self.state, "cause": self.cause}

    def __str__(self) -> str:
        return f"{self.state}: {self.cause}"


def judge(facts: Facts) -> Verdict:
    """Of several faults, the one that must be mended first."""
    engine = _clock_ahead(facts) or _dead(facts) or _paused(facts) or _progress(facts)
    if not engine.is_healthy:
        return engine
    return _sources_failing(facts) or engine


def _clock_ahead(facts: Facts) -> Verdict | None:
    if facts.clock is None or not is_ahead(facts.clock, facts.now):
        return None
    cause = (
        f"the stored clock is at {to_the_second(facts.clock)}, but here it is {to_the_second(facts.now)}: "
        "unless this machine's clock is wrong, `newspop rebuild` is the way back"
    )
    return Verdict("clock ahead", False, cause)


def _dead(facts: Facts) -> Verdict | None:
    if facts.workers:
        return None
    last = max((beat.at for beat in facts.heartbeats.values()), default=None)
    if last is None:
        cause = "no worker is running under this prefix"
    elif is_ahead(last, facts.now):
        cause = f"the latest heartbeat is dated {to_the_second(last)}: that worker's clock is wrong, or this machine's"
    else:
        cause = f"no worker has reported since {to_the_second(last)}: all died, or Redis refuses their writes"
    return Verdict("dead", False, cause)


def _paused(facts: Facts) -> Verdict | None:
    pauses = [beat.pause for beat in facts.workers.values() if beat.pause]
    return Verdict("paused", False, pauses[0]) if pauses else None


def _progress(facts: Facts) -> Verdict:
    workers = facts.workers.values()
    is_moving = any(facts.now - (beat.last_event or 0) <= _STUCK_AFTER for beat in workers)
    is_new = all(facts.now - beat.started <= _STUCK_AFTER for beat in workers)
    lag = sum(facts.lag.values())
    if facts.delay is not None and facts.delay <= _STUCK_AFTER:
        if is_moving:
            return Verdict("working", True, "the input is read as it arrives")
        if facts.lag or not is_new:
            return Verdict("idle", True, "the input is read to its end, and nothing has come for a minute")
    if is_moving and lag:
        return Verdict("catching up", True, f"{lag:,} records are yet to be applied")
    if is_new:
        return Verdict("starting", True, "the workers have only just begun")
    cause = f"{lag:,} records wait" if lag else "Kafka does not answer, or a partition has no reader"
    return Verdict("stuck", False, f"the clock stands at {facts.stats.get('clock', 'its start')}: {cause}")


def _sources_failing(facts: Facts) -> Verdict | None:
    """Where there are sources of news, only they count: a working Bluesky does not fill the boards."""
    sources = [*facts.checks["feed"], *facts.checks["source"]]
    news = [source for source in sources if source.counts_as_news]
    if not all_fail(news or sources):
        return None
    first = next(source for source in news or sources if source.state == "failing")
    which = "every source of news" if news else "every source"
    return Verdict("sources failing", False, f"{which} fails, such as {first.title}: {first.failure}")
