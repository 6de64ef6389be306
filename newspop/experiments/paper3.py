"""Run paper 3's experiment, from files to output."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from newspop.files.opening import FileOptions
from newspop.files.output import make_folder
from newspop.offline.labelled_posts import LabelledPosts, read_labelled
from newspop.offline.training import refusing_bad_settings
from newspop.tables import Table, best_cells, print_tables
from newspop.terminal import progress, remark
from newspop_models.experiments.running import Comparison
from newspop_models.paper1.words import Lexicon
from newspop_models.paper3.features import groups
from newspop_models.paper3.tagging import HOW_TO_GET_TAGGER, TAGGER, has_tagger
from newspop_models.paper3.validation import (
    TABLES,
    CrossValidation,
    check_name,
    needs_criteria,
    needs_tagger,
    reads_features,
)
from newspop_stream.errors import NewspopError


@dataclass(frozen=True)
class Request:
    files: tuple[Path, ...]
    models: tuple[str, ...]
    folds: int
    seed: int
    no_tagger: bool
    lexicon: Lexicon
    as_json: bool
    report: Path | None
    jobs: int | None
    file_options: FileOptions


def run(request: Request) -> None:
    tagged = not request.no_tagger and has_tagger()
    posts = read_labelled(request.files, request.file_options)
    names = _names(request.models, tagged, bool(posts.criteria))
    if request.report:
        make_folder(request.report)  # A bad path should not cost a long run.
    untagged = f"without the tagger, only the features that need none are used ({', '.join(groups(False))})"
    if not tagged:
        remark(untagged if request.no_tagger else f"{untagged}; for the others, {HOW_TO_GET_TAGGER}")
    method = CrossValidation(request.folds, request.seed, tagged, request.lexicon)
    outcomes = []
    with refusing_bad_settings(), progress("running folds", request.folds) as advance:
        for outcome in method.run(names, *posts, jobs=request.jobs or -1):
            outcomes.append(outcome)
            advance(1)
    comparison = Comparison(outcomes)

    notes = [*_about(posts, request), f"tagger: {TAGGER}" if tagged else untagged]
    tables = list(_tables(comparison, are_chosen=bool(request.models)))
    if request.as_json:
        print(json.dumps([_row(name, comparison, method) for name in names]))
    else:
        print_tables(tables, notes)
    if request.report:
        from newspop.offline.report import Section, write_report

        title = "newspop: the newsworthiness experiment"
        section = Section("Cross-validation", tables, ())
        remark(f"wrote {write_report(request.report, title, notes, [section])}")


def _names(chosen: Sequence[str], tagged: bool, has_criteria: bool) -> list[str]:
    """The chosen models, or else all those of the paper's tables that can run."""

    def missing_for(name: str) -> str | None:
        if needs_tagger(name) and not tagged:
            return f"the tagger: {'leave out --no-tagger' if has_tagger() else HOW_TO_GET_TAGGER}"
        if needs_criteria(name) and not has_criteria:
            return "criteria: columns of labels besides `relevant`"
        return None

    if not chosen:
        return [name for table in TABLES for name in table.models if not missing_for(name)]
    for name in chosen:
        with refusing_bad_settings():
            check_name(name)
        missing = missing_for(name)
        if missing:
            raise NewspopError(f"{name} needs {missing}")
    return list(chosen)


def _about(posts: LabelledPosts, request: Request) -> list[str]:
    return [
        f"{len(posts.texts):,} posts, {posts.relevant.sum():,} of them relevant. "
        f"Each figure is the mean and standard deviation over {request.folds} folds.",
        f"criteria: {', '.join(posts.criteria) or 'none, so there is no table 16 and no two-layer model'}",
        f"lexicon: {request.lexicon.name}",
    ]


def _row(name: str, comparison: Comparison, method: CrossValidation) -> dict[str, object]:
    means = comparison.means(name)
    has_features = reads_features(name)
    return {
        "model": name,
        **means,
        "sd": {metric: comparison.values(name, metric).std() for metric in means},
        "folds": method.folds,
        "table": next((table.number for table in TABLES if name in table.models), None),
        "tagger": TAGGER if has_features and method.tagged else None,
        "lexicon": method.lexicon.name if has_features and method.lexicon else None,
    }


def _tables(comparison: Comparison, are_chosen: bool) -> Iterator[Table]:
    if are_chosen:
        yield _table("Predicting relevance", comparison.models, comparison)
        return
    for number, title, models in TABLES:
        names = [name for name in models if name in comparison.models]
        if names:
            yield _table(f"Table {number}: {title}", names, comparison)


def _table(title: str, names: Sequence[str], comparison: Comparison) -> Table:
    metrics = list(comparison.means(names[0]))
    best = best_cells([comparison.means(name) for name in names], metrics)
    rows = []
    for name in names:
        by_metric = [comparison.values(name, metric) for metric in metrics]
        rows.append([name, *(f"{values.mean():.2f} ± {values.std():.2f}" for values in by_metric)])
    return Table(title, ["model", *metrics], rows, best)
