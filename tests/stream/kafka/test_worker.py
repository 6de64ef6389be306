import json
import signal
import time
from itertools import pairwise

import pytest

HOUR = 3600


def news(item_id, **fields):
    return {"id": item_id, "title": f"Story {item_id}", "topic": "tech", **fields}


def test_an_item_is_predicted_forecast_observed_and_gone_on_quiet_topics(live):
    worker = live.start_worker("--horizon", "4s", "--grace", "1s", "--window", "7s")
    live.wait_for(lambda: live.redis.hexists(f"{live.prefix}:stats", "clock"))
    live.kafka.send(live.topics.news, [news("a")])
    live.wait_for(lambda: live.item("a").get("state") == "predicted")
    live.kafka.send(live.topics.feedback, [{"id": "a", "count": 12}])
    live.wait_for(lambda: live.item("a").get("state") == "observed")
    assert live.redis.zrevrange(f"{live.prefix}:top:tech", 0, -1, withscores=True) == [("a", 12)]
    live.wait_for(lambda: not live.item("a"))
    assert live.redis.smembers(f"{live.prefix}:topics") == set()

    worker.send_signal(signal.SIGTERM)
    assert worker.wait(30) == 0
    records = live.kafka.read(live.topics.scores)
    changes = [json.loads(value) for value in dict.fromkeys(record.value for record in records)]
    assert {record.key for record in records} == {b"a"}
    assert [change["state"] for change in changes] == ["predicted", "forecast", "observed", "expired"]
    assert changes[1]["high"] >= changes[1]["score"] >= changes[1]["low"] >= 12
    assert [change["score"] for change in changes[2:]] == [12, None]
    assert all(earlier["version"] < later["version"] for earlier, later in pairwise(changes))
    assert all(change["at"].endswith("Z") and change["topics"] == ["tech"] for change in changes)


def test_bad_messages_are_set_aside_with_their_reasons_and_the_group_moves_past_them(live):
    huge = json.dumps(news("huge", headline="x" * 1_010_000)).encode()
    bad = [b"\xff\xfe", b"[1]", b'{"id": "untitled", "topic": "tech"}', huge]
    live.kafka.send(live.topics.news, [news("before"), *bad[:2], news("after"), *bad[2:]], partition=1)
    live.start_worker()
    live.wait_for(lambda: live.kafka.group_lag() == 0 and not live.unsent())

    assert live.items().keys() == {"before", "after"}
    assert live.stat("rejected") == 4
    rejected = {int(dict(r.headers)["offset"]): r for r in live.kafka.read(live.topics.rejected)}
    assert [rejected[offset].value for offset in (1, 2, 4)] == bad[:3]
    assert huge.startswith(rejected[5].value)
    assert b"over 1 MB" in dict(rejected[5].headers)["reason"]
    assert dict(rejected[4].headers) == {
        "reason": b"title is required",
        "topic": live.topics.news.encode(),
        "partition": b"1",
        "offset": b"4",
        "newspop-data": live.redis.hget(f"{live.prefix}:meta", "id").encode(),
        "timestamp": str(live.kafka.read(live.topics.news)[4].timestamp).encode(),
    }


def test_a_null_value_deletes_the_item_that_its_key_names(live):
    live.kafka.send(live.topics.news, [news("kept"), news("7")], partition=0)
    live.kafka.send(live.topics.news, [None], key=b"7", partition=0)
    live.start_worker()
    live.wait_for(lambda: live.stat("deleted"))
    assert live.items().keys() == {"kept"}


def test_aborted_transactions_do_not_count_and_do_not_stop_the_clock(live):
    live.kafka.send(live.topics.news, [news("a", published_at=time.time() - 48 * HOUR + 3)])
    live.kafka.send_in_transaction(live.topics.feedback, [{"id": "a", "count": 5}], commit=True)
    live.kafka.send_in_transaction(live.topics.feedback, [{"id": "a", "count": 900}] * 8, commit=False)
    live.start_worker()
    live.wait_for(lambda: live.item("a").get("state") == "observed" and live.kafka.group_lag() == 0)
    assert (live.item("a")["count"], live.stat("feedback")) == (5, 1)


