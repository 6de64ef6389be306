from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from newspop.cli import options
from newspop.cli.help import Command
from newspop.files.opening import FileOptions
from newspop_stream.errors import NewspopError
from newspop_stream.rules.settings import Rules


@click.command(cls=Command)
@options.files
@options.out("Where to write the model.")
@options.option(
    "--recipe",
    default="default",
    metavar="NAME",
    help="One of the paper's models, fitted per topic, in place of ours: source, bandari, or svm, mars or rf, "
    "each alone or with +under, +over, +smoter or +is. Its settings are listed below. "
    "For labelled posts: newsworthiness, which is ours, or two-layer.",
)
@options.option(
    "--hourly",
    type=click.Choice(["default", "ar+bag+m5p"]),
    default="default",
    help="The model of the next hour's gain: ours, or paper 2's.",
)
@options.file_options
@options.rules
@options.recipe_settings
def train(
    files: tuple[Path, ...],
    out: Path,
    recipe: str,
    hourly: str,
    file_options: FileOptions,
    rules: Rules,
    settings: Callable[[], Any],
) -> None:
    """Fit a model on histories, recordings or labelled posts.

    A history is a table of news with a count column. In a recording, an item's count is what the
    ranking rules make of its feedback. Labelled posts have the columns text and relevant, and give a
    model for --posts-model.
    """
    from dataclasses import replace

    from newspop.files.output import replacing
    from newspop.offline.post_models import POST_RECIPES, holds_labelled_posts, train_on_posts
    from newspop.offline.training import fit, read_examples, refusing_bad_settings
    from newspop.terminal import counted, progress, remark
    from newspop_models.experiments.catalogue import named_model
    from newspop_models.model_file import dump_scorer
    from newspop_models.paper2.gain import PaperGain
    from newspop_models.per_topic import PerTopic

    name = recipe.strip().lower()
    if name in POST_RECIPES or any(holds_labelled_posts(file, file_options.mapping) for file in files):
        train_on_posts(files, out, name, file_options)
        return
    if name == "time":
        raise NewspopError("time predicts no count, so it cannot be trained; the hot board favours new items")
    estimator = None
    about = ""
    if name != "default":
        with refusing_bad_settings():
            estimator = PerTopic(named_model(name, settings()))
        lexicon = getattr(estimator.estimator, "lexicon", None)
        if lexicon:
            about = f", with the lexicon {lexicon.name}"
    gain_model = None if hourly == "default" else PaperGain()
    with replacing(out) as file:
        examples = read_examples(files, replace(rules, forecast=False), file_options)
        with progress("fitting", None):
            scorer = fit(examples, rules, estimator, gain_model)
            file.write(dump_scorer(scorer))
    remark(f"fitted on {counted(len(examples), 'item')}{about}; wrote {out}")
