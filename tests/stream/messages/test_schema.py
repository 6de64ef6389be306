import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from newspop_stream.errors import BadEvent
from newspop_stream.events import Deletion
from newspop_stream.messages.schema import FeedbackMessage, NewsMessage, decode_feedback, decode_news
from tests.stream.scenario import ORIGIN, START, feedback, news


def test_unknown_fields_are_ignored_and_null_or_empty_means_absent():
    absent = ["url", "headline", "source", "published_at", "updated_at", "deleted"]
    assert news(extra={"x": [1]}, **dict.fromkeys(absent)) == news(**dict.fromkeys(absent, "")) == news()
    absent = ["delta", "observed_at", "platform", "position", "placement"]
    assert feedback(at=0, count=1, **dict.fromkeys(absent, "")) == feedback(at=0, count=1)


def test_the_source_defaults_to_the_host():
    assert news(url="https://WWW.Example.com:8080/a").source == "example.com"
    assert news(url="https://example.com/a", source="Gazette").source == "Gazette"


def test_a_deletion_needs_only_an_id():
    deletion = Deletion(START, "7", None, ORIGIN)
    assert decode_news(None, b'{"id": 7, "deleted": true}', START, ORIGIN) == deletion
    assert decode_news(b"7", None, START, ORIGIN) == deletion


def test_values_at_the_limits_are_accepted():
    assert len(news("x" * 2048).id) == 2048
    assert news(10**30).id == str(10**30)
    assert news(0).id == "0"
    assert len(news(topic="x" * 200).topics[0]) == 200
    assert len(news(topic=[f"t{number}" for number in range(100)]).topics) == 100
    assert [feedback(at=0, delta=delta).value for delta in (10**15, -(10**15))] == [1e15, -1e15]


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({"id": None}, "id or url is required"),
        ({"id": "  "}, "id or url is required"),
        ({"id": "x" * 2049}, "^id: "),
        ({"id": 10**2048}, "^id: "),
        ({"id": None, "url": "example.com/" + "x" * 2048}, "^id: "),
        ({"id": True}, "^id: "),
        ({"id": 1.5}, "^id: "),
        ({"id": ["a"]}, "^id: "),
        ({"title": None}, "title is required"),
        ({"title": " "}, "title is required"),
        ({"title": {"en": "x"}}, "^title: "),
        ({"topic": None}, "topic is required"),
        ({"topic": [" "]}, "topic is required"),
        ({"topic": "x" * 201}, "^topic: "),
        ({"topic": [f"t{number}" for number in range(101)]}, "^topic: "),
        ({"published_at": "soon"}, "^published_at: 'soon'"),
        ({"deleted": "perhaps"}, "^deleted: "),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_news_is_refused_with_a_short_reason(fields, reason):
    with pytest.raises(BadEvent, match=reason) as caught:
        news(**fields)
    assert len(str(caught.value)) < 200


