import numpy as np
import pytest

from newspop_models.popularity.model import Popularity
from newspop_models.text import hashing
from tests.models.samples import fitted, item_table


def test_it_learns_which_words_draw_a_crowd():
    hit, dud = fitted().predict(item_table(["Volcano erupts again", "Committee meets again"]))
    assert hit > 5 * dud


def test_it_learns_from_the_source():
    sources = ["big.example", "small.example"]
    model = Popularity().fit(item_table(["Same"] * 60, sources * 30), [500, 2] * 30)
    big, small = model.predict(item_table(["Same"] * 2, sources))
    assert big > 5 * small


def test_it_learns_from_a_script_without_spaces():
    model = Popularity().fit(item_table(["今日火山爆发了", "今日委员会开会"] * 30), [500, 2] * 30)
    hit, dud = model.predict(item_table(["日本火山爆发", "市委员会开会吧"]))
    assert hit > 1.2 * dud


def test_fitting_is_deterministic():
    again = fitted.__wrapped__()
    assert np.array_equal(again.first_stage_.weights, fitted().first_stage_.weights)


def test_a_prediction_is_in_range_and_does_not_depend_on_its_neighbours():
    titles = ["Volcano " * 5000, "", "a", "İ\x00😀 \ud800", "a b c d e", "Committee meets " * 60]
    together = fitted().predict(item_table(titles))
    assert together.tolist() == [fitted().predict(item_table([title]))[0] for title in titles]
    assert ((together >= 0) & (together < 5000)).all()


def test_text_beyond_what_the_model_reads_is_cut():
    read = ("Committee meets " * 100)[: hashing.MAX_CHARS]
    short, long = fitted().predict(item_table([read, read + " Volcano erupts" * 1000]))
    assert short == long


@pytest.mark.parametrize("counts", [[7], [0, 0], [7, 7]])
def test_counts_that_never_vary_are_predicted_as_they_are(counts):
    model = Popularity().fit(item_table(["One", "Two"][: len(counts)]), counts)
    assert model.predict(item_table(["Other"])) == pytest.approx(counts[:1], abs=0.01)


def test_words_are_the_same_whatever_their_case_and_punctuation():
    plain, shouted, turned = (
        hashing.word_grams([text], seed=0).slots for text in ("Rates rise", "  RATES, rise!", "Rise rates")
    )
    assert sorted(plain) == sorted(shouted) != sorted(turned)
