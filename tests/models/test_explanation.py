import pytest
from hypothesis import given
from hypothesis import strategies as st

from newspop_models import PerTopic, Recipe
from newspop_models.explanation import text_effects
from newspop_models.text import hashing
from tests import synthetic_news
from tests.models.samples import fitted, item_table

TITLE = "«Volcano» isn’t over: €5 東京都"


def word_effects(model):
    return {what: factor for kind, what, factor in text_effects(model, item_table([TITLE])) if kind == "word"}


def test_the_default_model_is_explained_by_its_own_words():
    effects = word_effects(fitted())
    assert effects.keys() == {"volcano", "isn", "t", "over", "5", "東京都"}
    assert max(effects, key=effects.get) == "volcano"


@pytest.mark.parametrize("model", [Recipe("mars"), PerTopic(Recipe("mars"))])
def test_a_model_of_paper_1_is_explained_by_the_papers_words(model):
    history = synthetic_news.news(200)
    history["title"] = [title.replace("Committee", "") for title in history["title"]]
    effects = word_effects(model.fit(history, history["count"]))
    assert effects.keys() == {"volcano", "isn't", "over", "東京", "京都"}
    assert max(effects, key=effects.get) == "volcano"


@given(st.text(st.characters(exclude_characters="Σ")))
def test_the_words_that_are_found_are_those_that_are_hashed(text):
    words = " ".join(word.text for word in hashing.find_words(text))
    assert hashing.word_grams([words], seed=0).slots.tolist() == hashing.word_grams([text], seed=0).slots.tolist()