def test_a_backlog_of_feedback_is_not_read_far_ahead_of_its_news(live):
    """Readings that come first are merged when there are many, which would blur the horizon."""
    published = int(time.time()) - 60 * HOUR
    filler = [news(f"filler-{number}") for number in range(20_000)]
    live.kafka.send(live.topics.news, [*filler, news("a")], timestamp_ms=published * 1000, partition=0)
    horizon = published + 48 * HOUR
    increments = [{"id": "a", "delta": 1, "observed_at": horizon + second} for second in range(-2002, 2000)]
    live.kafka.send(live.topics.feedback, increments, timestamp_ms=(horizon + 2000) * 1000)
    live.start_worker()
    live.wait_for(lambda: live.stat("feedback") == len(increments) and live.item("a").get("state") == "observed")
    assert live.item("a")["count"] == 2003


def test_a_model_seeds_an_empty_store_and_is_not_replaced_by_a_restart(live, newspop, tmp_path):
    for count in (100, 5):
        history = tmp_path / "history.csv"
        history.write_text(f"id,title,topic,published_at,count\n1,Story,tech,2021-01-01,{count}\n")
        newspop("train", history, "--out", tmp_path / "model")
        worker = live.start_worker("--model", tmp_path / "model")
        live.kafka.send(live.topics.news, [news(count)])
        assert live.wait_for(lambda count=count: live.item(count))["predicted"] == pytest.approx(100)
        worker.terminate()
        worker.wait(30)
    assert "already holds another model" in live.log.read_text()


def test_a_worker_that_disagrees_with_the_stored_settings_refuses_to_start(live, newspop):
    live.start_worker()
    live.wait_for(lambda: live.redis.exists(f"{live.prefix}:meta"))
    assert "--horizon 48h, not 24h" in newspop("worker", *live.options, "--horizon", "24h", status=1).stderr


def test_the_first_event_to_arrive_fixes_the_time_whichever_partition_is_read_first(live):
    now = int(time.time() * 1000)

    def send(topic, messages, hours_ago, **record):
        live.kafka.send(topic, messages, timestamp_ms=now - hours_ago * HOUR * 1000, **record)

    send(live.topics.news, [news(f"filler-{number}") for number in range(10_000)], 61, partition=0)
    send(live.topics.news, [news("a")], 60, partition=0)
    send(live.topics.news, [news("a")], 10, partition=1)
    send(live.topics.feedback, [{"id": "a", "delta": 5}], 50)
    send(live.topics.feedback, [{"id": "a", "delta": 100}], 5)
    live.start_worker("--freeze")
    live.wait_for(lambda: live.stat("feedback") == 2 and live.stat("items:predicted") == 0)
    assert (live.item("a")["state"], live.item("a")["count"]) == ("observed", 5)


@pytest.mark.parametrize("is_running", [False, True], ids=["between runs", "while running"])
def test_a_recreated_topic_is_read_from_its_start_even_if_it_has_grown_longer(live, is_running):
    live.kafka.send(live.topics.news, [news(f"old-{number}") for number in range(20)], partition=0)
    worker = live.start_worker()
    live.wait_for(lambda: live.stat("news") == 20)
    if not is_running:
        worker.terminate()
        worker.wait(30)
    live.kafka.recreate(live.topics.news)
    live.kafka.send(live.topics.news, [news(f"new-{number}") for number in range(30)], partition=0)
    if not is_running:
        live.start_worker()
    live.wait_for(lambda: live.stat("news") == 50, seconds=40)
    assert len(live.items()) == 50
    assert "reading it afresh" in live.log.read_text()


def test_a_rejected_message_is_cut_to_fit_its_topic_and_holds_up_no_score(live):
    live.kafka.recreate(live.topics.rejected, **{"max.message.bytes": "100000"})
    live.kafka.send(live.topics.news, [news("before"), b"x" * 300_000, news("after")], partition=0)
    live.start_worker()
    live.wait_for(lambda: live.stat("news") == 2 and not live.unsent())
    assert [record.value for record in live.kafka.read(live.topics.rejected)] == [b"x" * 75_000]
    assert len(live.kafka.read(live.topics.scores)) == 2
