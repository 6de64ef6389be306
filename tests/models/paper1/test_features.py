import pytest

from newspop_models.paper1.features import BandariFeatures, PaperFeatures
from newspop_models.paper1.words import Lexicon

LEXICON = Lexicon("tiny", {"great": 1, "awful": -1})


def terms(titles, **settings):
    return PaperFeatures(lexicon=LEXICON, **settings).fit({"title": titles}, [1] * len(titles)).terms_


@pytest.mark.parametrize(
    ("titles", "expected"),
    [
        (["The volcano and the 25 glaciers!", "It's a volcano, in 2021"], {"volcano", "glaciers"}),
        (["Der Vulkan und die Gletscher"], {"vulkan", "gletscher"}),
        (["O vulcão e os glaciares da Islândia"], {"vulcão", "glaciares", "islândia"}),
        (["Вулкан и ледник на Камчатке, но не для нас"], {"вулкан", "ледник", "камчатке"}),
        (["البركان في الجزيرة من الفضاء"], {"البركان", "الجزيرة", "الفضاء"}),
        (["火山噴火"], {"火山", "山噴", "噴火"}),
        (["The volcano and the glacier", "Der Vulkan und die Insel"], {"volcano", "glacier", "vulkan", "insel"}),
    ],
)
def test_terms_hold_no_stop_word_number_or_punctuation(titles, expected):
    assert set(terms(titles)) == expected


def test_another_languages_stop_word_is_still_a_term():
    titles = ["The volcano is on the island, and it has been there for ages"] * 5 + ["Hundreds die in the war"]
    assert {"die", "war"} <= set(terms(titles))


def test_the_terms_in_most_items_are_kept():
    assert terms(["lava lava lava lava ash", "ash crater", "crater ash"], n_terms=2) == ["ash", "crater"]


def test_paper_features_by_hand():
    table = {
        "title": ["Great great glacier", "Awful lava", "Glacier"],
        "headline": ["Lava, lava, awful", None, "Lava"],
        "source": ["a", "b", "a"],
    }
    features = PaperFeatures(lexicon=LEXICON).fit(table, [10, 2, 30])
    assert features.get_feature_names_out().tolist()[:2] == ["lava", "awful"]
    assert features.transform(table).toarray().tolist() == [[2, 1, 2, -1, 20], [1, 1, -1, 0, 2], [1, 0, 0, 0, 20]]


def test_nothing_is_learned_from_the_items_that_are_transformed():
    features = PaperFeatures(lexicon=LEXICON).fit({"title": ["lava", "lava"], "source": ["a", "b"]}, [10, 2])
    unseen = {"title": ["glacier", "glacier lava"], "source": ["new", "b"]}
    assert features.transform(unseen).toarray().tolist() == [[0, 0, 0, 6], [1, 0, 0, 2]]


def test_titles_without_words_leave_the_other_features():
    assert PaperFeatures(lexicon=LEXICON).fit_transform({"title": ["123", "?"]}, [1, 3]).toarray().tolist() == [
        [0, 0, 2],
        [0, 0, 2],
    ]


def test_bandari_features_by_hand():
    table = {
        "title": ["Lava reaches Catania", "Etna spills lava on Catania", "Rain in Oslo"],
        "source": ["a", "b", "a"],
        "url": ["https://x.example/world/1", "https://x.example/world/2", "https://x.example/weather/3"],
    }
    unseen = {
        "title": ["Lava: great Etna, Catania and Bergen", "nothing"],
        "source": ["a", "new"],
        "url": ["https://x.example/world/4", ""],
    }
    assert BandariFeatures(LEXICON).fit(table, [10, 50, 0]).transform(unseen).tolist() == [
        [5, 30, 1, 0, 3, 50, pytest.approx((50 + 30 + 20) / 3)],
        [20, 20, 0, 0, 0, 0, 0],
    ]
