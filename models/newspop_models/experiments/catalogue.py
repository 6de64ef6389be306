"""Models by name."""

from collections.abc import Sequence
from typing import Any

from sklearn.base import clone

from newspop_models.paper1.baselines import Constant, NewestFirst, SourceAverage
from newspop_models.paper1.recipe import RECIPES, Recipe
from newspop_models.popularity.model import Popularity

NAMES = ("time", "source", *RECIPES, "default")
EXPERIMENT_NAMES = ("constant", *NAMES)
"""The constant is only there to compare with, and cannot be stored."""

_OTHERS: dict[str, Any] = {"time": NewestFirst, "source": SourceAverage, "default": Popularity}


def named_model(name: str, settings: Recipe, choices: Sequence[str] = NAMES) -> Any:
    """An unfitted estimator. One of the paper's recipes takes all but its name from `settings`."""
    if name not in choices:
        raise ValueError(f"there is no model named {name!r}; choose from {', '.join(choices)}")
    if name == "constant":
        return Constant(settings.relevance)
    return _OTHERS[name]() if name in _OTHERS else clone(settings).set_params(name=name)
