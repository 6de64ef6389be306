import numpy as np

from newspop_models.data.trails import Trails
from newspop_models.forecast.next_hour import Context
from newspop_models.paper2.features import HourFeatures
from tests.models.samples import item_table

HOUR = 3600
TITLES = ["The United States and the market", "A market in the United States", "The fall of the market"]


def given(titles, sources=None):
    same = np.ones(len(titles))
    trails = Trails.of([[0, 50, 9, 60, 70, 4]] * len(titles), same * 2.5 * HOUR, same, same * 27 * HOUR)
    return trails, Context(item_table(titles, sources), same * 3, same * 8)


def test_every_feature_of_a_row():
    features = HourFeatures(n_phrases=2).fit(given(TITLES, ["a", "a", "b"]), [10, 20, 3])
    (row,) = features.transform(given(['Market to market: "Ana Sá" isn\'t in Porto'], ["a"]))
    assert dict(zip(features.get_feature_names_out(), row, strict=True)) == {
        **{"hour": 5, "source": 15, "section": 11, "position": 4, "same title": 3, "other platforms": 8},
        **{"phrase: market": 2, "phrase: united states": 0},
        **{"words": 8, "longest word": 6, "shortest word": 2, "quotation marks": 2, "capitals": 4, "names": 2},
        **{"weekday": 4, "age": 2},
    }


def test_an_item_counts_once_towards_key_phrases_however_many_hours_it_has():
    titles = [*TITLES, *["Volcano"] * 20]
    assert HourFeatures(n_phrases=1).fit(given(titles), np.ones(23)).phrases_ == ["market"]


def test_titles_without_words_and_a_choice_of_groups():
    assert HourFeatures(["f1", "f3", "f4"]).fit_transform(given(["", "!"]), [1, 2]).tolist() == [[3, *[0] * 6]] * 2
