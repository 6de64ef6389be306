import json
import time
from datetime import datetime

import pytest

from tests.kafka_client import Kafka
from tests.servers import free_port

RECORDING = """\
{"url": "https://a.example/1", "title": "Story", "topic": "Tech", "received_at": "2021-01-01T00:00:00Z"}
{"url": "https://a.example/1", "delta": 2, "received_at": "2021-01-01T10:00:00Z"}
"""


@pytest.fixture
def recording(tmp_path):
    (tmp_path / "recording.jsonl").write_text(RECORDING)
    return tmp_path / "recording.jsonl"


def test_old_files_are_sent_with_their_times_and_a_warning(newspop, kafka, prefix, recording):
    result = newspop("publish", recording, "--kafka", kafka, "--prefix", prefix)
    assert "too old to be ranked" in result.stderr
    assert result.stderr.index("--redate") < result.stderr.index("sent ")
    client = Kafka(kafka, prefix)
    [record] = client.read(client.topics.news)
    assert json.loads(record.value)["published_at"] == "2021-01-01T00:00:00Z"
    assert record.timestamp / 1000 == pytest.approx(time.time(), abs=120), "Kafka would delete an old record"


def test_redating_ends_the_recording_now_and_keeps_its_intervals(newspop, kafka, prefix, recording):
    assert "too old" not in newspop("publish", recording, "--kafka", kafka, "--prefix", prefix, "--redate").stderr
    client = Kafka(kafka, prefix)
    [news], [reading] = ([json.loads(r.value) for r in client.read(topic)] for topic in client.topics[:2])
    published, observed = map(datetime.fromisoformat, (news["published_at"], reading["observed_at"]))
    assert observed.timestamp() == pytest.approx(time.time(), abs=120)
    assert (observed - published).total_seconds() == 10 * 3600


def test_an_unreachable_broker_is_one_line(newspop, recording):
    nowhere = f"127.0.0.1:{free_port()}"
    result = newspop("publish", recording, "--redate", "--kafka", nowhere, status=1)
    assert result.stderr == f"newspop: cannot use Kafka at {nowhere}: no broker answers there\n"


def test_a_row_that_would_make_too_large_a_message_is_skipped_alone(newspop, kafka, prefix, tmp_path):
    lines = "a\n" * 400_000
    (tmp_path / "big.csv").write_text(
        f'id,topic,title,updated_at,received_at\n1,a,"{lines}",,2021-01-01\n2,a,b,9999-12-31,2021-01-01\n'
    )
    result = newspop("publish", tmp_path / "big.csv", "--kafka", kafka, "--prefix", prefix, "--redate")
    assert "big.csv:2: as a message, the event is over 1 MB" in result.stderr
    assert "sent 1 news event" in result.stderr
