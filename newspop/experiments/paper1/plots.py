"""An experiment's plots, in the manner of figures 2, 3 and 6 of Moniz and Torgo."""

from collections.abc import Iterator

import numpy as np
from matplotlib.figure import Figure
from scipy.stats import gaussian_kde
from sklearn.base import clone

from newspop.experiments.paper1.results import Result
from newspop_models.data.items import Floats
from newspop_models.paper1.recipe import SAMPLERS, Recipe
from newspop_models.relevance import Relevance
from newspop_models.utility import utility

_INK = "#1f4e79"
_ACCENT = "#c0392b"
_GREY = "#777777"
_REACH_IN_CUTOFFS = 3
_GRID_POINTS = 300


def plots(result: Result, settings: Recipe) -> Iterator[tuple[str, Figure]]:
    """Each figure with its caption."""
    for group in result.groups:
        yield f"Each model's {group.lead} over the repeats.", _spread(result, group.lead)
    counts = result.topic.counts
    relevance = clone(settings.relevance or Relevance()).fit(counts)
    if not 0 < relevance.cutoff_ < np.inf:
        return
    values = np.linspace(0, _REACH_IN_CUTOFFS * relevance.cutoff_, _GRID_POINTS)
    share = relevance.is_rare(counts).mean()
    caption = f"The counts and their relevance. From {relevance.cutoff_:,.1f} on, {share:.0%} of items are rare."
    yield caption, _relevance(counts, relevance, values)
    caption = "The density of the counts after each kind of resampling, and before it (dashed)."
    yield caption, _resampling(result, settings, relevance, values)
    yield "The utility of a prediction, if the counts ended at the plot's edge.", _surface(relevance, values)


def _spread(result: Result, metric: str) -> Figure:
    models = result.comparison.models[::-1]
    figure = Figure((7, 1 + 0.25 * len(models)), layout="constrained")
    axes = figure.subplots()
    values = [result.comparison.values(model, metric) for model in models]
    axes.boxplot(
        [v[~np.isnan(v)] for v in values],
        orientation="horizontal",
        tick_labels=models,
        medianprops={"color": _ACCENT},
    )
    axes.set_xlabel(metric)
    return figure


def _density(counts: Floats, values: Floats) -> Floats:
    # Counts far past the plot's edge would widen the kernel until nothing showed.
    near = counts[counts <= 2 * values[-1]]
    if len(np.unique(near)) < 2:
        return np.zeros_like(values)
    kernel = gaussian_kde(near)
    density: Floats = (kernel(values) + kernel(-values)) * len(near) / len(counts)
    return density


def _relevance(counts: Floats, relevance: Relevance, values: Floats) -> Figure:
    figure = Figure((7, 3), layout="constrained")
    axes = figure.subplots()
    axes.fill_between(values, _density(counts, values), color=_INK, alpha=0.3)
    axes.set(xlabel="count", ylabel="density", xlim=(0, values[-1]), ylim=(0, None))
    curve = axes.twinx()
    curve.plot(values, relevance(values), color=_ACCENT)
    curve.axvline(relevance.cutoff_, color=_GREY, linewidth=1)
    curve.set_ylim(0, 1.05)
    curve.set_ylabel("relevance", color=_ACCENT)
    return figure


def _resampling(result: Result, settings: Recipe, relevance: Relevance, values: Floats) -> Figure:
    items = result.topic.items
    counts = result.topic.counts
    features = settings.features().fit_transform(items, counts)
    figure = Figure((7, 4.5), layout="constrained")
    for name, axes in zip(SAMPLERS, figure.subplots(2, 2, sharex=True, sharey=True).flat, strict=True):
        recipe = clone(settings).set_params(name=f"mars+{name}", search=False)
        _, resampled = recipe.regressor(items, counts).sampler.fit_resample(features, counts)
        axes.plot(values, _density(counts, values), color=_ACCENT, linestyle="dashed")
        axes.plot(values, _density(resampled, values), color=_INK)
        axes.axvline(relevance.cutoff_, color=_GREY, linewidth=1)
        axes.set(title=name, xlabel="count", ylabel="density")
        axes.label_outer()
    return figure


def _surface(relevance: Relevance, values: Floats) -> Figure:
    true, predicted = np.meshgrid(values, values)
    surface = utility(true.ravel(), predicted.ravel(), relevance).reshape(true.shape)
    figure = Figure((5.5, 4.5), layout="constrained")
    axes = figure.subplots()
    filled = axes.contourf(true, predicted, surface, np.linspace(-1, 1, 21), cmap="RdBu")
    axes.set(xlabel="true count", ylabel="predicted count")
    figure.colorbar(filled, label="utility", ticks=[-1, -0.5, 0, 0.5, 1])
    return figure
