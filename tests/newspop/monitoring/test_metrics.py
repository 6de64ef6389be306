from dataclasses import replace

from prometheus_client.parser import text_string_to_metric_families

from newspop.monitoring.metrics import exposition
from newspop.monitoring.status import Status, Unreachable
from tests.statuses import NOW, beat, busy_status, failing, report, reported, status, working
from tests.stream.scenario import DAY


def samples(status):
    families = text_string_to_metric_families(exposition(status).decode())
    return {(s.name.removeprefix("newspop_"), *s.labels.values()): s.value for f in families for s in f.samples}


def test_the_figures_are_those_of_the_status_in_base_units():
    expected = {
        ("redis_up",): 1,
        ("state", "working"): 1,
        ("state", "stuck"): 0,
        ("clock_delay_seconds",): 0.5,
        ("lag_records", "0", "wire.news"): 12,
        ("unsent_batches",): 3,
        ("news_total",): 1200,
        ("rejected_total",): 0,
        ("unauthorized_total", "serve host:1"): 2,
        ("offsets_lost_total",): 9,
        ("input_gap_timestamp_seconds",): (NOW - DAY) / 1000,
        ("waiting_readings",): 5,
        ("items", "forecast"): 80,
        ("worker_latency_seconds", "p99", "worker"): 0.04,
        ("model_age_seconds",): 7200,
        ("accuracy", "1h", "ndcg10", "newspop"): 0.75,
        ("accuracy", "1h", "ndcg10", "count-so-far"): 0,
        ("accuracy", "1h", "precision", "newspop"): None,
        ("checks", "feed", "working"): 1,
        ("checks", "webhook", "failing"): 1,
        ("check_success_timestamp_seconds", "feed", "wire"): NOW / 1000 - 1,
        ("check_failing", "webhook", "desk", "status 500: no such channel"): 1,
        ("unmatched_ratio",): 0.25,
        ("unmatched_link_readings", "example.com/a"): 7,
        ("misdated_total",): 6,
        ("feedback_missing",): 0,
        ("model_lost",): 0,
    }
    found = samples(busy_status())
    assert {name: found.get(name) for name in expected} == expected


def test_what_is_unknown_is_absent_and_not_zero():
    assert samples(Unreachable("away")) == {("redis_up",): 0, ("healthy",): 0}
    empty = samples(Status(NOW, {}, {}, {}, 0))
    assert (empty["workers",], empty["state", "dead"]) == (0, 1)
    assert not {("clock_delay_seconds",), ("model_age_seconds",), ("input_gap_timestamp_seconds",)} & empty.keys()


def test_workers_settings_and_odd_names_come_through():
    name = 'a"} 1\nnewspop_healthy 0\\'
    found = samples(status(workers={name: beat(freeze="on"), "b": beat(freeze="off")}))
    assert (found["worker_events_per_second", name], found["healthy",]) == (2.5, 1)
    assert (found["frozen",], found["settings_in_dispute",]) == (1, 1)


def test_a_receivers_reply_stays_a_label():
    reply = '"} 1\nnewspop_healthy 0\\'
    found = samples(reported(report(failing("desk", "webhook", reply))))
    assert (found["check_failing", "webhook", "desk", reply], found["healthy",]) == (1, 1)


def test_thousands_of_feeds_are_all_counted_but_few_are_named_and_the_failing_first():
    found = samples(reported(report(*(working(f"a{n}") for n in range(3000)), failing("z"))))
    assert (found["checks", "feed", "working"], found["check_failing", "feed", "z", "status 404"]) == (3000, 1)
    assert len(found) < 200


def test_a_lost_model_and_missing_feedback_are_gauges():
    found = samples(replace(status(feedback="0"), is_model_missing=True))
    assert (found["model_lost",], found["feedback_missing",]) == (1, 1)
