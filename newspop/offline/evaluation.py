"""A backtest's figures, as JSON, tables and plots."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import msgspec

from newspop.tables import Table, figure_text, print_tables
from newspop_models.forecast.uncertainty import COVERAGE
from newspop_models.training.accuracy import OURS, Accuracy, Row, age_name
from newspop_stream.engine.outputs import Example
from newspop_stream.engine.scoring.model_input import training_set_of
from newspop_stream.errors import NewspopError
from newspop_stream.rules.settings import Rules
from newspop_stream.times import SECOND

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BY_AGE = {
    "ndcg10": "NDCG@10 of each day's items, by the score held at each age",
    "rmsle": "Error: root mean square, in the log of the count",
    "precision": "Precision: the share of the items scored as hits that were hits",
    "recall": "Recall: the share of the hits that were scored as hits",
}
_INTERVALS = {
    "coverage": "coverage",
    "coverage_of_hits": "coverage of the hits",
    "width": "median (1 + high) / (1 + low)",
    "mean_p_hit": "mean p_hit",
    "share_of_hits": "share of hits",
    "brier": "Brier score of p_hit",
}


@dataclass(frozen=True)
class Evaluation:
    items: int
    by_age: list[Row]
    overall: list[Row]
    intervals: list[Row]

    @classmethod
    def of(cls, examples: Sequence[Example], rules: Rules, warm_up: float) -> Self:
        accuracy = Accuracy.of_backtest(training_set_of(examples), rules.horizon / SECOND, int(len(examples) * warm_up))
        if not len(accuracy):
            raise NewspopError("no item to judge: none after the warm-up arrived before its horizon")
        return cls(len(accuracy), accuracy.by_age(), accuracy.overall(), accuracy.intervals())

    def print(self, as_json: bool) -> None:
        if as_json:
            print(msgspec.json.encode(asdict(self)).decode())
        else:
            print_tables(self._tables(), [self._note()])

    def write_report(self, folder: Path) -> Path:
        from newspop.offline.report import Section, write_report

        return write_report(
            folder, "newspop: a backtest", [self._note()], [Section("Accuracy", self._tables(), self._plots())]
        )

    def _note(self) -> str:
        return f"Judged on {self.items:,} settled items. A hit is a rare count for its topic, by paper 1's threshold."

    def _ages(self) -> list[str]:
        return [age_name(row["age"]) for row in self.intervals]

    def _series(self, metric: str) -> dict[str, list[float]]:
        series: dict[str, list[float]] = {}
        for row in self.by_age:
            if metric in row:
                series.setdefault(row["method"], []).append(row[metric])
        return series

    def _tables(self) -> Iterator[Table]:
        for metric, title in _BY_AGE.items():
            rows = [[method, *map(figure_text, values)] for method, values in self._series(metric).items()]
            yield Table(title, ["", *self._ages()], rows)

        header = ["", "NDCG@10", "median hours before the horizon"]
        rows = [
            [row["method"], figure_text(row["front_page_ndcg10"]), figure_text(row.get("lead_hours"), ".1f")]
            for row in self.overall
        ]
        yield Table("The front page, and how early hits were spotted", header, rows)

        rows = [[label, *(figure_text(row[metric]) for row in self.intervals)] for metric, label in _INTERVALS.items()]
        yield Table("80% intervals, and the chance of a hit", ["", *self._ages()], rows)

    def _plots(self) -> Iterator[tuple[str, "Figure"]]:
        for metric, title in _BY_AGE.items():
            yield title, self._lines(self._series(metric), metric)
        series = {_INTERVALS[name]: [row[name] for row in self.intervals] for name in ("coverage", "coverage_of_hits")}
        figure = self._lines(series, "share of the settled counts")
        figure.axes[0].axhline(COVERAGE, color="grey", linestyle="dashed", linewidth=1)
        yield "How often the 80% interval held the settled count", figure

    def _lines(self, series: dict[str, list[float]], label: str) -> "Figure":
        from matplotlib.figure import Figure

        figure = Figure((7, 3), layout="constrained")
        axes = figure.subplots()
        for name, values in series.items():
            axes.plot(self._ages(), values, label=name, marker="o", markersize=3, linewidth=2.5 if name == OURS else 1)
        axes.set(xlabel="age", ylabel=label, ylim=(0, None))
        figure.legend(loc="outside right center", frameon=False)
        return figure
