"""Run one of paper 1's three experiments, from files to output."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from newspop.experiments.paper1.results import PREDICTION, RANKING, run_experiment
from newspop.experiments.paper1.topics import Topic, read_topics
from newspop.files.opening import FileOptions
from newspop.files.output import make_folder
from newspop.offline.training import refusing_bad_settings
from newspop.tables import print_tables
from newspop.terminal import remark
from newspop_models.experiments.catalogue import EXPERIMENT_NAMES, named_model
from newspop_models.experiments.pools import pools_from_window
from newspop_models.experiments.trials import (
    MonteCarlo,
    Trial,
    pool_trials,
    prediction_trials,
    ranking_trials,
)
from newspop_stream.errors import NewspopError
from newspop_stream.rules.settings import Rules
from newspop_stream.times import SECOND


@dataclass(frozen=True)
class Request:
    kind: str
    settings: Any
    """A `Recipe`, with its lexicon and relevance set."""
    files: tuple[Path, ...]
    models: tuple[str, ...]
    repeats: int
    as_json: bool
    report: Path | None
    jobs: int | None
    file_options: FileOptions
    rules: Rules
    pool: str | None = None
    step: int = 0


def run(request: Request) -> None:
    settings = request.settings
    with refusing_bad_settings():
        models = {name: named_model(name, settings, EXPERIMENT_NAMES) for name in request.models or EXPERIMENT_NAMES}
    topics = read_topics(request.files, request.rules, request.file_options, with_positions=request.kind == "pool")
    has_positions = any(topic.placed for topic in topics)
    pool = request.pool or ("positions" if has_positions else "window")
    if pool == "positions" and not has_positions:
        raise NewspopError("no reading in the files has a position: use --pool window")
    if request.report:
        make_folder(request.report)  # A bad path should not cost a long run.
    groups = PREDICTION if request.kind == "prediction" else RANKING
    with refusing_bad_settings():
        results = run_experiment(
            topics, lambda topic: _trials(request, pool, topic), models, groups, request.jobs or -1
        )

    about = {"lexicon": settings.lexicon.name}
    if request.kind == "pool":
        about["pool"] = pool
    notes = [*(group.legend() for group in groups), *(f"{name}: {value}" for name, value in about.items())]
    if request.as_json:
        print(json.dumps([row | about for result in results for row in result.rows()]))
    else:
        print_tables((table for result in results for table in result.tables()), notes)
    if request.report:
        from newspop.experiments.paper1.plots import plots
        from newspop.offline.report import Section, write_report

        sections = (Section(r.topic.name, r.tables(), plots(r, settings)) for r in results)
        remark(f"wrote {write_report(request.report, f'newspop: the {request.kind} experiment', notes, sections)}")


def _trials(request: Request, pool: str, topic: Topic) -> list[Trial]:
    published = topic.items.published
    seed = request.settings.random_state or 0
    method = MonteCarlo(request.rules.horizon / SECOND, request.repeats, seed)
    if request.kind == "prediction":
        return prediction_trials(published, topic.counts, method, request.settings.relevance)
    if request.kind == "ranking":
        return ranking_trials(published, topic.counts, method)
    window = request.rules.window / SECOND
    step = request.step / SECOND
    pools = topic.recorded_pools(step) if pool == "positions" else pools_from_window(published, window, step, seed)
    return pool_trials(published, topic.counts, method, pools, window)
