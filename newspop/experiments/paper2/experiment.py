"""Run paper 2's experiment, from files to its three tables."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from newspop.experiments.paper2.link_hours import has_link_hours, link_series
from newspop.experiments.paper2.series import hours_of_series, recorded_series
from newspop.files.opening import FileOptions, file_reader, merged_events
from newspop.files.output import make_folder
from newspop.offline.training import refusing_bad_settings
from newspop.tables import Table, best_cells, figure_text, print_tables
from newspop.terminal import progress, remark
from newspop_models.experiments.hourly_trials import FOLDS, OURS, Entry, Errors, Hours, Split, judge
from newspop_models.paper2.features import GROUPS
from newspop_stream.errors import NewspopError
from newspop_stream.rules.links import LinkRules
from newspop_stream.rules.settings import Rules

_BEST = "ar+bag+m5p"
_MODELS = ("linear+raw", "reptree+raw", "m5p+raw", f"{_BEST}+raw", f"{_BEST}+raw+one", f"{_BEST}+raw+clip")
_ON_A_LOG_SCALE = (_BEST, f"{_BEST}+ln")
_VALIDATION_SHARE = 1 / 3
_FORMATS = {"mae": ",.2f", "mre": ".1%", "cae": ",.0f", "cre": ",.0f", "ndcg10": ".3f"}
_NOTES = (
    "mae, mre: the mean absolute and relative error; cae, cre: their sums. A true gain below 1 is divided by 1.",
    "ndcg10: how well the items of each hour are ranked by their gain.",
)


@dataclass(frozen=True)
class Request:
    files: tuple[Path, ...]
    models: tuple[str, ...]
    split: str
    test_share: float
    platform: str | None
    seed: int
    as_json: bool
    report: Path | None
    jobs: int | None
    file_options: FileOptions
    links: LinkRules


class _Plan(NamedTuple):
    """One of the paper's tables."""

    number: int
    subject: str
    entries: Sequence[Entry]
    hours: Hours
    splits: Sequence[Split]

    def rows(self, errors: Sequence[Errors]) -> Iterator[dict[str, Any]]:
        for entry, own in zip(self.entries, errors, strict=True):
            about = {"table": self.number, "features": entry.fit.groups or None, "hours": self._tested()}
            yield {"model": entry.name, **own, **about}

    def table(self, errors: Sequence[Errors]) -> Table:
        names = ["+".join(entry.fit.groups) if self.number == 2 else entry.name for entry in self.entries]
        cells = [[figure_text(own[name], style) for name, style in _FORMATS.items()] for own in errors]
        best = best_cells(errors, _FORMATS, errors=_FORMATS.keys() - {"ndcg10"})
        method = f"{FOLDS}-fold cross-validation on {self._tested():,} hours"
        if len(self.splits) == 1:
            method = f"fitted on {len(self.splits[0][0]):,} hours and tested on the next {self._tested():,}"
        header = ["features" if self.number == 2 else "model", *_FORMATS]
        rows = [[name, *row] for name, row in zip(names, cells, strict=True)]
        return Table(f"Table {self.number}, {self.subject}: {method}", header, rows, best)

    def _tested(self) -> int:
        return sum(len(test) for _, test in self.splits)


def run(request: Request) -> None:
    with refusing_bad_settings():
        chosen = _entries(*request.models)
        hours = _read_hours(request)
        plans = _plans(request, hours, chosen)
        if request.report:
            make_folder(request.report)  # A bad path should not cost a long run.
        with progress("fitting", sum(len(plan.entries) * len(plan.splits) for plan in plans)) as advance:
            errors = [judge(p.hours, p.entries, p.splits, request.seed, request.jobs, advance) for p in plans]

    tables = [plan.table(own) for plan, own in zip(plans, errors, strict=True)]
    if request.as_json:
        print(json.dumps([row for plan, own in zip(plans, errors, strict=True) for row in plan.rows(own)]))
    else:
        print_tables(tables, _NOTES)
    if request.report:
        from newspop.experiments.paper2.plots import plots
        from newspop.offline.report import Section, write_report

        sections = [Section(f"{len(hours):,} hours", tables, plots(hours))]
        remark(f"wrote {write_report(request.report, 'newspop: the hourly experiment', _NOTES, sections)}")


def _read_hours(request: Request) -> Hours:
    linked = [path for path in request.files if has_link_hours(path)]
    if linked and (len(linked) < len(request.files) or request.platform):
        raise NewspopError(f"{linked[0]} holds link-hour rows, which go with neither a recording nor --platform")
    with file_reader(Rules().horizon, request.file_options) as reader:
        if linked:
            return hours_of_series(list(link_series(linked, reader)))
        with merged_events(reader, request.files) as events:
            platform = request.platform and request.platform.casefold()
            return hours_of_series(list(recorded_series(events, platform, request.links)))


def _plans(request: Request, hours: Hours, chosen: Sequence[Entry]) -> list[_Plan]:
    """The tables to make. As in the paper, tables 1 and 2 never see the test."""
    held_out = hours.split_in_time(request.test_share)
    test = _Plan(3, "the held-out test", chosen or _entries(f"{_BEST}+raw", *_ON_A_LOG_SCALE, *OURS), hours, [held_out])
    if chosen and request.split == "time":
        return [test]

    training_rows, _ = held_out
    training = hours.take(training_rows)
    splits = [training.split_in_time(_VALIDATION_SHARE)] if request.split == "time" else training.folds(request.seed)
    models = _Plan(1, "models", chosen or _entries(*_MODELS, *_ON_A_LOG_SCALE, *OURS), training, splits)
    if chosen:
        return [models]

    ablation = [Entry.named("m5p+raw", GROUPS[:size]) for size in range(1, len(GROUPS) + 1)]
    features = _Plan(2, "features, with m5p+raw", ablation, training, splits)
    return [models, features, test]


def _entries(*names: str) -> list[Entry]:
    return [Entry.named(name) for name in names]
