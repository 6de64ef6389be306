import pytest

from newspop_stream.times import format_duration, parse_duration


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
