"""The models: features, estimators and metrics. Arrays go in and come out, and nothing here knows of a server.

What serves by default:

- `popularity` predicts an item's count when it is published, and `forecast` revises that as feedback comes.
- `scorer` holds those models as one, `model_file` stores it, and `explanation` says why it gave a score.
- `training` fits a scorer, and improves it as items settle.
- `duplicates` finds the copies of a story, and `newsworthiness` judges social posts.
- `data`, `text`, `trees`, `ranking` and `relevance` are what those share.

The research, which serving does not import: `paper1`, `paper2`, `paper3`, `mars`, `resampling`, `utility`,
`per_topic` and `experiments`.

The estimators can be imported from here:

>>> from newspop_models import Popularity, Recipe
"""

from typing import TYPE_CHECKING

from newspop_models.lazy import lazy_exports

if TYPE_CHECKING:
    from newspop_models.mars import Mars as Mars
    from newspop_models.newsworthiness.model import Newsworthiness as Newsworthiness
    from newspop_models.paper1.recipe import Recipe as Recipe
    from newspop_models.paper2.m5p import M5P as M5P
    from newspop_models.paper2.reptree import RepTree as RepTree
    from newspop_models.paper3.two_layer import TwoLayer as TwoLayer
    from newspop_models.per_topic import PerTopic as PerTopic
    from newspop_models.popularity.model import Popularity as Popularity
    from newspop_models.relevance import Relevance as Relevance
    from newspop_models.resampling import ImportanceSampler as ImportanceSampler
    from newspop_models.resampling import RandomOverSampler as RandomOverSampler
    from newspop_models.resampling import RandomUnderSampler as RandomUnderSampler
    from newspop_models.resampling import ResampledRegressor as ResampledRegressor
    from newspop_models.resampling import Smoter as Smoter

__getattr__, __dir__, __all__ = lazy_exports(
    __name__,
    {
        "Mars": ".mars",
        "Newsworthiness": ".newsworthiness.model",
        "Recipe": ".paper1.recipe",
        "M5P": ".paper2.m5p",
        "RepTree": ".paper2.reptree",
        "TwoLayer": ".paper3.two_layer",
        "PerTopic": ".per_topic",
        "Popularity": ".popularity.model",
        "Relevance": ".relevance",
        "ImportanceSampler": ".resampling",
        "RandomOverSampler": ".resampling",
        "RandomUnderSampler": ".resampling",
        "ResampledRegressor": ".resampling",
        "Smoter": ".resampling",
    },
)
