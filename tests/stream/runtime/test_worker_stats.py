from newspop_stream.engine.engine import Batch
from newspop_stream.engine.outputs import Outcome
from newspop_stream.rules.settings import Rules
from newspop_stream.runtime.settings import Settings
from newspop_stream.runtime.worker_stats import WorkerStats
from newspop_stream.stores.heartbeat import Matching
from tests.stream.scenario import HOUR, START, feedback, news


def test_a_backlogs_latency_is_forgotten_on_a_quiet_feed():
    now = START + HOUR
    figures = WorkerStats({}, lambda: now)
    figures.note(Batch([news(at=0)]), Outcome())
    assert figures.heartbeat().latency_ms["p99"] == HOUR
    now += HOUR
    figures.note(Batch([news(at=2 * HOUR - 20)]), Outcome())
    assert figures.heartbeat().latency_ms["p99"] == 20


def test_feedback_that_finds_no_item_is_counted_for_an_hour_at_most(s):
    now = START
    figures = WorkerStats({}, lambda: now)
    links = ["a.example/known", "m.a.example/other", "a.example/other/amp"]
    events = [news(url=links[0]), *(feedback(url=link, at=0, delta=1) for link in links)]
    batch = Batch([*events, feedback("nobody", at=0, count=0), feedback("alive", at=0, delta=0)])
    figures.note(batch, s.run(s.engine.apply(batch)))
    assert figures.heartbeat().matching == Matching(4, 3, {"a.example/other": 2, "nobody": 1})
    assert (s.stat("feedback"), s.stat("unmatched"), s.stat("zeros")) == (5, 3, 1)
    now += HOUR
    assert figures.heartbeat().matching == Matching()


def test_weights_that_mean_the_same_are_reported_alike():
    def settings(**weights):
        return Settings(Rules(weights=weights)).for_counts()

    assert settings(a=2.0, b=3.0) == settings(b=3, c=1, a=2) != settings(a=2.0, b=3.0000001)


def test_the_values_in_an_unmatched_links_query_are_not_shown(s):
    figures = WorkerStats({}, lambda: START)
    batch = Batch([feedback(url=f"https://a.example/draft?preview={key}", at=0, delta=1) for key in ("k3y", "s3cret")])
    figures.note(batch, s.run(s.engine.apply(batch)))
    assert figures.heartbeat().matching.commonest == {"a.example/draft?preview=...": 2}
