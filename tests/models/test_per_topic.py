import pytest

from newspop_models.paper1.baselines import SourceAverage
from newspop_models.per_topic import PerTopic


def table(topics):
    return {"title": [""] * len(topics), "topic": topics}


@pytest.fixture
def model():
    topics = ["arts", "arts", "tech", ["tech", "arts"], "rare"]
    return PerTopic(SourceAverage(), min_items=2).fit(table(topics), [1, 2, 30, 6, 61])


def test_each_topic_has_its_own_model(model):
    assert model.predict(table(["tech", "arts", "Tech"])).tolist() == [18, 3, 18]


def test_small_new_and_absent_topics_get_the_model_of_all_items(model):
    assert model.predict(table(["rare", "new", None, "arts"])).tolist() == [20, 20, 20, 3]


def test_an_item_of_several_topics_gets_the_mean_of_their_models(model):
    assert model.predict(table([["arts", "tech"], ["arts", "new"]])).tolist() == [10.5, 3]


def test_a_lone_topic_is_fitted_once():
    model = PerTopic(SourceAverage(), min_items=2).fit(table(["arts"] * 3), [1, 2, 6])
    assert model.by_topic_ == {}
    assert model.predict(table(["arts"])).tolist() == [3]
