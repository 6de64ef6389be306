from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from newspop_models.data.spellings import read_time
from newspop_stream.times import SECOND, format_duration, format_time, parse_duration, to_datetime, to_millis


@pytest.mark.parametrize(
    ("text", "millis"),
    [("48h", 172_800_000), ("2D", 172_800_000), ("1h 30m", 5_400_000), ("1.5s", 1500), ("5ms", 5), ("0s", 0)],
)
def test_durations(text, millis):
    assert parse_duration(text) == millis
    assert parse_duration(format_duration(millis)) == millis


@pytest.mark.parametrize("text", ["", "48", "-1h", "1w", "h", "1h later"])
def test_what_is_not_a_duration(text):
    with pytest.raises(ValueError, match="like 48h"):
        parse_duration(text)


@given(st.integers(0, 10**12))
def test_any_duration_reads_back(millis):
    assert parse_duration(format_duration(millis)) == millis


@given(st.integers(3 * 10**11, 19 * 10**11))
def test_any_time_reads_back_in_each_promised_spelling(millis):
    assert [to_millis(read_time(value)) for value in (format_time(millis), millis, str(millis))] == [millis] * 3
    seconds = millis // SECOND
    for value in (format_datetime(to_datetime(millis)), seconds, str(seconds)):
        assert read_time(value).timestamp() == seconds