@pytest.mark.parametrize(
    ("fields", "reason"),
    [
        ({}, "count or delta is required"),
        ({"count": 1, "delta": 1}, "both"),
        ({"count": -1}, "cannot be negative"),
        ({"count": 10**15 + 1}, "^count: "),
        ({"count": 10**400}, "^count: "),
        ({"delta": -(10**15) - 1}, "^delta: "),
        ({"count": float("nan")}, "^count: "),
        ({"count": "NaN"}, "^count: "),
        ({"delta": float("inf")}, "^delta: "),
        ({"delta": "-Infinity"}, "^delta: "),
        ({"count": True}, "^count: "),
        ({"count": "many"}, "^count: 'many' is not a number"),
        ({"count": "1,234"}, "thousands or decimals"),
        ({"count": 1, "position": float("inf")}, "^position: "),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_feedback_is_refused(fields, reason):
    with pytest.raises(BadEvent, match=reason):
        feedback(at=0, **fields)


@pytest.mark.parametrize(("count", "reason"), [(10**15 + 1, "1000000000000000"), (float("nan"), "finite")])
def test_a_number_out_of_range_is_not_called_no_number(count, reason):
    with pytest.raises(BadEvent, match=reason):
        feedback(at=0, count=count)


@pytest.mark.parametrize("decode", [decode_news, decode_feedback])
@pytest.mark.parametrize(
    "value",
    [None, b"", b"null", b"[]", b'{"id": "a"', b'{"id": "\xff"}', b'{"id": "\\ud800"}', b"[" * 100_000],
    ids=lambda value: str(value)[:20],
)
def test_bytes_that_are_no_json_object_are_refused(decode, value):
    with pytest.raises(BadEvent):
        decode(None, value, START, ORIGIN)


@pytest.mark.parametrize("key", [b"\xff", b" ", b"x" * 2049], ids=["not UTF-8", "blank", "too long"])
def test_a_deletion_with_a_bad_key_is_refused(key):
    with pytest.raises(BadEvent):
        decode_news(key, None, START, ORIGIN)


def test_an_event_may_be_one_megabyte_and_no_more():
    def of_size(size):
        start, end = b'{"id": "a", "topic": "x", "title": "', b'"}'
        return decode_news(None, start.ljust(size - len(end), b"t") + end, START, ORIGIN)

    assert len(of_size(1_000_000).title) > 999_000
    with pytest.raises(BadEvent, match="over 1 MB"):
        of_size(1_000_001)


@pytest.mark.parametrize(
    ("spelling", "number"),
    [
        ("12", 12),
        (" 12 ", 12),
        ("1e3", 1000),
        ("1 234", 1234),
        ("1,234,567", 1234567),
        ("2,5", 2.5),
        ("−3", -3),
    ],
)
def test_numbers_as_text(spelling, number):
    assert feedback(at=0, delta=spelling).value == number


def updated(spelling):
    value = json.dumps({"id": "a", "title": "t", "topic": "x", "updated_at": spelling})
    return decode_news(None, value.encode(), START, ORIGIN).updated


@pytest.mark.parametrize(
    ("spelling", "millis"),
    [
        ("2024-01-01T00:00:00Z", 0),
        ("2024-01-01T00:00:00.123Z", 123),
        ("2024-01-01T05:30:00+05:30", 0),
        ("2023-12-31T19:00:00-0500", 0),
        ("2024-01-01 00:00:01", 1000),
        ("2024-01-01", 0),
        ("20240101", 0),
        ("20240101T000001Z", 1000),
        ("Mon, 01 Jan 2024 00:00:00 GMT", 0),
        ("Mon, 1 Jan 2024 01:00 +0100", 0),
        ("Mon, 01 Jan 2024 01:00:00 +0100 (CET)", 0),
        ("Sun, 31 Dec 2023 19:00:00 EST", 0),
        ("01 Jan 24 00:00:00 UT", 0),
        ("Mon, 01 Jan 2024 02:00:00 GMT+2", 0),
        (START // 1000, 0),
        (START / 1000 + 0.25, 250),
        (START + 1, 1),
        (str(START // 1000), 0),
        (str(START + 1), 1),
        (0, -START),
    ],
)
def test_spellings_of_a_time(spelling, millis):
    assert updated(spelling) == START + millis


@pytest.mark.parametrize(
    "spelling",
    [
        "01/02/2024",
        "10:00",
        "January 2024",
        "2024",
        "2024-02-30",
        "1 Jan 2024 10:00 XYZ",
        True,
        1e300,
        [2024],
    ],
)
def test_a_time_is_never_guessed(spelling):
    with pytest.raises(BadEvent, match=r"^updated_at: "):
        updated(spelling)


scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text("0123456789-:/T Z+.,")


@settings(max_examples=300)
@given(
    st.dictionaries(
        st.sampled_from(sorted({*NewsMessage.model_fields, *FeedbackMessage.model_fields})),
        scalars | st.lists(scalars, max_size=2) | st.datetimes().map(str),
        max_size=2,
    )
)
def test_any_value_in_any_field_gives_an_event_or_a_reason_of_one_line(fields):
    value = json.dumps({"id": "a", "title": "t", "topic": "x", "count": 1} | fields).encode()
    for decode in (decode_news, decode_feedback):
        try:
            answer = str(decode(None, value, START, ORIGIN).arrival)
        except BadEvent as error:
            answer = str(error)
        assert len(answer.splitlines()) == 1
