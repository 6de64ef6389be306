import json
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newspop_models.data import spellings
from newspop_models.data.spellings import DECIMAL_MARK, Style, read_number, read_time
from newspop_stream.errors import BadEvent
from newspop_stream.messages.mapping import FieldMapping
from newspop_stream.messages.schema import NewsMessage, decode_news
from newspop_stream.times import format_time, to_millis
from tests.stream.scenario import ORIGIN, START, feedback

ABBREVIATED = {
    15_500: ["15.5K", "15.5 K", "15,5K", "15,5\u00a0k", "15.5k+", "15,5 Tsd.", "15,5 mil", "15,5 тыс.", "1.55万"],
    4_100_000: ["4.1M", "4.1m", "4,1 Mio.", "4,1 mln", "4,1 mil.", "4.1 million", "410萬", "41 lakh", "4 100K"],
    2_000_000_000: ["2B", "2.0 B", "2bn", "2 Mrd.", "20億"],
    -1100: ["-1.1K", "−1,1 k"],
    500: ["500+", ".5K", "0,5K", "500."],
}  # fmt: skip


@pytest.mark.parametrize(("text", "number"), [(t, n) for n, texts in ABBREVIATED.items() for t in texts])
def test_abbreviated_numbers(text, number):
    assert feedback(at=0, delta=text).value == number


@given(st.integers(0, 99_999))
def test_an_abbreviated_number_is_exact(hundredths):
    assert read_number(f"{hundredths // 100}.{hundredths % 100:02}M") == hundredths * 10_000


def test_an_abbreviated_number_follows_the_decimal_mark():
    assert [read_number("1,234K", Style({DECIMAL_MARK: mark})) for mark in ("comma", "point")] == [1234, 1_234_000]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1,234K", "thousands or decimals"),
        *((text, "could be thousands") for text in ["1.2 mil", "5mil", "15,5 B", "15 B", "3T", "3 tn"]),
        *((text, "not a number") for text in ["K", "5KK", "5 km", "5%", "1.2.3K", "1K2", "nanK", "1e3K", "1+1"]),
        ("9999999B", "1000000000000000"),
        pytest.param("1 " * 400_000 + "!1", "not a number", id="long"),
    ],
)
def test_a_doubtful_abbreviation_is_refused(text, reason):
    with pytest.raises(BadEvent, match=reason):
        feedback(at=0, count=text)


def updated(value, zone=UTC):
    message = json.dumps({"id": "a", "title": "t", "topic": "x", "updated_at": value})
    return format_time(decode_news(None, message.encode(), START, ORIGIN, FieldMapping(zone=zone)).updated)


@pytest.mark.parametrize("form", [int, str, "{}.0".format, float])
@pytest.mark.parametrize(
    ("digits", "expected"),
    [
        (20210105, "2021-01-04T23:00:00Z"),
        (2021010516, "2021-01-05T15:00:00Z"),
        (1985010516, "1985-01-05T15:00:00Z"),
        (202101051630, "2021-01-05T15:30:00Z"),
        (20210105163005, "2021-01-05T15:30:05Z"),
        (20210105163005200, "2021-01-05T15:30:05.200000Z"),
        (1609864205, "2021-01-05T16:30:05Z"),
        (1609864205248, "2021-01-05T16:30:05.248000Z"),
        (1609864205248000, "2021-01-05T16:30:05.248000Z"),
        (1609864205248000000, "2021-01-05T16:30:05.248000Z"),
        (1812010516, "2027-06-03T08:15:16Z"),
        (181201051630, "1975-09-29T05:37:31.630000Z"),
        (2000000000, "2033-05-18T03:33:20Z"),
    ],
)
def test_a_compact_time_is_in_the_zone_and_an_epoch_is_not(digits, expected, form):
    berlin = ZoneInfo("Europe/Berlin")
    assert updated(form(digits), berlin) == expected
    assert format_time(to_millis(read_time(form(digits)), berlin)) == expected


@pytest.mark.parametrize(
    "text",
    [
        *("20210105T16", "20210105T1600", "20210105T160000Z", "20210105 1600", "20210105_160000", "2021010516Z"),
        *("20210105170000 +0100", "20210105T110000.000-05:00", "202101051100 EST", "20210105T160000000Z"),
        *("２０２１０１０５１６", "20210105160000000000", "20210105 16:00", "20210105T16:00:00Z", "20210105 0400 PM"),
    ],
)
def test_compact_times_with_a_separator_or_a_zone(text):
    assert updated(text) == "2021-01-05T16:00:00Z"


@pytest.mark.parametrize("form", [int, str])
@pytest.mark.parametrize(
    ("digits", "reason"),
    [
        (2021023016, "day is out of range"),
        (202113011600, "month must be"),
        (44201, "spreadsheet's day number"),
        *((digits, "is not a time") for digits in [2021, 202101, 2459220, 16098642052, 637454610050000000, 10**400]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_number_that_would_be_an_absurd_time_is_refused(digits, reason, form):
    with pytest.raises(BadEvent, match=reason):
        updated(form(digits))


def test_epoch_seconds_stay_epochs_when_the_present_reaches_them(monkeypatch):
    monkeypatch.setattr(spellings, "LAST_CERTAIN_EPOCH", datetime(2035, 1, 1, tzinfo=UTC))
    assert read_time(2021010516).year == 2034


def test_iso_times_and_epochs_of_the_present_need_no_python(monkeypatch):
    monkeypatch.delattr(spellings, "_LONGEST_TIME")
    now = datetime.now(UTC).replace(microsecond=0)
    for value in (now.isoformat(), int(now.timestamp()), to_millis(now)):
        assert NewsMessage(published_at=value).published_at == now


@pytest.mark.parametrize("value", ["2040-01-02T00:00:00Z", "2040-01-02", date(2040, 1, 2), 2209075200])
def test_a_time_far_ahead_is_still_read(value):
    assert format_time(to_millis(NewsMessage(published_at=value).published_at)) == "2040-01-02T00:00:00Z"
