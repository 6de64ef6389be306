import asyncio

import pytest

from newspop.sources.bluesky.jetstream import Jetstream
from newspop.sources.bluesky.sites import Followed
from newspop.sources.bluesky.source import Bluesky
from newspop_stream.times import DAY
from tests.newspop.sources.bluesky.test_source import A, B, resumed_at, shares
from tests.services.jetstream import LocalJetstream, card, deletion, inactive, now_us, post, repost
from tests.services.local import DROP
from tests.services.sinks import ListSink, Reports, collect_until

SECOND_US = 1_000_000


@pytest.fixture
def first(monkeypatch):
    monkeypatch.setattr("newspop.sources.bluesky.jetstream._SILENCE_SECONDS", 0.5)
    monkeypatch.setattr("newspop.sources.bluesky.jetstream._SILENCE_AT_THE_END_SECONDS", 0.5)
    with LocalJetstream() as server:
        yield server


@pytest.fixture
def second():
    with LocalJetstream() as server:
        yield server


def source(*servers):
    return Bluesky(Jetstream(*(server.url for server in servers), batch_seconds=0.01), Followed([], 2 * DAY))


def test_other_events_neither_hold_us_to_an_instance_nor_make_us_skip_the_posts_that_it_missed(first, second):
    start = now_us() - 600 * SECOND_US
    sink = resumed_at(start)
    shared = post(start + 1, embed=card(A))
    reposting = repost(shared, start + 300 * SECOND_US)
    first.add(shared, reposting)
    second.add(shared, post(start + 10 * SECOND_US, embed=card(B)), reposting, post(embed=card(B)))

    def chatter_until_done():
        identity = {"did": "did:plc:a", "time_us": now_us(), "kind": "identity", "identity": {}}
        first.add(identity, inactive("did:plc:a", "deleted"), repost(post()))
        return shares(sink)[B] == 2

    collect_until([source(first, second)], sink, chatter_until_done)
    assert shares(sink) == {A: 2, B: 2}


@pytest.mark.parametrize("shift_seconds", [-40, 0, 40])
@pytest.mark.parametrize("restarts", [False, True])
def test_counts_are_exact_across_a_move_between_instances_whose_times_differ(first, second, shift_seconds, restarts):
    start = now_us() - 600 * SECOND_US
    sink = resumed_at(start)
    events = []
    for n in range(100):
        kept, regretted = (post(start + 3 * n * SECOND_US, embed=card(f"{A}{n}")) for _ in range(2))
        events += [kept, regretted, repost(kept, kept["time_us"]), deletion(regretted, kept["time_us"] + SECOND_US)]
    first.add(*events[:202])
    second.add(*(event | {"time_us": event["time_us"] + shift_seconds * SECOND_US} for event in events))
    second.share(B)
    if restarts:
        collect_until([source(first)], sink, lambda: shares(sink)[f"{A}50"] == 2)
    collect_until([source(second) if restarts else source(first, second)], sink, lambda: B in shares(sink))
    assert shares(sink) == {f"{A}{n}": 2 for n in range(100)} | {B: 1}


@pytest.mark.parametrize("fault", [DROP, {"status": 503}, {"status": 429, "headers": {"Retry-After": "600"}}])
def test_an_instance_that_fails_is_left_for_the_next(first, second, fault):
    sink = ListSink()
    first.faults += [fault] * 9
    second.share(A)
    collect_until([source(first, second)], sink, lambda: shares(sink))
    assert shares(sink) == {A: 1}


def test_a_single_pass_does_not_take_a_silent_instance_for_the_present(first, second):
    sink = resumed_at(now_us())
    second.share(A)
    asyncio.run(source(first, second).run(sink, once=True))
    assert shares(sink) == {A: 1}


def test_silence_is_reported_until_a_post_comes(first):
    reports, failures = Reports(), {}

    def recovered():
        failures.update(reports.failures())
        if failures:
            first.add(post())
        return reports.working() == {"Bluesky"}

    collect_until([source(first)], ListSink(), recovered, reports.publish)
    assert failures == {"Bluesky": f"127.0.0.1:{first.port}: it has sent no post for 0.5 s"}


def test_frames_are_compressed_if_the_server_can(first):
    sink = ListSink()
    first.compresses = True
    first.share(A, times=50)
    collect_until([source(first)], sink, lambda: shares(sink)[A] == 50)
    assert first.has_compressed
