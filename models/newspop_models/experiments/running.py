"""Run trials on all cores, and compare the models."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from joblib import Parallel, delayed
from scipy.stats import wilcoxon
from sklearn.base import clone

from newspop_models.data.items import Floats, ItemTable
from newspop_models.experiments.trials import Metrics, Trial
from newspop_models.paper1.recipe import Recipe

SIGNIFICANCE_LEVEL = 0.05


def run_trials(
    models: Mapping[str, Any], items: ItemTable, counts: Floats, trials: Sequence[Trial], jobs: int = -1
) -> Iterator[dict[str, Metrics]]:
    """Each trial's metrics for each model, in order. The recipes must agree in their feature settings."""
    tasks = (
        delayed(_run)(models, items.take(trial.train), counts[trial.train], items.take(trial.test), trial)
        for trial in trials
    )
    yield from Parallel(jobs, return_as="generator")(tasks)


def _run(
    models: Mapping[str, Any], train: ItemTable, counts: Floats, test: ItemTable, trial: Trial
) -> dict[str, Metrics]:
    matrices: dict[type, tuple[Any, Any]] = {}
    scores = {}
    for name, model in models.items():
        if not isinstance(model, Recipe):
            scores[name] = clone(model).fit(train, counts).predict(test)
            continue
        # Recipes with the same kind of features share their matrices.
        features = model.features()
        if type(features) not in matrices:
            matrices[type(features)] = features.fit_transform(train, counts), features.transform(test)
        known, unseen = matrices[type(features)]
        scores[name] = model.regressor(train, counts).fit(known, counts).predict(unseen).clip(0)
    return trial.judge(scores)


@dataclass(frozen=True)
class Comparison:
    """The models' metrics over the same trials."""

    trials: Sequence[Mapping[str, Metrics]]

    @property
    def models(self) -> list[str]:
        return list(self.trials[0])

    def values(self, model: str, metric: str) -> Floats:
        return np.array([trial[model][metric] for trial in self.trials])

    def means(self, model: str) -> dict[str, float | None]:
        """Over the trials in which each metric is defined."""
        defined = {metric: _defined(self.values(model, metric)) for metric in self.trials[0][model]}
        return {metric: float(values.mean()) if len(values) else None for metric, values in defined.items()}

    def beaten_by(self, model: str, metric: str) -> list[str]:
        """The models that this one is significantly above, by a one-sided Wilcoxon signed-rank test."""
        leads = {other: _defined(self.values(model, metric) - self.values(other, metric)) for other in self.models}
        return [
            other
            for other, lead in leads.items()
            if lead.any() and wilcoxon(lead[lead != 0], alternative="greater").pvalue < SIGNIFICANCE_LEVEL
        ]


def _defined(values: Floats) -> Floats:
    return values[~np.isnan(values)]
