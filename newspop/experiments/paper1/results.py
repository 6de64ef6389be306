"""Run an experiment's trials on each topic, and make tables of the results."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from newspop.experiments.paper1.topics import Topic
from newspop.tables import Table, best_cells, figure_text
from newspop.terminal import progress, remark
from newspop_models.experiments.running import SIGNIFICANCE_LEVEL, Comparison, run_trials
from newspop_models.experiments.trials import Trial
from newspop_models.paper1.hits import HitMetrics
from newspop_models.paper1.recipe import LEARNERS
from newspop_models.ranking import SMALLEST_LIST
from newspop_stream.errors import NewspopError

_ERRORS = ("rmse", "rmse_phi")
_WITHOUT_A_BEST = ("flagged", "precision", "recall")
"""A model can top each of these just by flagging more items, or fewer."""


class MetricGroup(NamedTuple):
    """The metrics of one table."""

    names: Sequence[str]
    lead: str
    """The one that significance is tested on."""
    beats: str = "beats"
    """The name of that test's column."""
    note: str = ""

    def legend(self) -> str:
        return (
            f"{self.beats}: how many of the other models have a lower {self.lead}, by a one-sided Wilcoxon "
            f"signed-rank test at p < {SIGNIFICANCE_LEVEL}. {self.note}"
        ).strip()


PREDICTION = (
    MetricGroup(
        ("rmse", "rmse_phi", "precision_phi", "recall_phi", "f1_phi"),
        lead="f1_phi",
        note="A high f1_phi does not show that hits are found: the model `constant` gets one by flagging every item.",
    ),
    MetricGroup(
        HitMetrics._fields,
        lead="mcc",
        beats="beats_mcc",
        note="flagged is the share of items predicted to be hits. mcc is the Matthews correlation between being "
        "flagged and being a hit: 1 is perfect, and flagging all, none or at random is 0.",
    ),
)
RANKING = (MetricGroup(("map10", "mrr", "ndcg5", "ndcg10"), lead="ndcg10"),)


@dataclass(frozen=True)
class Result:
    topic: Topic
    comparison: Comparison
    groups: Sequence[MetricGroup]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"model": model, "topic": self.topic.name, **self.comparison.means(model)}
            | {"repeats": len(self.comparison.trials)}
            | {group.beats: self.comparison.beaten_by(model, group.lead) for group in self.groups}
            for model in self.comparison.models
        ]

    def tables(self) -> Iterator[Table]:
        rows = self.rows()
        title = f"{self.topic.name}: {len(self.topic.counts):,} items, means of {rows[0]['repeats']} repeats"
        for group in self.groups:
            yield _means_table(title, rows, group)
            yield from _significance_tables(rows, group)


def _means_table(title: str, rows: Sequence[Mapping[str, Any]], group: MetricGroup) -> Table:
    header = ["model", *group.names, group.beats]
    lines = [[row["model"], *(_cell(row[m], m) for m in group.names), str(len(row[group.beats]))] for row in rows]
    best = best_cells(rows, group.names, _ERRORS)
    stressed = frozenset((line, column) for line, column in best if header[column] not in _WITHOUT_A_BEST)
    return Table(title, header, lines, stressed)


def _significance_tables(rows: Sequence[Mapping[str, Any]], group: MetricGroup) -> Iterator[Table]:
    for learner in LEARNERS:
        family = {row["model"]: row[group.beats] for row in rows if row["model"].partition("+")[0] == learner}
        if len(family) > 1:
            lines = [[model, *(_verdict(model, other, beaten) for other in family)] for model, beaten in family.items()]
            yield Table(f"Is the row's {group.lead} above the column's?", ["", *family], lines)


def _cell(value: float | None, metric: str) -> str:
    return figure_text(value, ",.1f" if metric in _ERRORS else ",.3f")


def _verdict(model: str, other: str, beaten: Sequence[str]) -> str:
    if other == model:
        return ""
    return "yes" if other in beaten else "no"


def run_experiment(
    topics: Sequence[Topic],
    plan: Callable[[Topic], list[Trial]],
    models: Mapping[str, Any],
    groups: Sequence[MetricGroup],
    jobs: int,
) -> list[Result]:
    planned = [(topic, plan(topic)) for topic in topics]
    too_small = "too few items with a known count, or too short a time, to train before the horizon and test after it"
    if groups == RANKING:
        too_small += f"; a day or a pool needs {SMALLEST_LIST} items to be ranked"
    if not any(trials for _, trials in planned):
        raise NewspopError(f"the files have {too_small}")
    results = []
    with progress("running trials", sum(len(trials) for _, trials in planned)) as advance:
        for topic, trials in planned:
            if not trials:
                remark(f"left out the topic {topic.name}: it has {too_small}")
                continue
            outcomes = []
            for outcome in run_trials(models, topic.items, topic.counts, trials, jobs):
                outcomes.append(outcome)
                advance(1)
            results.append(Result(topic, Comparison(outcomes), groups))
    return results
