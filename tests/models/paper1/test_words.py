import pytest

from newspop_models.paper1.words import Lexicon, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Oil: up 5.5%, (again) — _really_!", ["oil", "up", "again", "really"]),
        ("Курс РУБЛЯ: 100", ["курс", "рубля"]),
        ("हिन्दी समाचार १२३।", ["हिन्दी", "समाचार"]),
        ("أخبار ٢٠٢١، اليوم", ["أخبار", "اليوم"]),
        ("東京都、２０２１。大阪", ["東京", "京都", "大阪"]),
        ("ไทย๒๕๖๔", ["ไท", "ทย"]),
        ("Love ❤️ it", ["love", "it"]),
        ("Cafe\u0301 café", ["café", "café"]),
    ],
)
def test_words_are_letters_in_any_script(text, expected):
    assert words(text) == expected


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8", "utf-8-sig"])
def test_reads_a_lexicon_in_hu_and_lius_layout(tmp_path, encoding):
    folder = tmp_path / "opinions"
    folder.mkdir()
    (folder / "positive-words.txt").write_bytes(";;;\r\n; good\r\n\r\nsunny\r\nMixed\r\n".encode(encoding))
    (folder / "negative-words.txt").write_bytes("; bad\n\nnaïve\ngloomy\nmixed\n".encode(encoding))
    lexicon = Lexicon.hu_liu(folder)
    assert lexicon == ("opinions", {"sunny": 1, "mixed": 0, "naïve": -1, "gloomy": -1})
    assert lexicon.sentiment(words("Naïve, gloomy, GLOOMY, but sunny")) == -2


def test_the_default_lexicon_is_named_and_signed():
    lexicon = Lexicon.default()
    assert "TextBlob" in lexicon.name
    assert [lexicon.sentiment([word]) for word in ("excellent", "terrible", "table")] == [1, -1, 0]
